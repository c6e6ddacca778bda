"""A user's file, read as features and labels."""

from pathlib import Path

import pandas as pd

from tabsym.errors import TabsymError, unknown_name

__all__ = ["read_table"]


def read_table(path: str | Path, target: str) -> tuple[pd.DataFrame, pd.Series]:
    """The features and the labels of a CSV or Parquet file."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise TabsymError(f"{file} is not a file. Check the path.")
    features = pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_csv(file)
    if target not in features:
        raise unknown_name("column", target, map(str, features))
    labels = features.pop(target)
    features.attrs["notes"] = []
    return features, labels
