"""A model whose members differ only in the chosen parts of an ensemble."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import FunctionTransformer, PowerTransformer

from tabsym.models.base import Average
from tabsym.models.foundation import FoundationClassifier
from tabsym.symmetries import Codes, Table


def with_parts(model: Any, parts: Sequence[str], members: int) -> Any:
    """A foundation model's package makes the members, as far as it has those parts."""
    if not isinstance(model, FoundationClassifier):
        return ViewAverage(model, parts, members)
    if "sign_flips" in parts:
        return ViewAverage(model.set_params(ensemble_parts=()), parts, members)
    return model.set_params(ensemble_parts=tuple(parts), estimators=members)


class ViewAverage(Average):
    """The mean prediction of `model` on `members` views of the table.

    As in the packages, `permutation` reorders the columns and the classes, and `preprocessing`
    gives every second member another transform: here Yeo-Johnson, which is TabICL's.
    """

    encode = False

    def __init__(
        self,
        model: Any,
        parts: Sequence[str],
        members: int,
        random_state: int | Sequence[int] | None = 0,
    ) -> None:
        self.model = model
        self.parts = parts
        self.members = members
        self.random_state = random_state

    def _fit(self, context: Table, labels: Codes) -> None:
        rng, features = np.random.default_rng(self.random_state), context.shape[1]
        self.transforms_ = [FunctionTransformer()]
        if "preprocessing" in self.parts:
            self.transforms_.append(PowerTransformer())
        tables = [transform.fit_transform(context) for transform in self.transforms_]
        order = rng.permutation if "permutation" in self.parts else np.arange
        signs = [-1.0, 1.0] if "sign_flips" in self.parts else [1.0]
        self.views_ = []
        for member in range(self.members):
            columns, codes = order(features), order(len(self.classes_))
            flips, model = rng.choice(signs, features), clone(self.model, safe=False)
            model.fit(tables[member % len(tables)][:, columns] * flips, codes[labels])
            self.views_.append((columns, flips, codes, model))

    def _member_predictions(self, queries: Table) -> Iterator[Table]:
        tables = [transform.transform(queries) for transform in self.transforms_]
        for member, (columns, flips, codes, model) in enumerate(self.views_):
            yield model.predict_proba(tables[member % len(tables)][:, columns] * flips)[:, codes]
