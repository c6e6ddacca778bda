"""Telling Snakemake that a file was made from other settings, which file times cannot.

Stamps lie in `.snakemake`, so a dry run changes nothing among the results.
"""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.files import digest, write_text
from tabsym.tables import table_header
from tabsym.workflow import STATE

STAMPS = STATE / "tabsym" / "stamps"


def stamp(output: Path, is_current: bool) -> Path:
    """Return an input that is newer than `output` unless that is current."""
    path = STAMPS / digest(str(output))
    if not (is_current and path.exists()):
        write_text(path, str(time.time_ns()))  # Snakemake ignores a newer file with the same bytes
    if is_current:
        os.utime(path, (0, 0))
    return path


def are_current(tables: Iterable[Path], plan: str) -> bool:
    try:
        return all(table_header(path).get("plan") == plan for path in tables)
    except TabsymError:
        return False


def comparison(study: str) -> Path:
    """Name the file which says that a study's tables are there to compare with the baselines'."""
    return STAMPS / f"{study}.compared"


def evaluated(study: str, model: str, key: str) -> Path:
    return STAMPS / study / model / f"{key}.evaluated"


def standing_for(path: Path, files: list[Path]) -> Path:
    """Make a stamp as new as the newest of the files, or remove it if one is missing."""
    if all(file.exists() for file in files):
        newest = max(file.stat().st_mtime_ns for file in files)
        write_text(path, str(newest))
        os.utime(path, ns=(newest, newest))
    else:
        path.unlink(missing_ok=True)
    return path
