"""The six symmetries of a classification table.

A symmetry draws a group element. The element acts on the context, its labels and the queries, and
maps the predictions back, so that an invariant model's predictions come out unchanged.

Labels are class codes 0, 1, ... and predictions are (..., queries, classes). The permutations also
act on a DataFrame, whose names move with its columns.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import ortho_group

Table = NDArray[np.floating[Any]]
Codes = NDArray[np.int64]
Predict = Callable[[Table], Table]

MAX_QUERY_BATCHES = 8
# A probability that moves by no more than this counts as unchanged.
TOLERANCE = 1e-4


class Shape(NamedTuple):
    rows: int
    features: int
    classes: int


class Element:
    """The identity, whose methods the other elements override."""

    def features(self, table: Table) -> Table:
        return table

    def context(self, context: Table, labels: Codes) -> tuple[Table, Codes]:
        return self.features(context), labels

    def predict(self, predict: Predict, queries: Table) -> Table:
        """Ask a model that was fitted to the transformed context about the original queries."""
        return predict(self.features(queries))

    def is_identity(self) -> bool:
        return type(self) is Element


@dataclass(frozen=True, eq=False)
class Rotation(Element):
    matrix: Table

    def features(self, table: Table) -> Table:
        return table @ self.matrix

    def is_identity(self) -> bool:
        return bool(np.allclose(self.matrix.diagonal(), 1))


@dataclass(frozen=True, eq=False)
class SignFlip(Element):
    signs: Table

    def features(self, table: Table) -> Table:
        return table * self.signs

    def is_identity(self) -> bool:
        return bool((self.signs == 1).all())


@dataclass(frozen=True, eq=False)
class ColumnOrder(Element):
    order: Codes

    def features(self, table: Table) -> Table:
        return _by_position(table)[:, self.order]

    def is_identity(self) -> bool:
        return _is_sorted(self.order)


@dataclass(frozen=True, eq=False)
class RowOrder(Element):
    order: Codes

    def context(self, context: Table, labels: Codes) -> tuple[Table, Codes]:
        return _by_position(context)[self.order], labels[self.order]

    def is_identity(self) -> bool:
        return _is_sorted(self.order)


@dataclass(frozen=True, eq=False)
class LabelOrder(Element):
    new_codes: Codes

    def context(self, context: Table, labels: Codes) -> tuple[Table, Codes]:
        return context, self.new_codes[labels]

    def predict(self, predict: Predict, queries: Table) -> Table:
        return predict(queries)[..., self.new_codes]

    def is_identity(self) -> bool:
        return _is_sorted(self.new_codes)


@dataclass(frozen=True)
class QueryBatch(Element):
    """The queries in another order and in other batches. Their number is not known in advance."""

    seed: int
    # This many queries are each asked about on their own.
    alone: int = 0

    def predict(self, predict: Predict, queries: Table) -> Table:
        rng = np.random.default_rng(self.seed)
        order = rng.permutation(len(queries))
        alone, rest = np.split(order, [min(self.alone, len(order) - 1)])
        together = np.array_split(rest, min(len(rest), int(rng.integers(MAX_QUERY_BATCHES)) + 1))
        answers = [predict(_by_position(queries)[batch]) for batch in (*alone[:, None], *together)]
        return np.concatenate(answers, axis=-2)[..., np.argsort(order), :]


def _by_position(table: Table) -> Table:
    return getattr(table, "iloc", table)


def _is_sorted(order: Codes) -> bool:
    return bool((np.diff(order) > 0).all())


def haar(features: int, rng: np.random.Generator) -> Table:
    """A uniformly random element of O(d), reflections included."""
    return np.reshape(ortho_group.rvs(features, random_state=rng), (features, features))


SYMMETRIES: dict[str, Callable[[Shape, np.random.Generator], Element]] = {
    "rotation": lambda shape, rng: Rotation(haar(shape.features, rng)),
    "row_order": lambda shape, rng: RowOrder(rng.permutation(shape.rows)),
    "column_order": lambda shape, rng: ColumnOrder(rng.permutation(shape.features)),
    "sign_flip": lambda shape, rng: SignFlip(rng.choice([-1.0, 1.0], shape.features)),
    "label_order": lambda shape, rng: LabelOrder(rng.permutation(shape.classes)),
    "query_batch": lambda _, rng: QueryBatch(int(rng.integers(2**32))),
}


def element_of_draw(symmetry: str, shape: Shape, key: int, draw: int) -> Element:
    """Draw 0 is the identity. The others depend on the task's key and the draw alone."""
    if draw == 0:
        return Element()
    return SYMMETRIES[symmetry](shape, np.random.default_rng([key, draw]))
