"""Runs one job of the workflow. `./run -n -p` prints these commands."""

import argparse
import os
import sys
from pathlib import Path

from tabsym.workflow.machine.server_client import run_on_server

ECHOED = ("Note: ", "Warning: ", "Error: ")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tabsym.workflow", description=__doc__)
    parser.add_argument("name", nargs="+", help="the job's step, and its task and model if any")
    parser.add_argument("--plan", required=True, help="the file that describes the job")
    parser.add_argument("--log", help="a file for the job's output; notes and errors still show")
    arguments = parser.parse_args()
    request = {"plan": arguments.plan, "name": " ".join(arguments.name), "log": arguments.log}

    with os.fdopen(os.dup(2), "w") as console:
        if (status := run_on_server(request)) is None:
            from tabsym.workflow.machine.execution import execute

            status = execute(**request)
        if arguments.log and Path(arguments.log).exists():
            with Path(arguments.log).open(encoding="utf-8", errors="replace") as log:
                console.writelines(line for line in log if line.startswith(ECHOED))
    return status


if __name__ == "__main__":
    sys.exit(main())
