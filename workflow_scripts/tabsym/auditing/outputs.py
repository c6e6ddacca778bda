"""The kinds of prediction that a model is asked for, and how they are scored."""

from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from tabsym.errors import TabsymError, require_known
from tabsym.evaluation.metrics import auroc
from tabsym.repair.canonical import is_regression_model
from tabsym.symmetries import Table, Task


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


def first_choice(estimator: Any, y: Any, task: Task | None) -> Output:
    """Without a `task`, the estimator decides. If it does not say what it is, y does."""
    if task is not None:
        require_known("task", get_args(Task), task)
    is_regression = task == "regression" if task else is_regression_model(estimator, y)
    return VALUES if is_regression else PROBABILITIES


def offered_by(model: Any, wanted: Output) -> Output:
    outputs = [VALUES] if wanted.is_regression else [PROBABILITIES, SCORES, LABELS]
    for output in outputs:
        if hasattr(model, "fit") and hasattr(model, output.method):
            return output
    raise TabsymError(
        f"This {type(model).__name__} cannot be audited. Give a model with fit and "
        f"{' or '.join(output.method for output in outputs)}."
    )
