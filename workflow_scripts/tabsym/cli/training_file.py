"""A file of training rows, whose types and spellings a file of test rows then follows.

On its own, a test file may lack the code 007 that makes a column text, or the 13th day that shows
the order of day and month.
"""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from tabsym.data.columns import TypedColumn, kind_of
from tabsym.data.reading import missing, read_with
from tabsym.data.reading.columns import typed_frame
from tabsym.data.reading.grid import Grid
from tabsym.data.reading.request import Request, quoted
from tabsym.errors import TabsymError


class TrainingFile:
    def __init__(self, path: Path, target: str, encoding: str | None, header: bool | None) -> None:
        self.target, self.encoding, self.header = target, encoding, header
        self.grid: Grid | None = None  # stays None if the file declares its types
        self.X, self.y = read_with(self._keep_and_type, path, Request(target, header), encoding)
        self.columns = dict(self.X.items()) | {self.y.name: self.y}

    def read_test(self, path: Path) -> tuple[pd.DataFrame, pd.Series]:
        request = Request(self.target, self.header is not False)
        X, y = read_with(self._type_alike, path, request, self.encoding)
        try:
            if odd := set(X) ^ set(self.X):
                raise TabsymError(f"Only one of the files has {quoted(sorted(odd))}.")
            X = pd.DataFrame({name: _like(known, X[name]) for name, known in self.X.items()})
            return X, _like(self.y, y)
        except TabsymError as error:
            raise TabsymError(f"{path} must be laid out as its training file. {error}") from None

    def _keep_and_type(self, grid: Grid, request: Request) -> pd.DataFrame:
        self.grid = grid
        return typed_frame(grid, request)

    def _type_alike(self, grid: Grid, request: Request) -> pd.DataFrame:
        label, typed = request.find_target(list(grid.columns)), {}
        for name, cells in grid.columns.items():
            known = self.y if name == label else self.columns.get(name)
            if known is not None and _is_text(known):
                gaps = missing.spellings_among_words(cells, missing.spellings_among_numbers(cells))
                words = missing.without(cells, sorted(set(gaps) - set(known.unique())))
                typed[name] = words.to_pandas()
        typed = self._below_training_rows(grid, {*grid.columns} - {*typed} | {label}) | typed
        if rest := grid.columns.keys() - typed.keys():
            typed = dict(typed_frame(_only(grid, {*rest, label}), request).items()) | typed
        return pd.DataFrame(typed)

    def _below_training_rows(self, grid: Grid, names: set[str]) -> dict[str, pd.Series]:
        """Columns typed together with the training rows, where that reads those as before."""
        if self.grid is None or self.y.name not in names:
            return {}
        above, count = _only(self.grid, names), len(self.y)
        both = above._replace(
            columns={n: pa.concat_arrays([c, grid.columns[n]]) for n, c in above.columns.items()},
            row_numbers=np.concatenate([above.row_numbers, grid.row_numbers]),
        )
        with suppress(TabsymError):  # the test rows alone then give the error, with their lines
            return {
                name: column[count:].reset_index(drop=True)
                for name, column in typed_frame(both, Request(self.y.name, True)).items()
                if np.array_equal(column[:count].dropna(), self.columns[name].dropna())
            }
        return {}


def _only(grid: Grid, names: Collection[str]) -> Grid:
    return grid._replace(columns={n: cells for n, cells in grid.columns.items() if n in names})


def _is_text(column: pd.Series) -> bool:
    values = pd.Series(column.dropna().unique(), dtype=object)
    return bool(pd.api.types.infer_dtype(values) == "string")


def _like(known: pd.Series, column: pd.Series) -> pd.Series:
    """`column` in the type of the training column `known`, whatever format it came from."""
    typed, kind = TypedColumn.of(known), kind_of(known)
    if typed.kind == "empty" or (kind != "category" and kind == kind_of(column)):
        return column
    if kind == "number":
        return pd.Series(typed.numbers(column))
    if kind == "time":
        times = pd.to_timedelta if known.dtype.kind == "m" else pd.to_datetime
        found = times(pd.Series(typed.numbers(column)), unit="s")
        zone = getattr(known.dtype, "tz", None)
        return found.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else found
    cells = column.astype(object)
    if typed.kind == "category" and not (_is_text(known) and _is_text(column)):
        codes = pd.Series(typed.numbers(column))  # which knows 7 for "007", and 1 for True
        cells = codes.map(pd.Series(typed.levels)).astype(object).where(codes.notna(), cells)
    if _is_text(known):
        cells = cells.map(str, na_action="ignore")
    if isinstance(known.dtype, pd.CategoricalDtype):
        new = pd.Index(cells.dropna().unique()).difference(known.dtype.categories, sort=False)
        return cells.astype(known.cat.add_categories(new).dtype)
    if known.dtype.kind != "b":
        return cells.astype(known.dtype)
    if odd := set(cells.dropna()) - {True, False}:
        raise TabsymError(f"Column {known.name!r} held flags there, and now holds {odd.pop()!r}.")
    return cells.astype("boolean" if cells.hasnans else known.dtype)
