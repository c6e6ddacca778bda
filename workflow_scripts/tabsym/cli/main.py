"""Parses the command line, and turns the outcome into an exit status."""

import argparse
from collections.abc import Sequence

import tabsym
from tabsym.cli import auditing
from tabsym.errors import TabsymError
from tabsym.progress import say

BAD_INPUT = 2
INTERRUPTED = 130

# Each module's docstring is its help. It has add_arguments(parser) and execute(arguments).
COMMANDS = {"audit": auditing}


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tabsym", description=tabsym.__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        about = module.__doc__
        module.add_arguments(commands.add_parser(name, help=about, description=about))
    arguments = parser.parse_args(words)
    try:
        return int(COMMANDS[arguments.command].execute(arguments))
    except TabsymError as error:
        say(f"Error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
