"""Running one job in this process.

A computing job is described in full by a plan file. Those lie in `.snakemake`, are named after
their content, and are written by a dry run too.
"""

import gc
import json
import os
import sys
import traceback
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tabsym.errors import TabsymError
from tabsym.files import digest, write_text
from tabsym.progress import consoles, say
from tabsym.workflow import STATE
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.machine import run_lock
from tabsym.workflow.machine.gpus import use_gpu


def save_jobs(jobs: Iterable[Job]) -> Path:
    described = {
        job.output.name: [f"{type(job).__module__}:{type(job).__name__}", job.model_dump_json()]
        for job in jobs
    }
    path = STATE / "tabsym" / f"{digest(described)}.json"
    if not path.exists():
        write_text(path, json.dumps(described))
    return path


def load_job(plan: str, outputs: list[str]) -> Job:
    """A job without an output has a plan to itself."""
    name = Path(outputs[0]).name if outputs else next(iter(_described(plan)))
    if not Path(plan).exists() or name not in _described(plan):
        raise TabsymError(
            f"{plan} describes no job {name!r}. Run this in the folder of the run that printed it, "
            "or print it again with `./run -n -p`."
        )
    job_class, fields = _described(plan)[name]
    job: Job = resolve_name(job_class).model_validate_json(fields)
    return job


@lru_cache(maxsize=16)
def _described(plan: str) -> Any:
    return json.loads(Path(plan).read_bytes())


def execute(
    step: str,
    words: list[str],
    inputs: list[str],
    outputs: list[str],
    plan: str | None,
    log: str | None,
) -> int:
    """The exit status. A failure's last line is its cause, which the run's closing list repeats."""
    # Scanning the objects that torch and scikit-learn create on import, again and again and once
    # more at exit, would cost every job about a second.
    gc.set_threshold(200_000)
    try:
        if log:
            _write_output_to(Path(log))
        run_lock.announce()
        if plan:
            job = load_job(plan, outputs)
            use_gpu(job.wants_gpu)
            job.run_as_planned()
        else:
            run = resolve_name(f"tabsym.reporting.steps:{step}")
            run(*words, inputs=list(map(Path, inputs)), outputs=list(map(Path, outputs)))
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
    consoles.append(os.fdopen(os.dup(sys.stderr.fileno()), "w"))
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
