"""Many categories in few columns, for a model whose time grows quickly with the table's width."""

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder

from tabsym.data.levels import MOST_INDICATORS, LevelColumns
from tabsym.symmetries import Codes, Table

COLUMN_BUDGET = 256
RIDGE = 20.0
SIGNIFICANCE = 0.01


def over_budget(categories: dict[int, Table], classes: int) -> list[int]:
    """Return the categories that get no indicators. Those with the fewest levels keep theirs."""
    levels = np.array([(pd.Series(c).value_counts() > 1).sum() for c in categories.values()])
    if levels.clip(max=MOST_INDICATORS).sum() <= COLUMN_BUDGET:
        return []
    limits = np.arange(MOST_INDICATORS + 1)
    widths = np.where(levels <= limits[:, None], levels, classes).sum(axis=1)
    limit = limits[widths <= max(COLUMN_BUDGET, widths.min())].max()
    return [at for at, count in zip(categories, levels, strict=True) if count > limit]


class WideCategories:
    """Each class's ridge regression on all these categories, which sums up their weak effects.

    A category with a clear effect of its own also gets the classes' shares in its levels.
    """

    def __init__(self, positions: list[int]) -> None:
        self.positions = positions

    def fit(self, columns: list[Table], labels: Codes, folds: Codes) -> Table:
        """Learn from the training rows, and return their columns."""
        self.shares = {
            at: LevelColumns(at, columns[at], labels, most=0)
            for at in self.positions
            if chi2_contingency(pd.crosstab(columns[at], labels)).pvalue < SIGNIFICANCE
        }
        shares = [step.of_training(columns[at], labels, folds) for at, step in self.shares.items()]
        return np.hstack([self._fit_ridge(columns, labels, folds), *shares])

    def __call__(self, columns: list[Table]) -> Table:
        effects = self.ridge.predict(self.one_hot.transform(self._codes(columns)))
        shares = [step(columns[at]) for at, step in self.shares.items()]
        return np.hstack([self._scaled(effects), *shares])

    def _fit_ridge(self, columns: list[Table], labels: Codes, folds: Codes) -> Table:
        """Return each training row's effects, from the other folds."""
        self.one_hot = OneHotEncoder(handle_unknown="ignore")
        indicators = self.one_hot.fit_transform(self._codes(columns))
        classes = np.eye(labels.max() + 1)[labels]
        classes -= classes.mean(axis=0)
        self.ridge = Ridge(RIDGE, fit_intercept=False, solver="sparse_cg", tol=1e-14)
        effects = np.zeros_like(classes)
        for fold in np.unique(folds):
            is_held = folds == fold
            if not is_held.all():
                self.ridge.fit(indicators[~is_held], classes[~is_held])
                effects[is_held] = self.ridge.predict(indicators[is_held])
        self.ridge.fit(indicators, classes)
        # It sums up many columns, so it weighs as much as a quarter of them.
        self.spread = 2 * (effects.round(7).std() or 1.0) / len(self.positions) ** 0.5
        return self._scaled(effects)

    def _codes(self, columns: list[Table]) -> Table:
        return np.column_stack([columns[at] for at in self.positions])

    def _scaled(self, effects: Table) -> Table:
        """Round too, so that the order of a sum cannot break a tie."""
        return np.asarray(effects.round(7) / self.spread)
