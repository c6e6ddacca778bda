"""Building the DAG of `paper`, and collecting its scores, at its own size and at ten times that.

    python benchmarks/workflow_scale.py

Ten times the cells means ten times the draws and splits. The collection reads made-up predictions
of the real size for one task and one model with sub-contexts, which is its largest unit of work:
it holds one such unit at a time, so more tasks and models add time and no memory.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from tabsym.studies.registry import load_settings, start_run
from tabsym.tables import save_table
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.download import Download
from tabsym.workflow.jobs.evaluate import Evaluate
from tabsym.workflow.machine.execution import save_jobs

QUERIES = 10_000
ONE_UNIT = {
    "models": "averaged",
    "rotation": {"tasks": ["anes96"], "models": ["averaged"]},
    "definitions": {
        "averaged": {
            **{"kind": "logistic", "regularisation": 1},
            "subcontexts": {"members": 50, "sizes": [128], "weights": [1]},
        }
    },
}


def scaled(factor: int) -> dict[str, Any]:
    sizes = {"rotation": {"draws": 11 * factor - 1}, "sequence": {"splits": 16 * factor}}
    return {"preset": "paper", "require_cuda": False} | sizes


def cost(folder: Path, *command: str) -> tuple[float, float]:
    """CPU seconds and peak MiB."""
    quiet: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", *command], cwd=folder, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def cost_of_job(job: Job) -> tuple[float, float]:
    words = job.step, "--output", str(job.output), "--plan", str(save_jobs([job]))
    return cost(Path(), "tabsym.workflow", *words)


def dry_run(folder: Path, factor: int) -> tuple[int, float, float]:
    (folder / "scaled.yaml").write_text(yaml.safe_dump(scaled(factor)))
    run = start_run(load_settings(scaled(factor)))
    jobs = {path for study in run.studies for path in run.plan(study).jobs}
    return len(jobs), *cost(folder, "tabsym", "run", "--dry-run", "--configfile", "scaled.yaml")


def collection(folder: Path, factor: int) -> tuple[int, float, float]:
    run = start_run(load_settings(scaled(factor), ONE_UNIT, {"results": str(folder / str(factor))}))
    rng = np.random.default_rng(0)
    labels, chances = rng.integers(2, size=QUERIES, dtype=np.int16), rng.random(QUERIES, np.float32)
    probabilities = np.c_[1 - chances, chances].ravel()
    for job in run.plan("rotation").jobs.values():
        if isinstance(job, Download):
            job.run()
        elif isinstance(job, Evaluate):
            rows = [
                cell._asdict()
                | {"members": members, "probabilities": probabilities, "labels": labels}
                | {"model": job.model, "rows": np.arange(QUERIES, dtype=np.int32)}
                for cell in job.cells
                for members in job.members
            ]
            save_table(pd.DataFrame(rows), job.output, {"device": "cpu"})
    collect = run.plan("rotation").collection()
    files = len(run.plan("rotation").measurements)
    with chdir(folder):
        return files, *cost_of_job(collect)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for step in (dry_run, collection):
            results = [step(Path(folder), factor) for factor in (1, 10)]
            for jobs, seconds, memory in results:
                print(f"{step.__name__:10} {jobs:7,} jobs {seconds:6.1f} CPU-s {memory:6,.0f} MiB")
            print(f"{step.__name__:10} time grows {results[1][1] / results[0][1]:.1f} times")


if __name__ == "__main__":
    main()
