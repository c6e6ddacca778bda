"""One fit of a user's model: on copies, seeded, and with its answers checked."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from tabsym.auditing.options import Options
from tabsym.auditing.views import View
from tabsym.errors import TabsymError
from tabsym.evaluation.seeds import set_seeds
from tabsym.symmetries import Codes, Element, Table

MESSAGE_LENGTH = 300
# How far outside [0, 1] rounding may take a probability.
SLACK = 1e-3


class ModelFailure(Exception):
    """The model raised, or did not return probabilities."""


class Draw(NamedTuple):
    symmetry: str
    number: int


class Fit(NamedTuple):
    # None leaves the table as it is.
    draw: Draw | None = None
    # The stream of the model's seeds, and the number within it.
    seeds: tuple[str, int] = ("held", 0)


class Answers(NamedTuple):
    predictions: list[Table]
    warnings: list[str]


def private_copy(estimator: Any) -> Any:
    """An unfitted copy that shares nothing with `estimator`, not even a frozen part."""
    if isinstance(estimator, type):
        raise TabsymError(f"Give an estimator, not its class: {estimator.__name__}().")
    for method in ("fit", "predict_proba"):
        if not hasattr(estimator, method):
            raise TabsymError(
                f"This {type(estimator).__name__} has no {method}. Give a classifier with fit and "
                "predict_proba; scikit-learn's CalibratedClassifierCV gives one probabilities."
            )
    try:
        return deepcopy(clone(estimator, safe=False))
    except Exception as error:
        raise TabsymError(
            f"Cannot copy this {type(estimator).__name__}: {_brief(error)} Its __init__ should "
            "only store its arguments."
        ) from error


@dataclass(frozen=True)
class Fitter:
    """All that a fit needs, so that it can run in another process."""

    estimator: Any
    view: View
    options: Options

    def __call__(self, fit: Fit, batchings: tuple[Draw | None, ...] = ()) -> Answers:
        """The fit's predictions, then the same fit's under each of `batchings`."""
        element = self._element(fit.draw)
        context, labels = element.context(self.view.context, self.view.labels)
        rng = self.options.rng(f"seeds {fit.seeds[0]}", fit.seeds[1])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")
            with _blaming_the_model():
                model = clone(self.estimator, safe=False)
                set_seeds(model, lambda _: int(rng.integers(2**31)))
                model.fit(context.copy(), self._target(context, labels))
            predictions = [
                asking.predict(lambda queries: self._ask(model, queries), self.view.queries)
                for asking in (element, *map(self._element, batchings))
            ]
        return Answers(predictions, [_brief(warning.message) for warning in caught])

    def _element(self, draw: Draw | None) -> Element:
        if draw is None:
            return Element()
        return self.view.element(draw.symmetry, self.options.rng(*draw))

    def _target(self, context: Any, labels: Codes) -> Any:
        target = self.view.classes[labels]
        if self.view.series_name is None:
            return target
        return pd.Series(target, index=context.index, name=self.view.series_name[0])

    def _ask(self, model: Any, queries: Table) -> Table:
        with _blaming_the_model():
            answer = np.array(model.predict_proba(queries.copy()), dtype=np.float64)
        expected = (len(queries), len(self.view.classes))
        if answer.shape != expected:
            raise ModelFailure(f"predict_proba returned the shape {answer.shape}, not {expected}.")
        if not np.isfinite(answer).all():
            raise ModelFailure("predict_proba returned NaN or infinity.")
        if answer.min() < -SLACK or answer.max() > 1 + SLACK:
            raise ModelFailure("predict_proba returned values outside [0, 1].")
        # Without classes_ that name our labels, the columns are taken to be in sorted order.
        classes, named = self.view.classes.tolist(), list(getattr(model, "classes_", ()))
        if named != classes and set(named) == set(classes):
            return answer[:, [named.index(label) for label in classes]]
        return answer


@contextmanager
def _blaming_the_model() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ModelFailure(_brief(error)) from error


def _brief(problem: object) -> str:
    text = " ".join(f"{type(problem).__name__}: {problem}".split())
    if len(text) > MESSAGE_LENGTH:
        return f"{text[:MESSAGE_LENGTH]}..."
    return f"{text.rstrip('.:')}."
