"""The share of a run's CPU time that goes to starting its jobs.

    python benchmarks/job_starts.py [KEY=VALUE ...]     (settings, after a finished standard run)

For each kind of job, one of its jobs runs twice in a new process. What the first run costs beyond
the second is the start: Python, imports and compiled scans. The work is the second run, times the
number of jobs of that kind. The sample is the kind's smallest task, and pretraining counts with its
recorded seconds, so the work is underestimated and the share is an upper bound.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from tabsym.networks.checkpoints import load_header
from tabsym.settings.loading import load_settings
from tabsym.studies.jobs import Download, Job, ModelJob, Pretrain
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


def main() -> None:
    run = Run(
        load_settings({"preset": "standard"} | dict(word.split("=") for word in sys.argv[1:]))
    )
    jobs = {path: job for study in run.studies for path, job in run.plan(study).jobs.items()}
    kinds, others = defaultdict(list), []
    for job in jobs.values():
        if isinstance(job, Download):
            kinds["download"].append(job)
        elif isinstance(job, ModelJob) and job.output.parts[-4] == "sequence":
            kinds[job.model].append(job)
        else:
            others.append(job)

    starts = work = slowest = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for kind, members in kinds.items():
            smallest = min(members, key=lambda job: getattr(job, "table_values", 0))
            start, seconds = start_and_work(smallest, Path(folder) / "out.parquet")
            print(f"{kind:20} {len(members):4} jobs, start {start:.1f} s, work {seconds:.1f} s")
            starts, work = starts + len(members) * start, work + len(members) * seconds
            slowest = max(slowest, start)
    starts += (len(others) + SUMMARY_JOBS * len(run.studies)) * slowest
    work += sum(
        load_header(job.output)["training_seconds"] for job in others if isinstance(job, Pretrain)
    )
    print(f"{len(jobs)} jobs: {starts / 60:.0f} minutes to start, at least {work / 60:.0f} of work")
    print(f"Starting takes at most {starts / (starts + work):.1%} of the CPU time.")


if __name__ == "__main__":
    main()
