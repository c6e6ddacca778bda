"""Runs one job, as `python -m tabsym.studies COMMAND JSON`. `./run -n -p` prints these lines."""

import argparse
import gc
import sys
import traceback
from typing import NoReturn

from pydantic import ValidationError

from tabsym.errors import TabsymError
from tabsym.settings.loading import explain
from tabsym.studies import presence
from tabsym.studies.gpus import use_gpu
from tabsym.studies.jobs import Download, Evaluate, FetchWeights, Job, Pretrain
from tabsym.studies.presentation import Analyse, Report
from tabsym.studies.probes import (
    MeasureFloors,
    MeasureLengths,
    MeasureStumpRisk,
    RunAudit,
    RunTheory,
    Time,
)
from tabsym.studies.reference import CopyReference
from tabsym.studies.summaries import Collect, MergeScores, Tabulate

JOBS: tuple[type[Job], ...] = (
    *(Download, FetchWeights, Pretrain, Evaluate),
    *(Time, MeasureFloors, MeasureStumpRisk, RunTheory, MeasureLengths, RunAudit),
    *(Collect, Tabulate, MergeScores, Analyse, Report, CopyReference),
)


def main() -> None:
    jobs = {job.command: job for job in JOBS}
    parser = argparse.ArgumentParser(prog="python -m tabsym.studies", description=__doc__)
    parser.add_argument("command", choices=jobs)
    parser.add_argument("job", help="the job's description, as JSON")
    arguments = parser.parse_args()
    try:
        job = jobs[arguments.command].model_validate_json(arguments.job)
    except ValidationError as error:
        _fail(explain(error))
    if presence.STATE.exists():
        presence.announce()
    use_gpu(job.wants_gpu)
    # Scanning the objects that torch and scikit-learn create on import, again and again and once
    # more at exit, would cost every job about a second.
    gc.set_threshold(200_000)
    try:
        job.run()
    except TabsymError as error:
        _fail(str(error))
    except Exception as error:
        traceback.print_exc()
        _fail(f"{type(error).__name__}: {error}")
    gc.freeze()


def _fail(message: str) -> NoReturn:
    """In one line, which the run's closing list of failures repeats."""
    sys.exit(f"Error: {' '.join(message.split())}")


if __name__ == "__main__":
    main()
