"""Runs one job of the workflow. `./run -n -p` prints these commands."""

import argparse
import sys

from tabsym.workflow.machine.conda import enter_the_rules_environment
from tabsym.workflow.machine.server_client import run_on_server


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tabsym.workflow", description=__doc__)
    parser.add_argument(
        "step", help="a planned job's step, or a function of tabsym.reporting.steps"
    )
    parser.add_argument("words", nargs="*", help="the study, and the functions to call")
    parser.add_argument("--input", nargs="*", default=[], dest="inputs")
    parser.add_argument("--output", nargs="*", default=[], dest="outputs")
    parser.add_argument("--plan", help="the file that describes a computing job in full")
    parser.add_argument("--log", help="a file for the job's output; notes and errors still show")
    request = vars(parser.parse_args())

    enter_the_rules_environment()
    if (status := run_on_server(request)) is None:
        from tabsym.workflow.machine.execution import execute

        status = execute(**request)
    return status


if __name__ == "__main__":
    sys.exit(main())
