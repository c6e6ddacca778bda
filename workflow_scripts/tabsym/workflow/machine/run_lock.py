"""Whether a run is still alive in this folder, and clearing Snakemake's lock if none is.

Snakemake's lock is a file that outlives a kill -9. So every process of a run, jobs included, also
holds a shared flock, which the kernel drops with the process. Jobs that wait in a cluster's queue
have no process yet, so the scheduler is asked about those.
"""

import fcntl
import os
import shutil
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.workflow import STATE

SQUEUE_SECONDS = 60


def announce() -> None:
    """Hold this process's share of the flock until it ends."""
    with suppress(OSError):  # where there is no flock, `recover` clears nothing
        fcntl.flock(_opened(STATE / "tabsym.alive"), fcntl.LOCK_SH)


def recover() -> str | None:
    """Clear the lock of a run that is gone. Returns what the user should know, if anything."""
    if not any(STATE.glob("locks/*")):
        return None
    try:
        fcntl.flock(_opened(STATE / "tabsym.alive"), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return "Another run, or one of its jobs, is still at work in this folder. Wait for it."
    except OSError as error:
        return (
            f"This folder is locked, and its file system cannot tell by whom ({error.strerror}). "
            "If the last run and its jobs have ended, run again with --unlock."
        )
    if obstacle := _jobs_on_the_cluster():
        return obstacle
    shutil.rmtree(STATE / "locks")
    return "The last run in this folder was killed. Going on from where it stopped."


def claim(results: Path) -> None:
    """Refuse a run from another folder that writes the same results. Snakemake cannot see it."""
    try:
        fcntl.flock(_opened(results / ".lock"), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise TabsymError(
            f"Another run is writing to {results}. Wait for it, or set another `results`."
        ) from None
    except OSError:
        return
    for scrap in results.rglob(".*.part"):  # of a run that was killed
        scrap.unlink()


def _jobs_on_the_cluster() -> str | None:
    if not (STATE / "slurm_logs").exists():
        return None
    query = ["squeue", "--me", "--noheader", "--format=%i|%k|%Z"]
    try:
        queue = subprocess.run(
            query, capture_output=True, text=True, check=True, timeout=SQUEUE_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return (
            "The last run here used SLURM, and squeue does not answer, so its jobs may be alive. "
            "If they have ended, run again with --unlock."
        )
    jobs = (line.split("|", 2) for line in queue.stdout.splitlines() if line.count("|") >= 2)
    # The plugin comments each job with its rule. A job that runs Snakemake itself has no comment.
    ours = [
        number
        for number, comment, folder in jobs
        if comment.startswith("rule_") and Path(folder).resolve() == Path.cwd().resolve()
    ]
    if not ours:
        return None
    return f"The last run here still has SLURM jobs. Wait for them, or: scancel {' '.join(ours)}"


@cache
def _opened(path: Path) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    return os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
