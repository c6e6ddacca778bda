"""Run the workflow in the current folder. Every argument goes to Snakemake."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NoReturn

from tabsym.errors import TabsymError
from tabsym.settings.as_typed import for_snakemake
from tabsym.workflow.machine.gpus import devices

# In a checkout this is a link to the top-level file. A wheel holds a copy, with its rules.
SNAKEFILE = (Path(__file__).parents[1] / "Snakefile").resolve()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "tabsym run [TARGET ...] [Snakemake's options] [--config KEY=VALUE ...]"
    parser.epilog = (
        "Bare, it runs the quick preset on all cores. Targets: all, download, pretrain, rotation, "
        "confirmatory, sequence, prior, ensemble, ordering, length, audit, figures, report, "
        "verify. `--profile slurm` names the package's cluster profile."
    )


def execute(arguments: argparse.Namespace) -> NoReturn:
    # Snakemake would otherwise start every GPU job at once. A later option wins over these.
    limit = ["--resources", f"gpu={gpus}"] if (gpus := len(devices())) else []
    command = [sys.executable, "-m", "snakemake", *limit, "--cores", "all"]
    command += ["--snakefile", str(SNAKEFILE), *_with_our_profiles(_as_meant(arguments.passed_on))]
    os.execv(sys.executable, command)


def _as_meant(words: Sequence[str]) -> list[str]:
    """Snakemake keeps only the last --config and --configfile, so they are joined."""
    for word in takewhile(lambda word: not word.startswith("-"), words):
        if re.match(r"[\w.]+=", word):
            raise TabsymError(f"A setting comes after --config, as in --config {word}.")
    parser = argparse.ArgumentParser("tabsym run", add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", action="extend")
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="extend")
    end = words.index("--") if "--" in words else len(words)
    joined, others = parser.parse_known_args(words[:end])
    if joined.config:
        others += ["--config", *map(for_snakemake, joined.config)]
    if joined.configfile:
        others += ["--configfile", *joined.configfile]
    return [*others, *words[end:]]


def _with_our_profiles(words: Sequence[str]) -> list[str]:
    """Outside a checkout there is no profiles/slurm, so that name finds the package's."""
    found = list(words)
    for position, (flag, value) in enumerate(pairwise(words), start=1):
        is_slurm = flag == "--profile" and value in ("slurm", "profiles/slurm")
        if is_slurm and not Path(value).exists():
            found[position] = str(SNAKEFILE.parent / "profiles/slurm")
    return found
