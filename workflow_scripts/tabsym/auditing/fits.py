"""One fit of a user's model: on copies, seeded, and with its answers checked."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from tabsym.auditing.handover import as_polars
from tabsym.auditing.options import Options
from tabsym.auditing.outputs import LABELS, PROBABILITIES, SCORES, Output
from tabsym.auditing.symmetries import QueryColumns, as_given
from tabsym.auditing.views import View
from tabsym.errors import TabsymError
from tabsym.evaluation.seeds import set_seeds
from tabsym.models.base import Classifier
from tabsym.symmetries import Codes, Element, RowOrder, Table

MESSAGE_LENGTH = 300
# How far outside [0, 1] rounding may take a probability.
SLACK = 1e-3


class ModelFailure(Exception):
    """The model raised, or did not return what was asked for."""


class Draw(NamedTuple):
    symmetry: str
    number: int
    # For one of the orders that tables really have: its name, and the order.
    real_order: tuple[str, Codes] | None = None


class Fit(NamedTuple):
    # None leaves the table as it is.
    draw: Draw | None = None
    # The stream of the model's seeds, and the number within it.
    seeds: tuple[str, int] = ("held", 0)


class Predictions(NamedTuple):
    """For the queries, mapped back. In a stack, both have a first axis of draws."""

    values: Table  # (queries, classes), or (queries, 1) in regression
    predicted: Codes  # (queries,) the classes that `predict` returned


class Answers(NamedTuple):
    predictions: list[Predictions]
    warnings: list[str]
    # What the model raised when it was asked with its columns in another order.
    refusals: list[str]


def private_copy(estimator: Any) -> Any:
    """An unfitted copy that shares nothing with `estimator`, not even a frozen part."""
    if isinstance(estimator, type):
        raise TabsymError(f"Give an estimator, not its class: {estimator.__name__}().")
    try:
        try:
            return deepcopy(clone(estimator, safe=False))
        except RuntimeError:  # `clone` refuses CatBoost, whose constructor copies its lists
            return type(estimator)(**deepcopy(estimator.get_params(deep=False)))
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
    output: Output
    options: Options

    def __call__(self, fit: Fit, askings: tuple[Draw | None, ...] = ()) -> Answers:
        """The fit's predictions, then the same fit's under each of `askings`."""
        view, element = self.view, self.element(fit.draw)
        context, labels = element.context(view.context, view.labels)
        rows = view.positions[element.order] if isinstance(element, RowOrder) else view.positions
        answers = Answers([], [], [])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")
            table, target = self.handed_over(context), self.target(context, labels)
            with _blaming_the_model():
                model = self.seeded(fit.seeds)
                model.fit(table, target, **view.fit_arguments.of_rows(rows))
            for asking in (element, *map(self.element, askings)):
                try:
                    values, chosen = asking.predict(partial(self._ask, model), view.queries)
                    answers.predictions.append(Predictions(values, chosen.argmax(axis=1)))
                except ModelFailure as failure:
                    if not (isinstance(asking, QueryColumns) and failure.__cause__):
                        raise
                    answers.refusals.append(str(failure))
                    answers.predictions.append(answers.predictions[0])
        answers.warnings.extend(_brief(warning.message) for warning in caught)
        return answers

    def seeded(self, seeds: tuple[str, int]) -> Any:
        """An unfitted copy of the model."""
        model, rng = deepcopy(self.estimator), self.options.rng(f"seeds {seeds[0]}", seeds[1])
        set_seeds(model, lambda _: int(rng.integers(2**31)))
        return model

    def element(self, draw: Draw | None) -> Element:
        if draw is None:
            return Element()
        if draw.real_order:
            return RowOrder(draw.real_order[1])
        rng = self.options.rng(draw.symmetry, draw.number)
        if own := self.options.own.get(draw.symmetry):
            return self.view.own_element(own, rng)
        return self.view.element(draw.symmetry, rng)

    def handed_over(self, table: Any) -> Any:
        schema = self.view.polars_schema
        return table.copy() if schema is None else as_polars(table, schema)

    def target(self, context: Any, labels: Codes) -> Any:
        target = as_given(labels, self.view.classes)
        if self.view.series_name is None:
            return target
        series = pd.Series(target, getattr(context, "index", None), name=self.view.series_name[0])
        if self.view.polars_schema is None:
            return series
        return as_polars(series.to_frame(str(series.name)), {}).to_series()

    def _ask(self, model: Any, queries: Table) -> Table:
        """(2, queries, classes): the model's output, and what `predict` chooses as 0 or 1."""
        with _blaming_the_model():
            answer = getattr(model, self.output.method)(self.handed_over(queries))
        if self.output == LABELS:
            return np.stack([self._one_hot(answer, len(queries))] * 2)
        values = self._checked(answer, len(queries))
        if self.output.is_regression:
            return np.stack([values] * 2)
        # Without classes_ that name our labels, the columns are taken to be in sorted order.
        classes, named = self.view.classes.tolist(), list(getattr(model, "classes_", ()))
        if named != classes and set(named) == set(classes):
            values = values[:, [named.index(label) for label in classes]]
        return np.stack([values, self._chosen(model, queries, values)])

    def _chosen(self, model: Any, queries: Table, values: Table) -> Table:
        if isinstance(model, Classifier):  # its `predict` would only compute `values` again
            return np.asarray(np.eye(values.shape[1])[values.argmax(axis=1)])
        with suppress(Exception):  # the verdict does not need a `predict` that works
            return self._one_hot(model.predict(self.handed_over(queries)), len(queries))
        return values

    def _checked(self, answer: Any, rows: int) -> Table:
        method, expected = self.output.method, (rows, len(self.view.classes) or 1)
        with _blaming_the_model():
            values = np.array(answer, dtype=np.float64)
        if values.shape == (rows,) and self.output != PROBABILITIES:
            values = np.c_[-values, values] if self.output == SCORES else values[:, None]
        if values.shape != expected:
            raise ModelFailure(f"{method} returned the shape {np.shape(answer)}, not {expected}.")
        if not np.isfinite(values).all():
            raise ModelFailure(f"{method} returned NaN or infinity.")
        if self.output == PROBABILITIES and (values.min() < -SLACK or values.max() > 1 + SLACK):
            raise ModelFailure("predict_proba returned values outside [0, 1].")
        return values

    def _one_hot(self, labels: Any, rows: int) -> Table:
        classes = self.view.classes
        codes = pd.Index(classes, dtype=object).get_indexer(np.ravel(labels).astype(object))
        if len(codes) != rows or (codes < 0).any():
            raise ModelFailure(
                "predict did not return one of y's labels for each row. For a regressor, give "
                'task="regression".'
            )
        return np.asarray(codes[:, None] == np.arange(len(classes)), dtype=np.float64)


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
