"""Parses the command line, and turns the outcome into an exit status."""

import argparse
import sys
from collections.abc import Sequence

import tabsym
from tabsym.cli import auditing, doctor, running
from tabsym.errors import TabsymError
from tabsym.progress import say

BAD_INPUT = 2
INTERRUPTED = 130

# Each module's docstring is its help. It has add_arguments(parser) and execute(arguments).
COMMANDS = {"audit": auditing, "doctor": doctor, "run": running}


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tabsym", description=tabsym.__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        about = module.__doc__
        module.add_arguments(commands.add_parser(name, help=about, description=about))
    words = sys.argv[1:] if words is None else list(words)
    # Snakemake reads the arguments of `run` itself.
    is_passed_on = words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"])
    arguments = parser.parse_args(words[:1] if is_passed_on else words)
    arguments.passed_on = words[1:]
    try:
        return int(COMMANDS[arguments.command].execute(arguments))
    except TabsymError as error:
        say(f"Error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
