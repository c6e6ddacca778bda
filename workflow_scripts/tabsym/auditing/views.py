"""A user's table, checked and split into a context and queries."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import GroupShuffleSplit

from tabsym.auditing.options import Options
from tabsym.data.columns import (
    TypedColumn,
    frame_of,
    has_named_levels,
    kind_of,
    varies,
)
from tabsym.data.encoding import Encoder
from tabsym.data.examples import Examples, as_series, checked_examples
from tabsym.data.on_columns import OnColumns
from tabsym.data.splits import split_any_classes
from tabsym.errors import TabsymError
from tabsym.models.handover import FitArguments, laid_out_like, polars_schema
from tabsym.symmetries import Codes, Element, Table, by_position

QUERY_SHARE = 0.3
MAX_QUERIES = 10_000
GROUP_SPLITS = 30
AS_GIVEN, BY_LABEL = "as given", "sorted by label"
IDENTITY = Element()


@dataclass(frozen=True, eq=False)
class View:
    """The inputs of a model. The tables are DataFrames or arrays."""

    context: Any
    target: NDArray[Any]
    queries: Any
    query_target: NDArray[Any]
    # In sorted order. A regression target has none.
    classes: NDArray[Any]
    # Where each row of the context stood in X, and the arguments of `fit` for X.
    positions: Codes
    arguments: FitArguments
    # The name of a y that came as a Series, and the types of an X that came from polars.
    series_name: tuple[Any] | None
    polars_schema: Mapping[str, Any] | None
    # The change that has already been applied to both tables.
    prepared: Element = IDENTITY

    def codes(self, target: NDArray[Any]) -> NDArray[Any]:
        """Return class codes, with -1 for an unknown class. A regression target stays as it is."""
        return pd.Index(self.classes).get_indexer(target) if len(self.classes) else target

    def standardised(self, columns: Codes) -> "View":
        numbers = OnColumns(IDENTITY, columns).cells(self.context)
        change = OnColumns(Standardising(numbers), columns)
        context, queries = map(change.features, (self.context, self.queries))
        return replace(self, context=context, queries=queries, prepared=change)

    @cached_property
    def columns(self) -> dict[str, Codes]:
        """The positions of the "numbers" and of the named "levels" that vary in the context."""
        found: dict[str, list[int]] = {"numbers": [], "levels": []}
        for at, (_, column) in enumerate(pd.DataFrame(self.context).items()):
            typed = TypedColumn.of(column)  # to which text of dates or measurements has no levels
            if len(typed.levels) > 1 and has_named_levels(column):
                found["levels"].append(at)
            elif kind_of(column) == "number":
                cells = typed.numbers(column)
                is_exact = column.dtype.kind not in "iu" or not (abs(cells) > 2**53).any()
                if is_exact and varies(cells, typed.rounding):
                    found["numbers"].append(at)
        return {kind: np.array(positions, np.int64) for kind, positions in found.items()}

    @cached_property
    def real_orders(self) -> dict[str, Codes]:
        """Orders of the context that tables really have, by name. Equal ones are tried once."""
        frame, labels = pd.DataFrame(self.context), self.codes(self.target)
        given, scores = np.argsort(self.positions), Encoder().fit(frame)
        # Sorting by the column that says most about the label comes nearest to sorting by that.
        at = int(np.argmax(abs((labels - labels.mean()) @ scores)))
        keys = {BY_LABEL: labels, f"sorted by column {frame.columns.tolist()[at]!r}": scores[:, at]}
        orders = {name: given[np.argsort(key[given], kind="stable")] for name, key in keys.items()}
        same = [name for name, order in orders.items() if (order == given).all()]
        name = ", which is ".join([AS_GIVEN, *same[:1]])
        return {name: given} | {name: orders[name] for name in orders if name not in same}


class Standardising(Element):
    def __init__(self, numbers: Table) -> None:
        self.encoder = Encoder()
        self.encoder.fit(pd.DataFrame(numbers))

    def features(self, X: Any) -> Any:
        scores = self.encoder(pd.DataFrame(X))
        # Values on a grid have equal distances, and a rotation's rounding would settle those ties.
        return scores * (1 + 1e-9 * np.sin(scores + np.arange(scores.shape[1]) + 1))


def split(
    X: Any, y: Any, test: Any, fit_params: Any, options: Options, *, is_regression: bool
) -> tuple[View, Examples, str]:
    """The view, the labelled rows of X, and a note on the split."""
    examples = checked_examples(X, y, is_regression=is_regression)
    has_names, rng = hasattr(X, "columns"), options.rng("split")
    table = examples.frame if has_names else examples.frame.to_numpy()
    target = examples.labels if is_regression else examples.classes[examples.labels]
    arguments = FitArguments(fit_params, table, len(target) + len(examples.unlabelled))
    strata = np.zeros(len(target), np.int64) if is_regression else examples.labels
    rows = min(len(target), options.max_rows or len(target))
    share, classes = min(QUERY_SHARE, MAX_QUERIES / rows), np.sort(examples.classes)
    groups = [name for name in arguments.row_wise if name.endswith(("groups", "group_id"))]
    others, others_target = table, target
    context, queries = split_any_classes(strata, share, rows, rng)
    how = "shuffled and split" if is_regression else "shuffled and split by class"
    kept = np.r_[context, queries]
    if test is not None:
        others, others_target = _test_rows(test, table, classes)
        queries = rng.permutation(len(others))[: min(MAX_QUERIES, options.max_rows or MAX_QUERIES)]
        how, context, queries = (
            "kept as you split and ordered them",
            np.sort(kept),
            np.sort(queries),
        )
    elif groups:
        codes = pd.factorize(as_series(arguments.values[groups[0]]))[0][examples.positions]
        sides = _by_group(codes[kept], strata[kept], share, options.seed)
        how, context, queries = f"shuffled and split by `{groups[0]}`", *(kept[s] for s in sides)
    view = View(
        context=by_position(table)[context],
        target=target[context],
        queries=by_position(others)[queries],
        query_target=others_target[queries],
        classes=classes,
        positions=examples.positions[context],
        arguments=arguments,
        series_name=(y.name,) if has_names and type(y).__name__ == "Series" else None,
        polars_schema=polars_schema(X),
    )
    note = f"The rows were {how}: {len(context):,} for training and {len(queries):,} for testing."
    if unused := len(target) + (0 if test is None else len(test[1])) - len(context) - len(queries):
        note += f" {unused:,} rows were left out, to keep within a limit or for an unknown label."
    return view, examples, note


def _test_rows(test: Any, table: Any, classes: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
    """Check `test`, and return its rows whose label also occurs in training."""
    try:
        if not isinstance(test, tuple | list) or len(test) != 2:
            raise TabsymError("It is not a pair.")
        X, target = test[0], as_series(test[1])
        if isinstance(table, pd.DataFrame) and hasattr(X, "columns"):
            if odd := set(table.columns) ^ set(X.columns):
                raise TabsymError(f"Only one of the tables has {sorted(odd, key=str)}.")
            X = frame_of(X)[table.columns] if table.columns.is_unique else X
        if len(X := laid_out_like(table, X)) != len(target):
            raise TabsymError(f"It has {len(X):,} rows and {len(target):,} labels.")
        if len(classes):
            codes = pd.Index(classes, dtype=object).get_indexer(target.astype(object))
            values, is_kept = classes[codes], codes >= 0
        else:
            is_kept = np.isfinite(values := target.to_numpy(float, na_value=np.nan))
        if is_kept.sum() < 2:
            raise TabsymError("Fewer than two of its rows have a label that y could have.")
    except (ValueError, TypeError) as error:
        raise TabsymError(f"test must be (X_test, y_test), laid out as X and y. {error}") from error
    return by_position(X)[is_kept], values[is_kept]


def _by_group(groups: Codes, strata: Codes, share: float, seed: int) -> tuple[Codes, Codes]:
    """Pick the random split with most classes on each side, and then the nearest in size."""

    def merit(sides: tuple[Codes, Codes]) -> tuple[float, ...]:
        classes = (len(np.unique(strata[side])) for side in sides)
        return *classes, -abs(len(sides[1]) - share * len(groups))

    if np.ptp(groups):
        splits = GroupShuffleSplit(GROUP_SPLITS, test_size=share, random_state=seed % 2**32)
        if merit(best := max(splits.split(groups, groups=groups), key=merit))[0] > strata.max():
            return best[0], best[1]
    raise TabsymError("No split by group leaves each class a training row. Give `test` instead.")
