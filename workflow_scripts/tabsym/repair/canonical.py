"""The estimator that fits a model to the canonical form of its table."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from tabsym.data.columns import as_numbers, frame_of, kind_of
from tabsym.data.examples import FEW_CLASSES, as_series
from tabsym.errors import TabsymError, TabsymWarning, require_known
from tabsym.evaluation.seeds import set_seeds
from tabsym.models import transparent
from tabsym.models.handover import FitArguments, as_polars, polars_schema, private_copy
from tabsym.models.ignored_columns import ignored_columns, with_ignored
from tabsym.repair.form import Form
from tabsym.symmetries import Codes

REPAIRABLE = ("row_order", "column_order", "label_order", "category_names")
TIES_NAMED = 5


def _model_has(method: str) -> Callable[[Any], bool]:
    return lambda canonical: hasattr(getattr(canonical, "model_", canonical.model), method)


class Canonical(transparent.Transparent, MetaEstimatorMixin, BaseEstimator):
    """`model`, fitted to a form of the table that its content alone decides.

    With the model's seed held, predictions then do not depend on the order of the rows, the order
    of the columns, the names of the classes or the names of the categories' levels, as far as
    `symmetries` lists these. That makes them repeatable, not better.
    """

    _ignored: Sequence[int] = ()

    def __init__(self, model: Any, symmetries: Sequence[str] | str = REPAIRABLE) -> None:
        self.model = model
        self.symmetries = symmetries

    @transparent.weighted_if_the_model_is
    def fit(self, X: Any, y: Any, sample_weight: Any = None, **fit_params: Any) -> Self:
        """Weights travel with their rows, and evaluation sets change as the table does."""
        transparent.refuse_other_kinds(self.model, "Canonical", "classifier", "regressor")
        frame = _table(X)
        validate_data(self, X, y, skip_check_array=True)
        target = transparent.one_target(y, "Canonical")
        check_consistent_length(frame, target)
        arguments = FitArguments(fit_params, frame, len(target), sample_weight)
        is_regression = is_regression_model(self.model, target)
        symmetries = self._chosen(is_regression)
        for symmetry in sorted(symmetries):
            if reason := transparent.why_changed(self.model, arguments, frame, symmetry):
                raise TabsymError(
                    f"{reason}, and Canonical would change what that refers to. Change it, or "
                    f"leave {symmetry!r} out of `symmetries`."
                )

        self.renames_classes_, self.names_ = "label_order" in symmetries, frame.columns
        self.gets_frame_, self.gets_polars_ = hasattr(X, "columns"), polars_schema(X) is not None
        labels = pd.Series(target)
        if not is_regression:
            has_label = transparent.labelled_rows(self.model, frame, target, self._as_it_came)
            check_classification_targets(target[has_label])
            self.classes_, labels = np.unique(target[has_label]), labels.where(has_label)
        marks = [arguments.values[name] for name in sorted(arguments.row_wise)]

        def fitted(model: Any, table: pd.DataFrame, rows: Codes) -> Any:
            rows, model = self.form_.rows[rows], private_copy(model)
            more = arguments.given(rows, self._given, self._target)
            model.fit(self._as_it_came(table), self._target(target[rows]), **more)
            return model

        def canonical(ignored: Sequence[int]) -> pd.DataFrame:
            self.form_ = Form(frame, labels, marks, symmetries, ignored)
            return self.form_.features(frame.iloc[self.form_.rows])

        # The trial is made on a canonical table, so that no order or name decides it.
        table, seeded = canonical(()), private_copy(self.model)
        set_seeds(seeded, lambda _: 0)
        y = self._target(target[self.form_.rows])
        ignored = ignored_columns(partial(fitted, seeded), self._as_it_came, table, y)
        self._ignored = self.form_.columns[ignored].tolist()
        table = canonical(self._ignored) if ignored else table
        _warn_of_ties(self.form_.ties)
        self.model_ = fitted(self.model, table, np.arange(len(target)))
        return self

    def predict(self, X: Any) -> Any:
        predicted = self._ask("predict", X)
        if not self.renames_classes_:
            return predicted
        return self.classes_[self.form_.classes[np.ravel(predicted).astype(int)]]

    @available_if(_model_has("predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        return self._by_class(self._ask("predict_proba", X))

    @available_if(_model_has("decision_function"))
    def decision_function(self, X: Any) -> Any:
        scores = self._ask("decision_function", X)
        if np.ndim(scores) == 1:  # in favour of the model's second class
            return self._by_class(np.column_stack([-scores, scores]))[:, 1]
        return self._by_class(scores)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The model's own score, or else accuracy or R²."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        if _model_has("score")(self):
            return float(self._ask("score", X, self._target(np.ravel(y)), **weights))
        metric = accuracy_score if hasattr(self, "classes_") else r2_score
        return float(metric(y, self.predict(X), **weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.input_tags.string |= "category_names" in self.symmetries
        return tags

    def _chosen(self, is_regression: bool) -> set[str]:
        chosen = [self.symmetries] if isinstance(self.symmetries, str) else self.symmetries
        require_known("symmetry that Canonical repairs", REPAIRABLE, *chosen)
        return set(chosen) - {"label_order"} if is_regression else set(chosen)

    def _ask(self, method: str, X: Any, *more: Any, **options: Any) -> Any:
        check_is_fitted(self, "model_")
        frame = _table(X := with_ignored(X, self, self._ignored))
        validate_data(self, X, reset=False, skip_check_array=True)
        table = self._given(frame.set_axis(self.names_, axis=1))
        return getattr(self.model_, method)(table, *more, **options)

    def _given(self, frame: pd.DataFrame) -> Any:
        return self._as_it_came(self.form_.features(frame))

    def _as_it_came(self, frame: pd.DataFrame) -> Any:
        if self.gets_polars_:
            return as_polars(frame, {})
        return frame if self.gets_frame_ else np.ascontiguousarray(frame.to_numpy())

    def _target(self, y: Any) -> Any:
        if not self.renames_classes_:
            return y
        # A row without a label keeps its -1.
        return pd.Index(self.classes_[self.form_.classes]).get_indexer(y)

    def _by_class(self, values: Any) -> Any:
        return np.asarray(values)[:, np.argsort(self.form_.classes)]


def _table(X: Any) -> pd.DataFrame:
    try:
        return frame_of(X)
    except (TypeError, ValueError) as error:
        raise TabsymError(f"Canonical takes a dense table of rows and columns. {error}") from error


def is_regression_model(estimator: Any, y: Any) -> bool:
    if (tags := transparent.tags_of(estimator)) and tags.estimator_type:
        return bool(tags.estimator_type == "regressor")
    if declared := getattr(estimator, "_estimator_type", None):
        return bool(declared == "regressor")
    if hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function"):
        return False
    if kind_of(target := as_series(y).dropna()) != "number":
        return False
    values = np.unique(as_numbers(target))
    return len(values) > FEW_CLASSES or bool((values != values.round()).any())


def _warn_of_ties(named: Sequence[str]) -> None:
    if named:
        more = f", and {len(named) - TIES_NAMED} more groups" if len(named) > TIES_NAMED else ""
        warnings.warn(
            f"The training rows do not tell apart {'; '.join(named[:TIES_NAMED])}{more}. "
            "Predictions may still depend on their order or names. Add rows that differ in them, "
            "or drop a column of identifiers.",
            TabsymWarning,
            stacklevel=3,
        )
