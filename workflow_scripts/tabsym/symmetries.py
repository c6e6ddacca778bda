"""The base class of symmetries, and the six that the studies and the audit share.

A symmetry draws a change. That acts on the context, its labels and the queries, and maps the
predictions back, so that an invariant model's predictions come out unchanged.

Tables are arrays or DataFrames, and predictions are (..., queries, classes).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.stats import ortho_group

Table = NDArray[np.floating[Any]]
Codes = NDArray[np.int64]
Predict = Callable[[Table], Table]
Task = Literal["classification", "regression"]

MAX_QUERY_BATCHES = 8
# A probability that moves by no more than this counts as unchanged.
TOLERANCE = 1e-4


class Shape(NamedTuple):
    rows: int
    features: int
    classes: int


class Element:
    """A change to a table. This one is the identity."""

    def features(self, X: Any) -> Any:
        return X

    def target(self, y: NDArray[Any]) -> Any:
        """New values of a regression target, or labels from among the old ones."""
        return y

    def restore(self, predictions: Table) -> Table:
        """Undo `target`. There is a column for each class in sorted order, or one of values."""
        return predictions

    def in_order(self, rows: Any) -> Any:
        """Anything that has an entry for each training row, in their new order."""
        return rows

    def context(self, context: Table, labels: Codes) -> tuple[Table, Codes]:
        return self.features(self.in_order(context)), self.target(self.in_order(labels))

    def predict(self, predict: Predict, queries: Table) -> Table:
        """Ask a model that was fitted to the transformed context about the original queries."""
        answers = np.asarray(predict(self.features(queries)))
        layers = answers.reshape(-1, *answers.shape[-2:])
        return np.reshape([self.restore(layer) for layer in layers], answers.shape)

    def is_identity(self) -> bool:
        return type(self) is Element


class Symmetry(Element, ABC):
    """A change to a table that should not move a prediction. Subclass it to audit your own.

    For each draw, the audit calls `draw` on a new copy, fits the model to `features(X)` and
    `target(y)`, asks it about `features` of the test rows, and compares `restore` of its answer
    with the answer for the unchanged table. X is a pandas DataFrame if the table has column
    names, and otherwise an array. Rows must keep their number and order.
    """

    # With "numbers" or "levels", X holds only such columns as vary and as the model reads. Numbers
    # come as an array, and `draw` then sees the test rows too. "queries" needs no new fit.
    acts_on: Literal["table", "numbers", "levels", "queries"] = "table"
    # Whether an audit standardises the numbers first, also for the fits that it compares with.
    is_standardised = False
    only_for: Task | None = None
    # The forms in `auditing.locating` that hide this change. None: the step at fault is not sought.
    hidden_by: tuple[str, ...] | None = None
    # What to do about the step at fault, where no `remedy` can be tried.
    advice = ""

    @cached_property
    def name(self) -> str:
        """Return its name in the summary."""
        return type(self).__name__

    @abstractmethod
    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        """Choose one change for this training table with `rng`, and keep it in attributes."""

    def obstacle(self, X: Any, y: NDArray[Any]) -> str | None:
        """Why it does not apply to this table, if it does not."""
        return None

    def remedy(self, step: Any) -> Any:
        """An estimator to try in place of the step at fault, or else of the model. Or None."""
        return None

    def gentler(self) -> "Symmetry | None":
        """Return a symmetry to draw from instead if the model fails under a draw."""
        return None

    def drawn(self, X: Any, y: NDArray[Any], rng: Generator) -> Self:
        copy = deepcopy(self)
        copy.draw(X, y, rng)
        return copy

    def __call__(self, shape: Shape, rng: Generator) -> Self:
        """A draw for class codes, of a symmetry that needs to know only the table's shape."""
        return self.drawn(np.broadcast_to(0.0, shape[:2]), np.arange(shape.classes), rng)


class Permutation(Symmetry):
    order: Codes
    hidden_by: tuple[str, ...] = ()

    def is_identity(self) -> bool:
        return bool((np.diff(self.order) > 0).all())


