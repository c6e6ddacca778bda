"""What a model is asked for, and how its answers are scored."""

from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor

from tabsym.data.columns import as_numbers, kind_of
from tabsym.data.examples import FEW_CLASSES, as_series
from tabsym.errors import TabsymError, require_known
from tabsym.evaluation.metrics import auroc
from tabsym.symmetries import Table

Task = Literal["classification", "regression"]


class Output(NamedTuple):
    method: str
    unit: str  # of a change
    metric: str = "auroc"

    @property
    def is_regression(self) -> bool:
        return self.metric == "r2"

    @property
    def metric_name(self) -> str:
        return "R²" if self.is_regression else "AUROC"

    def score(self, truth: NDArray[Any], predictions: Table) -> float:
        if not self.is_regression:
            return auroc(truth, predictions)
        spread = np.var(truth)
        return float(1 - np.mean((truth - predictions[:, 0]) ** 2) / spread) if spread else np.nan


PROBABILITIES = Output("predict_proba", "a probability")
SCORES = Output("decision_function", "decision_function, in its standard deviations")
LABELS = Output("predict", "the predicted class, as 0 or 1")
VALUES = Output("predict", "a prediction, in standard deviations of the target", "r2")


def output_of(estimator: Any, y: Any, task: Task | None) -> Output:
    """Without a `task`, the estimator decides. If it does not say what it is, y does."""
    if task is not None:
        require_known("task", get_args(Task), task)
    is_regression = task == "regression" if task else is_regression_model(estimator, y)
    outputs = [VALUES] if is_regression else [PROBABILITIES, SCORES, LABELS]
    for output in outputs:
        if hasattr(estimator, "fit") and hasattr(estimator, output.method):
            return output
    raise TabsymError(
        f"This {type(estimator).__name__} cannot be audited. Give a model with fit and "
        f"{' or '.join(output.method for output in outputs)}."
    )


def is_regression_model(estimator: Any, y: Any) -> bool:
    if hasattr(estimator, "__sklearn_tags__"):
        try:
            if is_classifier(estimator) or is_regressor(estimator):
                return bool(is_regressor(estimator))
        except AttributeError:  # a pipeline that ends in a plain object has no tags
            pass
    if declared := getattr(estimator, "_estimator_type", None):
        return bool(declared == "regressor")
    if hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function"):
        return False
    if kind_of(target := as_series(y).dropna()) != "number":
        return False
    values = np.unique(as_numbers(target))
    return len(values) > FEW_CLASSES or bool((values != values.round()).any())
