"""One fit of a user's model: on copies, seeded, and with its answers checked."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from inspect import getattr_static, isfunction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tabsym.auditing.options import Options
from tabsym.auditing.outputs import LABELS, PROBABILITIES, SCORES, Output, offered_by
from tabsym.auditing.symmetries import QueryColumns
from tabsym.auditing.views import IDENTITY, View
from tabsym.data.encoding import Encoder
from tabsym.data.on_columns import OnColumns
from tabsym.errors import TabsymError
from tabsym.evaluation.seeds import set_seeds
from tabsym.models.base import Classifier
from tabsym.models.handover import Change, as_polars
from tabsym.symmetries import Codes, Element, RowOrder, Symmetry, Table

MESSAGE_LENGTH = 300
# How far outside [0, 1] rounding may take a probability.
SLACK = 1e-3
HELD = ("held", 0)


class ModelFailure(Exception):
    """The model raised, or did not return what was asked for."""


class Draw(NamedTuple):
    symmetry: Symmetry
    number: int
    # The columns that it acts on, or None for the whole table.
    columns: Codes | None = None
    # For an order of the rows that is not drawn: its name, and the order.
    real_order: tuple[str, Codes] | None = None

    def __str__(self) -> str:
        return f"the rows {self.real_order[0]}" if self.real_order else f"draw {self.number + 1}"


class Fit(NamedTuple):
    # None leaves the table as it is.
    draw: Draw | None = None
    # The stream of the model's seeds, and the number within it.
    seeds: tuple[str, int] = HELD


class Predictions(NamedTuple):
    """The answers for the queries, mapped back. In a stack, both have a first axis of draws."""

    values: Table  # (queries, classes), or (queries, 1) in regression
    predicted: Codes  # (queries,) the classes that `predict` returned


class Answers(NamedTuple):
    predictions: list[Predictions]
    warnings: list[str]
    # What the model raised when it was asked with its columns in another order.
    refusals: list[str]
    seconds: float


@dataclass(frozen=True)
class Fitter:
    """All that a fit needs, so that it can run in another process."""

    estimator: Any
    view: View
    output: Output
    options: Options
    # What stands in front of the model: nothing, "LabelEncoder", or "Encoder" for the table too.
    front: str = ""

    def __call__(self, fit: Fit, askings: tuple[Draw | None, ...] = ()) -> Answers:
        """The fit's predictions, then the same fit's under each of `askings`."""
        view, predictions, refusals, started = self.view, [], [], time.process_time()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")
            with _naming(fit.draw):
                element = self.element(fit.draw)
                context, rows = self.changed(element)
                model, give = self.fitted(context, rows, element, fit.seeds)
            for number, draw in enumerate((fit.draw, *askings)):
                with _naming(draw):
                    asking = self.element(draw) if number else element
                    try:
                        ask = partial(self._ask, model, give)
                        values, chosen = asking.predict(ask, view.queries.copy())
                        predictions.append(Predictions(values, chosen.argmax(axis=1)))
                    except ModelFailure as failure:
                        if not (isinstance(asking, QueryColumns) and failure.__cause__):
                            raise
                        refusals.append(str(failure))
                        predictions.append(predictions[0])
        warned = [_brief(warning.message) for warning in caught]
        return Answers(predictions, warned, refusals, time.process_time() - started)

    def with_an_output(self) -> "Fitter":
        """Return a copy that asks for the best output that the model offers."""
        model, method = self.estimator, getattr_static(self.estimator, self.output.method, None)
        # A stack or a search gains or loses methods when it is fitted.
        if hasattr(model, "fit") and not isfunction(method):
            with warnings.catch_warnings(action="ignore"):
                model = self.fitted(*self.changed(IDENTITY))[0]
        return replace(self, output=offered_by(model, self.output))

    def element(self, draw: Draw | None) -> Element:
        """Draw again on the identity, which is frequent in a small group and shows nothing."""
        if draw is None:
            return IDENTITY
        if draw.real_order:
            (ordering := RowOrder()).order = draw.real_order[1]
            return ordering
        view, rng = self.view, self.options.rng(draw.symmetry.name, draw.number)
        X, y = view.context, view.target
        if draw.columns is not None:
            X = (cells := OnColumns(draw.symmetry, draw.columns).cells)(X)
            if draw.symmetry.acts_on == "numbers":
                X, y = np.vstack([X, cells(view.queries)]), np.concatenate([y, view.query_target])
        while (drawn := draw.symmetry.drawn(X.copy(), y.copy(), rng)).is_identity():
            pass
        return drawn if draw.columns is None else OnColumns(drawn, draw.columns)

    def changed(self, element: Element) -> tuple[Any, Codes]:
        """The context under `element`, and the row of the view that each of its rows is."""
        rows = element.in_order(np.arange(len(self.view.target)))
        if len(context := element.features(element.in_order(self.view.context).copy())) != len(
            rows
        ):
            raise ValueError(f"`features` turned {len(rows)} rows into {len(context)}")
        return context, rows

    def fitted(
        self, context: Any, rows: Codes, element: Element = IDENTITY, seeds: tuple[str, int] = HELD
    ) -> tuple[Any, Change]:
        """Return the fitted model, and the function that prepares a table for it."""
        view, target = self.view, self.target(context, rows, element)
        with _blaming_the_model():
            give = _encoding(pd.DataFrame(context)) if self.front == "Encoder" else self.handed_over
            arguments = view.arguments.given(
                view.positions[rows],
                lambda X: give(element.features(view.prepared.features(X))),
                lambda y: view.codes(element.target(y)) if self.front else element.target(y),
            )
            model = self.seeded(seeds)
            model.fit(give(context), target, **arguments)
        return model, give

    def seeded(self, seeds: tuple[str, int] = HELD) -> Any:
        """An unfitted copy of the model."""
        model, rng = deepcopy(self.estimator), self.options.rng(f"seeds {seeds[0]}", seeds[1])
        set_seeds(model, lambda _: int(rng.integers(2**31)))
        return model

    def handed_over(self, table: Any) -> Any:
        schema = self.view.polars_schema
        return table.copy() if schema is None else as_polars(table, schema)

    def target(self, context: Any, rows: Codes, element: Element) -> Any:
        view = self.view
        codes = view.codes(np.asarray(element.target(view.target[rows])))
        if len(view.classes) and (codes < 0).any():
            raise ValueError("`target` returned a label that y does not have")
        target = codes if self.front or not len(view.classes) else view.classes[codes]
        if view.series_name is None or self.front:
            return target
        series = pd.Series(target, getattr(context, "index", None), name=view.series_name[0])
        if view.polars_schema is None:
            return series
        return as_polars(series.to_frame(str(series.name)), {}).to_series()

    def _ask(self, model: Any, give: Change, queries: Table) -> Table:
        """(2, queries, classes): the model's output, and what `predict` chooses as 0 or 1."""
        classes = list(range(len(self.view.classes))) if self.front else self.view.classes.tolist()
        with _blaming_the_model():
            answer = getattr(model, self.output.method)(give(queries))
        if self.output == LABELS:
            return np.stack([_one_hot(answer, classes, len(queries))] * 2)
        chosen = values = self._checked(answer, len(queries))
        if not self.output.is_regression:
            # Without classes_ that name our labels, the columns are taken to be in sorted order.
            named = list(getattr(model, "classes_", ()))
            if named != classes and set(named) == set(classes):
                chosen = values = values[:, [named.index(label) for label in classes]]
            if isinstance(model, Classifier):  # its `predict` would only compute `values` again
                return np.stack([values, np.eye(len(classes))[values.argmax(axis=1)]])
            with suppress(Exception):  # the verdict does not need a `predict` that works
                chosen = _one_hot(model.predict(give(queries)), classes, len(queries))
        return np.stack([values, chosen])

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


def _encoding(context: pd.DataFrame) -> Change:
    (encoder := Encoder()).fit(context)
    names = context.columns if context.columns.is_unique else slice(None)
    return lambda table: encoder(pd.DataFrame(table).loc[:, names])


def _one_hot(labels: Any, classes: list[Any], rows: int) -> Table:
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


@contextmanager
def _naming(draw: Draw | None) -> Iterator[None]:
    """Says under which draw the model failed. Any other error is the symmetry's own."""
    try:
        yield
    except Exception as error:
        if draw is None:
            raise
        if isinstance(error, ModelFailure):
            raise ModelFailure(f"The model failed under {draw}. {error}") from error
        raise TabsymError(f"The symmetry {draw.symmetry.name} failed: {_brief(error)}") from error


def _brief(problem: object) -> str:
    text = " ".join(f"{type(problem).__name__}: {problem}".split())
    text = text.encode(errors="backslashreplace").decode()  # no file takes a lone surrogate
    return f"{text[:MESSAGE_LENGTH]}..." if len(text) > MESSAGE_LENGTH else f"{text.rstrip('.:')}."
