"""A table split into a context and queries, in each form that a model may be given."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsym.auditing import symmetries as further
from tabsym.auditing.handover import FitArguments, is_polars
from tabsym.auditing.options import Options
from tabsym.auditing.outputs import Output
from tabsym.data.columns import has_named_levels, kind_of, varies
from tabsym.data.encoding import Encoder
from tabsym.data.examples import checked_examples
from tabsym.data.on_columns import ON_NUMBERS, OnColumns, with_columns
from tabsym.data.splits import split_any_classes
from tabsym.symmetries import SYMMETRIES, Codes, Element, QueryBatch, Shape

QUERY_SHARE = 0.3
MAX_QUERIES = 10_000
MAX_ROTATED_COLUMNS = 5_000
SINGLE_ROWS_PER_DRAW = 3
AS_GIVEN, BY_LABEL = "as given", "sorted by label"


@dataclass(frozen=True, eq=False)
class View:
    """What a model is given. The tables are DataFrames or arrays."""

    context: Any
    labels: NDArray[Any]
    queries: Any
    # The label that the model sees for each code. A regression target has none.
    classes: NDArray[Any]
    # The positions of the columns that can be rotated or rescaled, and of those with named levels.
    numerical: Codes
    categorical: Codes
    # Where each row of the context stood in X, and the arguments of `fit` for X.
    positions: Codes
    fit_arguments: FitArguments
    # The name of a y that came as a Series, and the types of an X that came from polars.
    series_name: tuple[Any] | None = None
    polars_schema: Mapping[str, Any] | None = None

    def element(self, symmetry: str, rng: np.random.Generator) -> Element:
        """Never the identity, which is every other draw of a small group and shows nothing."""
        match symmetry:
            case "column_scale":
                return further.by_column(further.rescaling, self.context, self.numerical, rng)
            case "monotone":
                return further.by_column(further.warp, self.context, self.numerical, rng)
            case "category_names":
                return further.by_column(further.renaming, self.context, self.categorical, rng)
            case "query_columns":
                return further.QueryColumns(further.other_order(self.context.shape[1], rng))
            case "target_scale":
                return further.TargetScale(*further.new_units(self.labels, rng))
        columns = len(self.numerical) if symmetry in ON_NUMBERS else self.context.shape[1]
        shape = Shape(len(self.labels), columns, len(self.classes))
        while (element := SYMMETRIES[symmetry](shape, rng)).is_identity():
            pass
        if isinstance(element, QueryBatch):
            return replace(element, alone=SINGLE_ROWS_PER_DRAW)
        return OnColumns(element, self.numerical) if symmetry in ON_NUMBERS else element

    def own_element(self, symmetry: further.Symmetry, rng: np.random.Generator) -> Element:
        drawn = deepcopy(symmetry)
        with further.blaming(drawn):
            drawn.draw(self.context.copy(), further.as_given(self.labels, self.classes), rng)
        return further.OwnElement(drawn, self.classes)


class Sample:
    """The rows that an audit uses: first the context, then the queries."""

    def __init__(
        self, X: Any, y: Any, fit_params: Mapping[str, Any] | None, output: Output, options: Options
    ) -> None:
        self.output = output
        self.examples = checked_examples(X, y, is_regression=output.is_regression)
        labels = self.examples.labels
        self.fit_arguments = FitArguments.of(
            fit_params, len(labels) + len(self.examples.unlabelled)
        )
        rows = min(len(labels), options.max_rows or len(labels))
        share = min(QUERY_SHARE, MAX_QUERIES / rows)
        strata = np.zeros(len(labels), np.int64) if output.is_regression else labels
        context, queries = split_any_classes(strata, share, rows, options.rng("split"))
        used = np.concatenate([context, queries])
        self.frame = self.examples.frame.iloc[used]
        self.labels, self.query_labels = labels[context], labels[queries]
        self.context_rows, self.positions = (
            np.arange(len(context)),
            self.examples.positions[context],
        )
        self.kinds = np.array([kind_of(column) for _, column in self.frame.items()])
        encoder = Encoder()
        self.varying = varies(encoder.fit(self.frame.iloc[self.context_rows]))
        self.encoded, self._scores = (
            np.column_stack(encoder.numbers(self.frame)),
            encoder(self.frame),
        )
        self.numerical = np.flatnonzero((self.kinds == "number") & self.varying)
        has_levels = [has_named_levels(column) for _, column in self.frame.items()]
        self.categorical = np.flatnonzero(has_levels & self.varying)
        self.has_names = isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")
        self._table = self.frame if self.has_names else self.frame.to_numpy()
        is_series = isinstance(y, pd.Series) or (is_polars(y) and hasattr(y, "name"))
        self._series_name = (y.name,) if self.has_names and is_series else None
        self._polars_schema = dict(X.schema) if is_polars(X) else None

    def obstacle(self, symmetry: str) -> str | None:
        """Why `symmetry` cannot be tried on this table, if it cannot."""
        if symmetry in (*ON_NUMBERS, "column_scale", "monotone") and not len(self.numerical):
            return "The table has no numerical column that varies."
        if symmetry == "rotation" and len(self.numerical) > MAX_ROTATED_COLUMNS:
            return f"Rotations take at most {MAX_ROTATED_COLUMNS:,} numerical columns."
        if symmetry in ("column_order", "query_columns") and self.frame.shape[1] == 1:
            return "The table has only one column."
        if symmetry == "query_columns" and not self.has_names:
            return "The columns have no names."
        if symmetry == "category_names" and not len(self.categorical):
            return "The table has no unordered category with two named levels."
        if symmetry == "label_order" and self.output.is_regression:
            return "A regression target has no classes."
        if symmetry == "target_scale" and not self.output.is_regression:
            return "Classes have no scale."
        return None

    @cached_property
    def real_orders(self) -> dict[str, Codes]:
        """Orders of the context that tables really have, by name. Equal ones are tried once."""
        given = np.argsort(self.positions)
        keys = {BY_LABEL: self.labels}
        if self.varying.any():
            # Sorting by the column that says most about the label comes nearest to sorting by that.
            scores = self._scores[self.context_rows]
            position = int(np.argmax(abs((self.labels - self.labels.mean()) @ scores)))
            keys[f"sorted by column {self.frame.columns.tolist()[position]!r}"] = scores[
                :, position
            ]
        orders = {name: given[np.argsort(key[given], kind="stable")] for name, key in keys.items()}
        same = [name for name, order in orders.items() if (order == given).all()]
        name = ", which is ".join([AS_GIVEN, *same[:1]])
        return {name: given} | {name: orders[name] for name in orders if name not in same}

    def views(self, *, standardised: bool) -> Iterator[tuple[View, str]]:
        """What to offer a user's estimator until it accepts one, and what was changed."""
        table = self._table
        if standardised:
            numbers = np.flatnonzero(self.kinds == "number")
            table = with_columns(table, numbers, self._scores[:, numbers])
        view, codes = self._view(table, self.examples.classes), self._codes
        view = replace(view, polars_schema=self._polars_schema)
        yield replace(view, series_name=self._series_name), ""
        if len(codes) and (view.classes.dtype != codes.dtype or (view.classes != codes).any()):
            yield replace(view, classes=codes), "class codes for labels"
        yield self.encoded_view, "numbers only, imputed and standardised"

    @cached_property
    def encoded_view(self) -> View:
        return self._view(self._scores, self._codes)

    @property
    def _codes(self) -> Codes:
        return np.arange(len(self.examples.classes))

    def _view(self, table: Any, classes: NDArray[Any]) -> View:
        rows, size = getattr(table, "iloc", table), len(self.labels)
        return View(
            context=rows[:size],
            labels=self.labels,
            queries=rows[size:],
            classes=classes,
            numerical=self.numerical,
            categorical=self.categorical,
            positions=self.positions,
            fit_arguments=self.fit_arguments,
        )
