"""XGBoost with settings chosen by cross-validation on the context."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold

from tabsym.models.base import Classifier, with_parameters
from tabsym.models.baselines import XGBoostClassifier
from tabsym.symmetries import Codes, Table

LEARNING_RATE, PATIENCE = 0.1, 20
# The first trial has the fixed settings of `xgboost`, so that tuning can keep them.
DEFAULTS = {"max_depth": 6}
CHOICES: dict[str, list[float]] = {
    "max_depth": [2, 3, 4, 6, 8, 11],
    "colsample_bynode": [0.2, 0.4, 0.7, 1.0],
    "subsample": [0.6, 0.8, 1.0],
    "min_child_weight": [0.2, 1, 4],
    "reg_lambda": [0.3, 1, 5, 20],
}


@with_parameters
class TunedXGBoostClassifier(Classifier):
    """A random search of `trials` settings, each stopped early on the log loss of `folds` folds.

    The best is fitted to the whole context, and is left in `best_params_`.
    """

    intake = XGBoostClassifier.intake._replace(distinct=True)

    trials: int
    folds: int
    max_trees: int
    random_state: int | None = 0
    encode: bool = True

    def _fit(self, context: Table, labels: Codes) -> None:
        from xgboost import XGBClassifier

        rng = np.random.default_rng(self.random_state)
        shared = {"learning_rate": LEARNING_RATE, "random_state": int(rng.integers(2**31))}
        # A class with too few rows for the folds stays out of the search, and not out of the fit.
        searched = np.bincount(labels)[labels] >= self.folds
        best: dict[str, Any] = DEFAULTS
        if len(np.unique(labels[searched])) > 1:
            results = self._search(context[searched], labels[searched], shared, rng)
            _, best = min(results, key=lambda result: result[0])
        self.best_params_ = best
        self.model_ = XGBClassifier(**shared, **best).fit(context, labels)

    def _search(
        self, context: Table, labels: Codes, shared: dict[str, Any], rng: np.random.Generator
    ) -> Iterator[tuple[float, dict[str, Any]]]:
        import xgboost

        known, labels = np.unique(labels, return_inverse=True)
        task: dict[str, Any] = {"objective": "binary:logistic"}
        if len(known) > 2:
            task = {"objective": "multi:softprob", "num_class": len(known)}
        splitter = StratifiedKFold(self.folds, shuffle=True, random_state=shared["random_state"])
        folds, table = list(splitter.split(context, labels)), xgboost.DMatrix(context, labels)
        for trial in range(self.trials):
            drawn = {name: values[rng.integers(len(values))] for name, values in CHOICES.items()}
            settings = drawn if trial else DEFAULTS
            curve = xgboost.cv(
                task | shared | settings,
                table,
                self.max_trees,
                folds=folds,
                early_stopping_rounds=PATIENCE,
                as_pandas=False,
            )
            losses = curve["test-mlogloss-mean" if len(known) > 2 else "test-logloss-mean"]
            yield losses[-1], settings | {"n_estimators": len(losses)}
