"""Running one job in this process."""

import gc
import os
import sys
import traceback
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.progress import say
from tabsym.workflow import run_lock
from tabsym.workflow.gpus import use_gpu
from tabsym.workflow.job_files import load_job


def execute(plan: str, name: str, log: str | None) -> int:
    """The exit status. A failure's last line is its cause, which the run's closing list repeats."""
    # Scanning the objects that torch and scikit-learn create on import, again and again and once
    # more at exit, would cost every job about a second.
    gc.set_threshold(200_000)
    try:
        if log:
            _write_output_to(Path(log))
        run_lock.announce()
        job = load_job(plan, name)
        use_gpu(job.wants_gpu)
        job.run()
    except Exception as error:
        cause = str(error)
        if not isinstance(error, TabsymError):
            traceback.print_exc()
            cause = f"{type(error).__name__}: {cause}"
        say(f"Error: {' '.join(cause.split())}")
        return 1
    finally:
        sys.stdout.flush()
        gc.freeze()
    return 0


def _write_output_to(log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
