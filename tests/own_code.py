"""Models as a user would write them. A file `hold-NAME` in the run's folder stops one at a gate."""

import sys
import time
from pathlib import Path

from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder


def gate(name):
    if Path(f"hold-{name}").exists():
        Path(f"waiting-{name}").touch()
    while Path(f"hold-{name}").exists():
        time.sleep(0.02)


class Gated:
    """No scikit-learn estimator, only its two methods."""

    def __init__(self, fails_on_columns=None):
        self.fails_on_columns = fails_on_columns

    def fit(self, X, y):
        gate("evaluation")
        Path("interpreter").write_text(sys.executable)
        if X.shape[1] == self.fails_on_columns and not Path("mended").exists():
            raise RuntimeError("these columns displease me")
        self.model = LogisticRegression().fit(X, y)

    def predict_proba(self, X):
        return self.model.predict_proba(X)


def by_name(C):
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["colour"]), (SimpleImputer(), ["size", "weight"])
    )
    return make_pipeline(columns, LogisticRegression(C=C))


def GatedMean(width):
    """A backbone that adds the context's mean to every token."""
    from torch import nn

    class Mean(nn.Linear):
        steps = 0

        def forward(self, tokens, context_rows):
            self.steps += self.training
            if self.training and self.steps == 4:
                gate("pretraining")
            return super().forward(tokens[:, :context_rows].mean(1, keepdim=True)).expand_as(tokens)

    return Mean(width, width)


def Forgetful(width):
    """A backbone with dropout."""
    from torch import nn

    class Dropped(nn.Linear):
        def forward(self, tokens, context_rows):
            return nn.functional.dropout(super().forward(tokens), training=self.training)

    return Dropped(width, width)
