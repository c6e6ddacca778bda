"""Averaging a model over the orbit of a symmetry."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from tabsym.data.columns import frame_of, kind_of
from tabsym.data.on_columns import ON_NUMBERS, OnColumns
from tabsym.errors import TabsymError, unknown_name
from tabsym.models.base import Average, check_members
from tabsym.symmetries import SYMMETRIES, Codes, Element, Shape, Table


class OrbitAverage(Average):
    """The mean prediction of `model` over `members` random elements of `symmetry`.

    Over `"rotation"` this is the orbit-averaged predictor of the rotation paper's Theorem 1. Over
    `"row_order"` it is the state-space paper's repeated context permutations (RCP). Each member is
    a clone of `model`, fitted to its own transformed copy of the table. Rotations and sign flips
    act on the numerical columns, and a rotation puts the training mean in their gaps.
    """

    encode = False  # that is left to `model`

    def __init__(
        self,
        model: Any,
        symmetry: str,
        members: int = 16,
        *,
        random_state: int | Sequence[int] | None = 0,
    ) -> None:
        self.model = model
        self.symmetry = symmetry
        self.members = members
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, self._encoder = _as_table(X), None
        validate_data(self, X, y, skip_check_array=True)
        self._fit(table, self._class_codes(table, y))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.model, "__sklearn_tags__"):
            tags.input_tags = replace(get_tags(self.model).input_tags, sparse=False)
        return tags

    def _groups_of(self, X: ArrayLike) -> Iterator[Table]:
        yield self._checked(X)

    def _checked(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        table = self._encoder(frame_of(X)) if self._encoder else _as_table(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return table

    def _fit(self, context: Table, labels: Codes) -> None:
        if self.symmetry not in SYMMETRIES:
            raise unknown_name("symmetry", self.symmetry, SYMMETRIES)
        check_members(self.members)
        self.elements_ = self._draw_elements(pd.DataFrame(context))
        self.models_ = [clone(self.model, safe=False) for _ in self.elements_]
        for element, model in zip(self.elements_, self.models_, strict=True):
            model.fit(*element.context(context, labels))

    def _draw_elements(self, frame: pd.DataFrame) -> list[Element]:
        rng, draw = np.random.default_rng(self.random_state), SYMMETRIES[self.symmetry]
        shape = Shape(*frame.shape, len(self.classes_))
        if self.symmetry not in ON_NUMBERS:
            return [draw(shape, rng) for _ in range(self.members)]
        at = np.flatnonzero([kind_of(c) == "number" and c.notna().any() for _, c in frame.items()])
        if not len(at):
            raise TabsymError(f"The table has no numerical column for {self.symmetry} to act on.")
        numbers = frame.iloc[:, at].to_numpy(np.float64, na_value=np.nan)
        fill = (
            np.ma.masked_invalid(numbers).mean(axis=0).data if self.symmetry == "rotation" else None
        )
        shape = shape._replace(features=len(at))
        return [OnColumns(draw(shape, rng), at, fill) for _ in range(self.members)]

    def _member_predictions(self, queries: Table) -> Iterator[Table]:
        for element, model in zip(self.elements_, self.models_, strict=True):
            yield element.predict(model.predict_proba, queries)


def _as_table(X: Any) -> Any:
    """A DataFrame stays one, and anything else becomes an array."""
    frame = frame_of(X)
    return frame if hasattr(X, "columns") else frame.to_numpy()
