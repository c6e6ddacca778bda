"""Runs one job, as `python -m tabsym.studies COMMAND JSON`. `./run -n -p` prints these lines."""

import argparse
import gc
import sys

from pydantic import ValidationError

from tabsym.errors import TabsymError
from tabsym.settings.loading import explain
from tabsym.studies.jobs import Download, Evaluate, FetchWeights, Job, Pretrain
from tabsym.studies.ledger import Ledger
from tabsym.studies.probes import MeasureFloors, MeasureStumpRisk, RunTheory, Time
from tabsym.studies.summaries import Analyse, Collect, Draw, MergeScores, Tabulate

JOBS: tuple[type[Job], ...] = (
    Download,
    FetchWeights,
    Pretrain,
    Evaluate,
    Time,
    MeasureFloors,
    MeasureStumpRisk,
    RunTheory,
    Collect,
    Tabulate,
    MergeScores,
    Analyse,
    Draw,
    Ledger,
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
        sys.exit(f"Error: {explain(error)}")
    # Scanning the objects that torch and scikit-learn create on import, again and again and once
    # more at exit, would cost every job about a second.
    gc.set_threshold(200_000)
    try:
        job.run()
    except TabsymError as error:
        sys.exit(f"Error: {error}")
    gc.freeze()


if __name__ == "__main__":
    main()
