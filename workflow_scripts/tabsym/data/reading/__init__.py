"""A user's file, read as features and labels.

The contents decide the format, never the file's name. Parquet and ARFF declare their types.
Delimited text and workbooks become a grid of text first, and share one way of typing it.
"""

from pathlib import Path

import pandas as pd

from tabsym.data.reading.arff_files import is_arff, read_arff
from tabsym.data.reading.columns import typed_frame
from tabsym.data.reading.decoding import as_utf8
from tabsym.data.reading.delimited import read_delimited
from tabsym.data.reading.names import find_target
from tabsym.data.reading.notes import Notes
from tabsym.data.reading.parquet_files import is_parquet, read_parquet
from tabsym.data.reading.unpacking import is_workbook, unpack
from tabsym.errors import TabsymError

__all__ = ["read_table"]


def read_table(path: str | Path, target: str) -> tuple[pd.DataFrame, pd.Series]:
    """The features and the labels of a CSV, TSV, Parquet, ARFF or xlsx file, compressed or not.

    `target` names the column of labels; case and surrounding spaces do not matter. Only empty
    rows are dropped, and missing labels stay missing. The features' `attrs["notes"]` says what
    was done to which column and row. A file that is damaged or ambiguous raises a TabsymError.
    """
    target, notes = str(target), Notes()
    try:
        features = _read_frame(Path(path), target, notes)
        name = find_target(list(features.columns), target)
        if len(features) == 0:
            raise TabsymError("The table has a header but no rows. Export it again with its rows.")
        if features.shape[1] == 1:
            raise TabsymError(f"{name!r} is the only column. Add the features to the table.")
    except TabsymError as error:
        raise TabsymError(f"{path}: {error}") from error.__cause__
    if name != target:
        notes.add(f"Took the column {name!r} for the target {target!r}.")
    labels = features.pop(name)
    features.attrs = {"notes": notes.sentences()}
    return features, labels


def _read_frame(path: Path, target: str, notes: Notes) -> pd.DataFrame:
    content = unpack(path, notes)
    if is_parquet(content):
        return read_parquet(content, target, notes)
    if is_workbook(content):
        from tabsym.data.reading.workbooks import read_workbook

        return typed_frame(read_workbook(content, target, notes), target, notes)
    content = as_utf8(content, notes)
    if is_arff(content):
        return read_arff(content, target, notes)
    return typed_frame(read_delimited(content, target, notes), target, notes)
