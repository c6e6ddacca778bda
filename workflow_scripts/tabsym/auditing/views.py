"""A table split into a context and queries, in each form that a model may be given."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsym.auditing.options import Options
from tabsym.data.columns import encode_columns, kind_of, standardise, varies
from tabsym.data.examples import checked_examples
from tabsym.data.splits import split_any_classes
from tabsym.evaluation.on_columns import ON_NUMBERS, OnColumns, with_columns
from tabsym.symmetries import SYMMETRIES, Codes, Element, QueryBatch, Shape, Table

QUERY_SHARE = 0.3
MAX_QUERIES = 10_000
MAX_ROTATED_COLUMNS = 5_000
SINGLE_ROWS_PER_DRAW = 3


@dataclass(frozen=True, eq=False)
class View:
    """What a model is given. The tables are DataFrames or arrays."""

    context: Any
    labels: Codes
    queries: Any
    # The label that the model sees for each code, and the name of a y that came as a Series.
    classes: NDArray[Any]
    series_name: tuple[Any] | None
    # The positions of the columns that rotations and sign flips act on.
    numerical: Codes

    def element(self, symmetry: str, rng: np.random.Generator) -> Element:
        """Never the identity, which is every other draw of a small group and shows nothing."""
        columns = len(self.numerical) if symmetry in ON_NUMBERS else self.context.shape[1]
        shape = Shape(len(self.labels), columns, len(self.classes))
        while (element := SYMMETRIES[symmetry](shape, rng)).is_identity():
            pass
        if isinstance(element, QueryBatch):
            return replace(element, alone=SINGLE_ROWS_PER_DRAW)
        return OnColumns(element, self.numerical) if symmetry in ON_NUMBERS else element


class Sample:
    """The rows that an audit uses: first the context, then the queries."""

    def __init__(self, X: Any, y: Any, options: Options) -> None:
        self.examples = checked_examples(X, y)
        labels = self.examples.labels
        rows = min(len(labels), options.max_rows or len(labels))
        share = min(QUERY_SHARE, MAX_QUERIES / rows)
        context, queries = split_any_classes(labels, share, rows, options.rng("split"))
        used = np.concatenate([context, queries])
        self.frame = self.examples.frame.iloc[used]
        self.labels, self.query_labels = labels[context], labels[queries]
        self.context_rows = np.arange(len(context))
        self.kinds = np.array([kind_of(column) for _, column in self.frame.items()])
        self.encoded = encode_columns(self.frame, self.context_rows)
        self.varying = varies(self.encoded[self.context_rows])
        self.numerical = np.flatnonzero((self.kinds == "number") & self.varying)
        has_names = isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")
        self._table = self.frame if has_names else self.frame.to_numpy()
        self._series_name = (y.name,) if has_names and isinstance(y, pd.Series) else None

    def obstacle(self, symmetry: str) -> str | None:
        """Why `symmetry` cannot be tried on this table, if it cannot."""
        if symmetry in ON_NUMBERS and not len(self.numerical):
            return "The table has no numerical column that varies."
        if symmetry == "rotation" and len(self.numerical) > MAX_ROTATED_COLUMNS:
            return f"Rotations take at most {MAX_ROTATED_COLUMNS:,} numerical columns."
        if symmetry == "column_order" and self.frame.shape[1] == 1:
            return "The table has only one column."
        return None

    def views(self, *, standardised: bool) -> Iterator[tuple[View, str]]:
        """What to offer a user's estimator until it accepts one, and what was changed."""
        table = self._table
        if standardised:
            numbers = np.flatnonzero(self.kinds == "number")
            table = with_columns(table, numbers, self._scores[:, numbers])
        view, codes = self._view(table, self.examples.classes), self._codes
        yield replace(view, series_name=self._series_name), ""
        if view.classes.dtype != codes.dtype or (view.classes != codes).any():
            yield replace(view, classes=codes), "class codes for labels"
        yield self.encoded_view, "numbers only, imputed and standardised, as tabsym's models are"

    @cached_property
    def encoded_view(self) -> View:
        return self._view(self._scores, self._codes)

    @cached_property
    def _scores(self) -> Table:
        return standardise(self.encoded, self.context_rows)

    @property
    def _codes(self) -> Codes:
        return np.arange(len(self.examples.classes))

    def _view(self, table: Any, classes: NDArray[Any]) -> View:
        rows, size = getattr(table, "iloc", table), len(self.labels)
        return View(rows[:size], self.labels, rows[size:], classes, None, self.numerical)
