"""The symmetries that only an audit has: five more of ours, and a user's own.

They act on the table that the model receives, which may be a DataFrame of any kinds of column.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsym.data.columns import as_numbers, category_codes
from tabsym.errors import TabsymError
from tabsym.symmetries import Codes, Element, Predict, Table

FURTHER = ("column_scale", "monotone", "category_names", "query_columns", "target_scale")
# From metres to centimetres or back. An offset is a few standard deviations.
LARGEST_FACTOR, OFFSET_STDS = 100, 3

Change = Callable[[pd.Series], Any]


class Symmetry(ABC):
    """A change to a table that should not move a prediction. Subclass it to audit your own.

    For each draw, the audit calls `draw` on a new copy, fits the model to `features(X)` and
    `target(y)`, asks it about `features` of the test rows, and compares `restore` of its answer
    with the answer for the unchanged table. X is a pandas DataFrame if the table has column
    names, and otherwise an array. Rows must keep their number and order.
    """

    @property
    def name(self) -> str:
        """What the summary calls it."""
        return type(self).__name__

    @abstractmethod
    def draw(self, X: Any, y: NDArray[Any], rng: np.random.Generator) -> None:
        """Choose one change for this training table with `rng`, and keep it in attributes."""

    def features(self, X: Any) -> Any:
        return X

    def target(self, y: NDArray[Any]) -> Any:
        """New values of a regression target, or labels from among the old ones."""
        return y

    def restore(self, predictions: Table) -> Table:
        """Undo `target`. There is a column for each class in sorted order, or one of values."""
        return predictions


@dataclass(frozen=True, eq=False)
class OwnElement(Element):
    drawn: Symmetry
    classes: NDArray[Any]

    def features(self, table: Table) -> Table:
        with blaming(self.drawn):
            changed: Table = self.drawn.features(table.copy())
            if len(changed) != len(table):
                raise ValueError(f"`features` turned {len(table)} rows into {len(changed)}")
        return changed

    def context(self, context: Table, labels: Codes) -> tuple[Table, Codes]:
        with blaming(self.drawn):
            target = np.asarray(self.drawn.target(as_given(labels, self.classes)))
            if len(self.classes):
                target = pd.Index(self.classes).get_indexer(target)
                if (target < 0).any():
                    raise ValueError("`target` returned a label that y does not have")
        return self.features(context), target

    def predict(self, predict: Predict, queries: Table) -> Table:
        answers = predict(self.features(queries))
        with blaming(self.drawn):
            return np.reshape([self.drawn.restore(one) for one in answers], answers.shape)


def as_given(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[Any]:
    """The labels of class codes, or a copy of a regression target."""
    return classes[labels] if len(classes) else labels.copy()


@contextmanager
def blaming(symmetry: Symmetry) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise TabsymError(
            f"The symmetry {symmetry.name} failed: {type(error).__name__}: {error}."
        ) from error


@dataclass(frozen=True, eq=False)
class ByColumn(Element):
    """A change of its own for each of some columns, by position."""

    changes: Mapping[int, Change]

    def features(self, table: Table) -> Table:
        frame = pd.DataFrame(table).copy()
        for position, change in self.changes.items():
            frame.isetitem(position, change(frame.iloc[:, position]))
        changed: Table = frame if isinstance(table, pd.DataFrame) else frame.to_numpy()
        return changed


@dataclass(frozen=True, eq=False)
class QueryColumns(Element):
    order: Codes

    def predict(self, predict: Predict, queries: Any) -> Table:
        return predict(queries.iloc[:, self.order])


@dataclass(frozen=True)
class TargetScale(Element):
    factor: float
    offset: float

    def context(self, context: Table, labels: Any) -> tuple[Table, Any]:
        return context, self.factor * labels + self.offset

    def predict(self, predict: Predict, queries: Table) -> Table:
        return (predict(queries) - self.offset) / self.factor


def by_column(
    draw: Callable[[pd.Series, np.random.Generator], Change],
    context: Any,
    positions: Codes,
    rng: np.random.Generator,
) -> ByColumn:
    frame = pd.DataFrame(context)
    return ByColumn({int(at): draw(frame.iloc[:, at], rng) for at in positions})


def new_units(values: Table, rng: np.random.Generator) -> tuple[float, float]:
    """A positive factor, and an offset in the new units."""
    factor = float(LARGEST_FACTOR ** rng.uniform(-1, 1))
    return factor, float(factor * _mean_and_std(values)[1] * rng.normal(scale=OFFSET_STDS))


def rescaling(column: pd.Series, rng: np.random.Generator) -> Change:
    factor, offset = new_units(as_numbers(column), rng)
    return lambda values: factor * as_numbers(values) + offset


def warp(column: pd.Series, rng: np.random.Generator) -> Change:
    """The sinh-arcsinh family, which skews a column and changes the weight of its tails."""
    mean, std = _mean_and_std(as_numbers(column))
    tails, skew = 2 ** rng.uniform(-1, 1), rng.uniform(-1, 1)

    def warped(values: pd.Series) -> Any:
        return mean + std * np.sinh(tails * np.arcsinh((as_numbers(values) - mean) / std) + skew)

    return warped


def renaming(column: pd.Series, rng: np.random.Generator) -> Change:
    """The training rows' levels trade names. So the type stays, and no name is new to a model."""
    codes = category_codes(column)[0]
    levels = column.iloc[np.unique(codes, return_index=True)[1]].dropna()
    return partial(_renamed, levels, levels.iloc[other_order(len(levels), rng)])


def other_order(size: int, rng: np.random.Generator) -> Codes:
    while size > 1 and (np.diff(order := rng.permutation(size)) > 0).all():
        pass
    return order if size > 1 else np.arange(size)


def _renamed(old: pd.Series, new: pd.Series, column: pd.Series) -> pd.Series:
    places = pd.Index(old.astype(object)).get_indexer(column.astype(object))
    renamed = column.copy()
    renamed.iloc[np.flatnonzero(places >= 0)] = new.iloc[places[places >= 0]].array
    return renamed


def _mean_and_std(values: Table) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return float(finite.mean()), float(finite.std())