class Rotation(Symmetry):
    name = "rotation"
    acts_on = "numbers"
    is_standardised = True
    hidden_by = ("centred", "inner_products")

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.matrix = haar(X.shape[1], rng)

    def features(self, X: Any) -> Any:
        return X @ self.matrix

    def is_identity(self) -> bool:
        return bool(np.allclose(self.matrix.diagonal(), 1))


class SignFlip(Symmetry):
    name = "sign_flip"
    acts_on = "numbers"
    is_standardised = True
    hidden_by = ("centred", "unsigned")

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.signs = rng.choice([-1.0, 1.0], X.shape[1])

    def features(self, X: Any) -> Any:
        return X * self.signs

    def is_identity(self) -> bool:
        return bool((self.signs == 1).all())


class ColumnOrder(Permutation):
    name = "column_order"
    hidden_by = ("unordered",)

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.order = rng.permutation(X.shape[1])

    def obstacle(self, X: Any, y: NDArray[Any]) -> str | None:
        return "The table has only one column." if X.shape[1] == 1 else None

    def features(self, X: Any) -> Any:
        return by_position(X)[:, self.order]


class RowOrder(Permutation):
    name = "row_order"
    advice = "Shuffle any rows or folds that it takes in order."

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.order = rng.permutation(X.shape[0])

    def in_order(self, rows: Any) -> Any:
        return by_position(rows)[self.order]


class LabelOrder(Symmetry):
    name = "label_order"
    only_for = "classification"
    hidden_by = ()

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.classes = np.unique(y)
        self.new_codes = rng.permutation(len(self.classes))

    def target(self, y: NDArray[Any]) -> Any:
        codes = np.searchsorted(self.classes[:-1], y)
        # An evaluation set may have a label that the training rows lack.
        return np.where(self.classes[codes] == y, self.classes[self.new_codes[codes]], y)

    def restore(self, predictions: Table) -> Table:
        return predictions[:, self.new_codes]

    def is_identity(self) -> bool:
        return bool((np.diff(self.new_codes) > 0).all())


class QueryBatch(Symmetry):
    """The queries in another order and in other batches, and `alone` of them each on its own."""

    name = "query_batch"
    acts_on = "queries"
    hidden_by = ()
    advice = "Let it learn its statistics in fit, and treat each row alone afterwards."

    def __init__(self, alone: int = 0) -> None:
        self.alone = alone

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.seed = int(rng.integers(2**32))

    def predict(self, predict: Predict, queries: Table) -> Table:
        rng = np.random.default_rng(self.seed)
        order = rng.permutation(queries.shape[0])
        alone, rest = np.split(order, [min(self.alone, len(order) - 1)])
        together = np.array_split(rest, min(len(rest), int(rng.integers(MAX_QUERY_BATCHES)) + 1))
        answers = [predict(by_position(queries)[batch]) for batch in (*alone[:, None], *together)]
        return np.concatenate(answers, axis=-2)[..., np.argsort(order), :]


def changes(element: Element, part: Literal["features", "target"]) -> bool:
    return getattr(type(element), part) is not getattr(Element, part)


def by_position(table: Any) -> Any:
    return getattr(table, "iloc", table)


def haar(features: int, rng: Generator) -> Table:
    """A uniformly random element of O(d), reflections included."""
    return np.reshape(ortho_group.rvs(features, random_state=rng), (features, features))


SYMMETRIES: dict[str, Symmetry] = {
    one.name: one
    for one in (Rotation(), RowOrder(), ColumnOrder(), SignFlip(), LabelOrder(), QueryBatch())
}


def element_of_draw(symmetry: str, shape: Shape, key: int, draw: int) -> Element:
    """Draw 0 is the identity. The others depend on the task's key and the draw alone."""
    if draw == 0:
        return Element()
    return SYMMETRIES[symmetry](shape, np.random.default_rng([key, draw]))
