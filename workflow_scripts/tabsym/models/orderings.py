"""Putting the context in a chosen order before a model sees it."""

from collections.abc import Callable

import numpy as np
from sklearn.base import clone

from tabsym.data.encoding import Intake
from tabsym.errors import require_known
from tabsym.models.base import Wrapper, canonical, with_parameters
from tabsym.symmetries import Codes, Table


def class_interleaved(_: Table, labels: Codes, __: np.random.Generator) -> Codes:
    """Each class spread evenly from the first row to the last."""
    positions = np.empty(len(labels))
    for code, count in enumerate(np.bincount(labels)):
        positions[labels == code] = (np.arange(count) + 0.5) / count
    return np.argsort(positions, kind="stable")


def principal_component(context: Table, _: Codes, __: np.random.Generator) -> Codes:
    """Along the first principal component, towards its longer tail."""
    centred = np.nan_to_num(context - np.nanmean(context, axis=0))
    scores = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1]
    return np.argsort(scores if np.sum(scores**3) >= 0 else -scores, kind="stable")


ORDERINGS: dict[str, Callable[[Table, Codes, np.random.Generator], Codes]] = {
    "random": lambda _, labels, rng: rng.permutation(len(labels)),
    "class_sorted": lambda _, labels, __: np.argsort(labels, kind="stable"),
    "class_interleaved": class_interleaved,
    "principal_component": principal_component,
    "canonical": canonical,
}


@with_parameters
class Ordered(Wrapper):
    """`model` on a reordered context. `random_state` is the key of the order, if it has one."""

    ordering: str

    @property
    def intake(self) -> Intake:  # type: ignore[override]
        return super().intake._replace(shuffled=False)

    def _fit(self, context: Table, labels: Codes) -> None:
        require_known("ordering", ORDERINGS, self.ordering)
        order = ORDERINGS[self.ordering](context, labels, np.random.default_rng(self.random_state))
        self.model_ = clone(self.model, safe=False)
        self.model_.fit(context[order], labels[order])
        self._left_out = getattr(self.model_, "_left_out", None)
