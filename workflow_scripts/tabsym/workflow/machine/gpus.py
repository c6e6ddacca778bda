"""Giving each of a machine's concurrent GPU jobs a device of its own."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

VISIBLE = "CUDA_VISIBLE_DEVICES"


def devices() -> list[str]:
    """List the GPUs that this process may use. A scheduler or the user may have chosen them."""
    if VISIBLE in os.environ:
        return [name for name in os.environ[VISIBLE].split(",") if name not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    return listed.stdout.split() if listed.returncode == 0 else []


def use_gpu(wanted: bool) -> None:
    """Hide every device from this process but, if `wanted`, the one with the fewest jobs.

    A claim is a lock on a file, so it ends with the process however that ends. Call this before
    torch starts CUDA.
    """
    if not wanted:
        os.environ[VISIBLE] = ""
        return
    if len(choices := devices()) < 2:
        return
    folder = Path(tempfile.gettempdir()) / f"tabsym-gpus-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    for turn in count():
        for device in choices:
            claim = os.open(folder / f"{device.replace('/', '-')}.{turn}", os.O_CREAT | os.O_RDWR)
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(claim)
            else:
                os.environ[VISIBLE] = device
                return
