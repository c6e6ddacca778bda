"""A run's tables, for use in Python."""

from os import PathLike
from pathlib import Path

import pandas as pd

from tabsym.errors import TabsymError
from tabsym.provenance import REFERENCE_OF_THE_PACKAGE
from tabsym.tables import table_header
from tabsym.workflow.store.migrations import is_old, load_migrated, with_new_names


def load_results(folder: str | PathLike[str] | None = None) -> dict[str, pd.DataFrame]:
    """Every table of a results folder by its name, such as `scores`, `leaderboard` or
    `rotation_summary`. Without `folder`, those of the reference results."""
    tables = (REFERENCE_OF_THE_PACKAGE if folder is None else Path(folder).expanduser()) / "tables"
    found = {path.stem: load_migrated(path)[0] for path in sorted(tables.glob("*.parquet"))}
    if not found:
        raise TabsymError(
            f"There are no tables in {tables}. Give the folder that a run's `results` or `out` "
            "named."
        )
    # It holds measured times, so it is kept apart from the Parquet tables that a run repeats.
    if (leaderboard := tables / "leaderboard.csv").exists():
        found["leaderboard"] = pd.read_csv(leaderboard, converters={"model": str})
        if "claims" in found and is_old(header := table_header(tables / "claims.parquet")):
            found["leaderboard"] = with_new_names(found["leaderboard"], header)
    return found
