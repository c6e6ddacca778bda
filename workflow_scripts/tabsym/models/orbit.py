"""Averaging a model over the orbit of a symmetry."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from tabsym.errors import unknown_name
from tabsym.models.base import Average, check_members
from tabsym.symmetries import SYMMETRIES, Codes, Shape, Table


class OrbitAverage(Average):
    """The mean prediction of `model` over `members` random elements of `symmetry`.

    Over `"rotation"` this is the orbit-averaged predictor of the rotation paper's Theorem 1. Over
    `"row_order"` it is the state-space paper's repeated context permutations (RCP). Each member is
    a clone of `model`, fitted to its own transformed copy of a numerical table.
    """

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

    def _fit(self, context: Table, labels: Codes) -> None:
        if self.symmetry not in SYMMETRIES:
            raise unknown_name("symmetry", self.symmetry, SYMMETRIES)
        check_members(self.members)
        rng = np.random.default_rng(self.random_state)
        shape = Shape(len(context), context.shape[1], len(self.classes_))
        self.elements_ = [SYMMETRIES[self.symmetry](shape, rng) for _ in range(self.members)]
        self.models_ = [clone(self.model, safe=False) for _ in self.elements_]
        for element, model in zip(self.elements_, self.models_, strict=True):
            model.fit(*element.context(context, labels))

    def _member_predictions(self, queries: Table) -> Iterator[Table]:
        for element, model in zip(self.elements_, self.models_, strict=True):
            yield element.predict(model.predict_proba, queries)
