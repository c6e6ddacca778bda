"""The estimator that fits a model to the canonical form of its table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from tabsym.auditing.fits import private_copy
from tabsym.auditing.handover import FitArguments, as_polars, is_polars
from tabsym.auditing.instructions import instruction, instructions
from tabsym.auditing.outputs import is_regression_model
from tabsym.data.columns import frame_of
from tabsym.errors import TabsymError, require_known
from tabsym.evaluation.seeds import parts_of
from tabsym.repair.form import Form

REPAIRABLE = ("row_order", "column_order", "label_order", "category_names")
# Row-wise arguments of `fit` that are in terms of the second class.
MARGINS = ("base_margin", "init_score", "baseline")


def _model_has(method: str) -> Callable[[Any], bool]:
    return lambda canonical: hasattr(getattr(canonical, "model_", canonical.model), method)


class Canonical(MetaEstimatorMixin, BaseEstimator):
    """`model`, fitted once to a form of the table that its content alone decides.

    With the model's seed held, predictions then do not depend on the order of the rows, the order
    of the columns, the names of the classes or the names of the categories' levels, as far as
    `symmetries` lists these. That makes them repeatable, not better.
    """

    def __init__(self, model: Any, symmetries: Sequence[str] | str = REPAIRABLE) -> None:
        self.model = model
        self.symmetries = symmetries

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Arguments with an entry for each row, such as `sample_weight`, travel with their rows."""
        frame = frame_of(X)
        validate_data(self, X, y, skip_check_array=True)
        target = column_or_1d(y, warn=True)
        check_consistent_length(frame, target)
        arguments = FitArguments.of(fit_params, len(target))
        is_regression = is_regression_model(self.model, target)
        symmetries = self._chosen(is_regression)
        _refuse_references(self.model, arguments, symmetries)

        marks = [arguments.row_wise[name] for name in sorted(arguments.row_wise)]
        if is_regression:
            labels = np.zeros(len(target), np.int64)
            self.form_ = Form(frame, labels, [None], [target, *marks], symmetries)
        else:
            check_classification_targets(target)
            self.classes_, labels = np.unique(target, return_inverse=True)
            self.form_ = Form(frame, labels, self.classes_.tolist(), marks, symmetries)
        self.renames_classes_ = "label_order" in symmetries
        if self.renames_classes_:
            target = np.argsort(self.form_.classes)[labels]
        self.gets_frame_, self.gets_polars_ = hasattr(X, "columns"), is_polars(X)
        self.names_ = frame.columns

        rows, model = self.form_.rows, private_copy(self.model)
        model.fit(self._given(frame.iloc[rows]), target[rows], **arguments.of_rows(rows))
        self.model_ = model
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
        """Accuracy, or R² for a regressor."""
        metric = accuracy_score if hasattr(self, "classes_") else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if isinstance(self.model, BaseEstimator):
            inner = get_tags(self.model)
            tags.estimator_type, tags.input_tags = inner.estimator_type, inner.input_tags
            tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
            tags.input_tags.sparse = False
            tags.input_tags.string |= "category_names" in self.symmetries
            if tags.classifier_tags:
                tags.classifier_tags.multi_label = False
        return tags

    def _chosen(self, is_regression: bool) -> set[str]:
        chosen = [self.symmetries] if isinstance(self.symmetries, str) else self.symmetries
        require_known("symmetry that Canonical repairs", REPAIRABLE, *chosen)
        return set(chosen) - {"label_order"} if is_regression else set(chosen)

    def _ask(self, method: str, X: Any) -> Any:
        check_is_fitted(self, "model_")
        frame = frame_of(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return getattr(self.model_, method)(self._given(frame.set_axis(self.names_, axis=1)))

    def _given(self, frame: pd.DataFrame) -> Any:
        """In the canonical form, and of the type that `fit` got."""
        frame = self.form_.features(frame)
        if self.gets_polars_:
            return as_polars(frame, {})
        return frame if self.gets_frame_ else np.ascontiguousarray(frame.to_numpy())

    def _by_class(self, values: Any) -> Any:
        return np.asarray(values)[:, np.argsort(self.form_.classes)]


def _refuse_references(model: Any, arguments: FitArguments, symmetries: set[str]) -> None:
    """Of a setting that would come to mean another row, column, class or level."""
    if any(isinstance(part, FrozenEstimator) for part in parts_of(model)):
        raise TabsymError("Canonical cannot change what a frozen model was fitted to. Unfreeze it.")
    given: Mapping[str, Any] = {**arguments.others, **arguments.row_wise}
    for symmetry in sorted(symmetries):
        reasons = [*instructions(model, symmetry)]
        for key, value in given.items():
            if what := _fit_instruction(symmetry, key.rpartition("__")[2], value):
                reasons.append(f"The argument `{key}` of fit {what}")
        if reasons:
            raise TabsymError(
                f"{reasons[0]}, and Canonical would change what that refers to. Change it, or "
                f"leave {symmetry!r} out of `symmetries`."
            )


def _fit_instruction(symmetry: str, name: str, value: Any) -> str | None:
    if symmetry == "label_order" and name in MARGINS:
        return "names a class"
    if symmetry != "row_order" and name in ("eval_set", "eval_X", "eval_y", "X_val", "y_val"):
        return "holds a table of its own"
    return instruction(symmetry, name, value)
