"""Run the workflow in the current folder. Every argument goes to Snakemake."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from itertools import pairwise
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
    joined: dict[str, list[str]] = {"--config": [], "--configfile": []}
    spellings = {"-C": "--config", "--configfiles": "--configfile"}
    others: list[str] = []
    into = others
    for position, word in enumerate(words):
        if word == "--":
            break
        if word.startswith("-"):
            into = joined.get(spellings.get(word, word), others)
            if into is not others:
                continue
        elif re.match(r"[\w.]+=", word) and not any(w.startswith("-") for w in words[:position]):
            raise TabsymError(f"A setting comes after --config, as in --config {word}.")
        into.append(word)
    else:
        position = len(words)
    joined["--config"] = list(map(for_snakemake, joined["--config"]))
    options = (word for flag, values in joined.items() if values for word in (flag, *values))
    return [*others, *options, *words[position:]]


def _with_our_profiles(words: Sequence[str]) -> list[str]:
    """Outside a checkout there is no profiles/slurm, so that name finds the package's."""
    found = list(words)
    for position, (flag, value) in enumerate(pairwise(words), start=1):
        ours = SNAKEFILE.parent / "profiles" / value.removeprefix("profiles/")
        if (
            flag == "--profile"
            and value in ("slurm", "profiles/slurm")
            and not Path(value).exists()
        ):
            found[position] = str(ours)
    return found
