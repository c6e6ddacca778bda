"""A step that breaks no symmetry, to take the place of one that does."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from tabsym.data.columns import TypedColumn, kind_of

MOST_CELLS = 50_000_000


class StandIn(BaseEstimator):
    """Passes each column on, in the form in which later steps got the replaced step's output.

    With `encodes`, a level becomes its number of training rows, which no name or order changes.
    """

    def __init__(self, *, encodes: bool, fills: bool, scales: bool, gives_frame: bool) -> None:
        self.encodes, self.fills = encodes, fills
        self.scales, self.gives_frame = scales, gives_frame

    @classmethod
    def like(cls, output: Any, *, scales: bool) -> Self:
        frame = as_frame(output)
        return cls(
            encodes=all(kind_of(column) == "number" for _, column in frame.items()),
            fills=not frame.isna().any(axis=None),
            scales=scales,
            gives_frame=hasattr(output, "columns"),
        )

    def fit(self, X: Any, y: Any = None) -> Self:
        self.training_ = as_frame(X)
        return self

    def transform(self, X: Any) -> Any:
        frame, names = as_frame(X), self.training_.columns
        frame = frame if frame.columns.equals(names) else frame[names]
        for at, (_, training) in enumerate(self.training_.items()):
            if self.encodes or kind_of(training) == "number":
                frame.isetitem(at, self._numbers(training, frame.iloc[:, at]))
        return (
            frame.set_axis(getattr(X, "index", frame.index)) if self.gives_frame else frame.values
        )

    def _numbers(self, training: pd.Series, column: pd.Series) -> pd.Series:
        typed = TypedColumn.of(training)
        known, cells = pd.Series(typed.numbers(training)), pd.Series(typed.numbers(column))
        if typed.kind == "category":
            known, cells = (codes.map(known.value_counts()) for codes in (known, cells))
        if self.fills:  # with one of its values, which follows any increasing change
            cells = cells.fillna(np.nan_to_num(known.quantile(interpolation="lower")))
        return (cells - known.mean()) / known.std() if self.scales and known.std() > 0 else cells


def as_frame(table: Any) -> pd.DataFrame:
    """Whatever a step takes or gives."""
    if sparse.issparse(table):
        if table.shape[0] * table.shape[1] > MOST_CELLS:
            raise MemoryError("too large to compare")
        table = table.toarray()
    is_foreign = hasattr(table, "to_pandas")
    return pd.DataFrame(table.to_pandas() if is_foreign else table).reset_index(drop=True)
