"""Where the tables lie in a results folder."""

from pathlib import Path

# Every study measures these beside its scores.
COMMON_TABLES = ("datasets", "models", "recipes", "curves", "not_run", "keys")


def all_scores(results: Path) -> Path:
    return results / "tables" / "scores.parquet"


def table_of(results: Path, study: str, name: str) -> Path:
    stem = name if name == "timings" else f"{study}_{name}"
    return results / "tables" / f"{stem}.parquet"


def name_within(study: str, path: Path) -> str:
    return path.stem.removeprefix(f"{study}_")
