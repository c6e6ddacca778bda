"""Running a job in its rule's conda environment. Every job imports this, so it must stay light."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from tabsym.workflow.machine.server_client import ADDRESS

# The environment that Snakemake itself runs in. Another one was activated for the rule.
OUTER = "TABSYM_OUTER_CONDA_PREFIX"
PACKAGE = Path(__file__).parents[2]


def remember_the_outer_environment() -> None:
    os.environ[OUTER] = os.environ.get("CONDA_PREFIX", "")


def enter_the_rules_environment() -> None:
    prefix = os.environ.get("CONDA_PREFIX", "")
    if os.environ.pop(OUTER, prefix) == prefix:
        return
    source = PACKAGE.parent
    if source.name != "workflow_scripts":
        # Installed from a wheel. A link keeps the rest of site-packages out of the environment.
        source = Path(".snakemake/tabsym-source", *source.parts[1:]).absolute()
        source.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            (source / "tabsym").symlink_to(PACKAGE)
    os.environ.pop(ADDRESS, None)
    os.environ["PYTHONPATH"] = str(source)
    python = str(Path(prefix, "bin/python3"))
    os.execv(python, [python, "-m", "tabsym.workflow", *sys.argv[1:]])
