"""The share of a run's CPU time that goes to starting its jobs.

    python benchmarks/job_starts.py [KEY=VALUE ...]     (settings, after a finished standard run)

For each study and model, the job of the smallest task runs twice in a new process. What the first
run costs beyond the second is the start: Python, imports and compiled scans. The second run is the
work, which counts once for each job of that kind. Of the rotation protocol's long jobs one cell is
run. Pretraining counts with its recorded seconds. Every other job counts as a typical start and no
work, so the share errs on the high side.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from tabsym.networks.checkpoints import load_header
from tabsym.settings.loading import load_settings
from tabsym.studies.jobs import Download, Evaluate, Job, Pretrain
from tabsym.studies.run import Run

TWICE = """
import json, sys, time
from tabsym.studies.__main__ import main
main()
first = time.process_time()
main()
print(json.dumps([first, time.process_time() - first]))
"""
SNAKEMAKE_SECONDS = 0.05  # its own CPU time for one shell job
# Collect, tabulate and analyse for each study, which count here as starts alone.
SUMMARY_JOBS = 3


def start_and_work(job: Job, scratch: Path) -> tuple[float, float]:
    described = job.model_copy(update={"output": scratch}).model_dump_json()
    command = [sys.executable, "-c", TWICE, job.command, described]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    first, second = json.loads(result.stdout.splitlines()[-1])
    return first - second + SNAKEMAKE_SECONDS, second


def sampled(job: Job) -> tuple[Job, int]:
    """A job to time, and how many times its work the whole job is."""
    if not isinstance(job, Evaluate) or job.cells[0].symmetry != "rotation":
        return job, 1
    fits = sum(cell.draw > 0 for cell in job.cells) * (1 + len(job.snapshots))
    return job.model_copy(update={"cells": job.cells[-1:], "snapshots": ()}), fits


def main() -> None:
    changes = dict(word.split("=") for word in sys.argv[1:])
    run = Run(load_settings({"preset": "standard"} | changes))
    jobs = {path: job for study in run.studies for path, job in run.plan(study).jobs.items()}
    kinds: dict[str, list[Job]] = defaultdict(list)
    for job in jobs.values():
        if isinstance(job, Evaluate):
            kinds[f"{job.output.parts[-4]} {job.model}"].append(job)
        elif isinstance(job, Download):
            kinds["download"].append(job)

    starts, work = [], 0.0
    with tempfile.TemporaryDirectory() as folder:
        for kind, members in kinds.items():
            job, times = sampled(min(members, key=lambda job: getattr(job, "table_values", 0)))
            start, seconds = start_and_work(job, Path(folder) / "out.parquet")
            seconds *= times
            print(f"{kind:40} {len(members):3} jobs, start {start:.1f} s, work {seconds:.1f} s")
            starts += [start] * len(members)
            work += len(members) * seconds
    others = len(jobs) - len(starts) + SUMMARY_JOBS * len(run.studies)
    starting = sum(starts) + others * statistics.median(starts)
    checkpoints = (job.output for job in jobs.values() if isinstance(job, Pretrain))
    pretraining = sum(load_header(path)["training_seconds"] for path in checkpoints)
    print(
        f"{len(jobs)} jobs, in minutes: {starting / 60:.0f} to start, {work / 60:.0f} to evaluate, "
        f"{pretraining / 60:.0f} to pretrain."
    )
    print(f"Starting takes {starting / (starting + work + pretraining):.1%} of the CPU time.")


if __name__ == "__main__":
    main()
