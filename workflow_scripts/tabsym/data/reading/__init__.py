"""A user's file, read as features and labels.

The contents decide the format, never the file's name. Parquet, ARFF and their like declare their
types. Delimited text and workbooks become a grid of text first, and share one way of typing it.
"""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from tabsym.data.reading import arff_files, columns, contents, delimited, typed_files
from tabsym.data.reading.grid import Grid
from tabsym.data.reading.request import Request
from tabsym.errors import TabsymError

Typing = Callable[[Grid, Request], pd.DataFrame]


def read_table(
    path: str | Path, target: str | int, *, encoding: str | None = None, header: bool | None = None
) -> tuple[pd.DataFrame, pd.Series]:
    """The features and the labels of a table in any usual format, compressed or not.

    `target` names the column of labels; case and surrounding spaces do not matter. With
    `header=False` it is a position: 1 is the first column, and -1 the last. `header=True` says that
    the row with that name is the header, and `encoding` replaces the guess for text. The features'
    `attrs["notes"]` says what was done. A file that is damaged or ambiguous raises a TabsymError.
    """
    return read_with(columns.typed_frame, path, Request(str(target), header), encoding)


def read_with(
    typing: Typing, path: str | Path, request: Request, encoding: str | None
) -> tuple[pd.DataFrame, pd.Series]:
    """`typing` gives the types to a file that does not declare them."""
    try:
        features = _read_frame(contents.unpack(Path(path), request), encoding, request, typing)
        name = request.find_target(list(features.columns))
        if len(features) == 0:
            raise TabsymError("The table has a header but no rows. Export it again with its rows.")
        if features.shape[1] == 1:
            raise TabsymError(f"{name!r} is the only column. Add the features to the table.")
    except TabsymError as error:
        raise TabsymError(f"{path}: {error}") from error.__cause__
    if name != request.target:
        request.note(f"Took the column {name!r} for the target {request.target!r}.")
    if (labels := features.pop(name)).dtype.kind in "mM":  # dates name their classes, as in text
        labels = labels.astype(str).where(labels.notna())
    features.attrs = {"notes": request.notes()}
    return features, labels


def _read_frame(
    content: bytes, encoding: str | None, request: Request, typing: Typing
) -> pd.DataFrame:
    if (kind := contents.format_of(content)) == "Excel":
        from tabsym.data.reading.workbooks import read_workbook

        return typing(read_workbook(content, request), request)
    if kind:
        return typed_files.read_typed(kind, content, request)
    content = contents.as_utf8(content, encoding, request)
    if re.match(rb"(?i)(\s|%[^\r\n]*+)*+@relation\b", content):
        return arff_files.read_arff(content, request)
    return typing(delimited.read_delimited(content, request), request)
