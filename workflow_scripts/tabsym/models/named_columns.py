"""A user's model in a study, which holds its tables as arrays."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from tabsym.symmetries import Codes, Table


class NamedColumns(BaseEstimator):
    """Gives `model` an array or, if it refuses that, a DataFrame with the columns' names."""

    def __init__(self, model: Any, names: Sequence[str]) -> None:
        self.model = model
        self.names = names

    def fit(self, X: Table, y: Codes) -> Self:
        self.model_, self.wants_names_ = clone(self.model, safe=False), False
        try:
            self.model_.fit(self._given(X), y)
        except Exception:
            self.model_, self.wants_names_ = clone(self.model, safe=False), True
            self.model_.fit(self._given(X), y)
        return self

    def predict_proba(self, X: Table) -> Any:
        return self.model_.predict_proba(self._given(X))

    def _given(self, X: Table) -> Any:
        X = np.copy(X)  # a model may overwrite its input, which other fits share
        return pd.DataFrame(X, columns=self.names) if self.wants_names_ else X
