"""Small models whose symmetries are known, for the tests of the audit."""

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin


class Centroids(ClassifierMixin, BaseEstimator):
    """Invariant under all six, and quick."""

    def fit(self, X, y):
        X, y = np.asarray(X, dtype=float), np.asarray(y)
        self.classes_ = np.unique(y)
        self.centres_ = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        return self

    def predict_proba(self, X):
        gaps = np.asarray(X, dtype=float)[:, None] - self.centres_
        return softmax(-np.square(gaps).sum(axis=2) / 2, axis=1)


class Bootstrapped(Centroids):
    """Invariant in distribution: a seed picks rows by position, and jitters along the columns."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        rng = np.random.default_rng(self.random_state)
        rows = rng.integers(len(y), size=len(y))
        super().fit(np.asarray(X)[rows], np.asarray(y)[rows])
        self.centres_ += 0.2 * rng.normal(size=self.centres_.shape)
        return self


def verdicts(result):
    return dict(zip(result.summary.symmetry, result.summary.verdict, strict=True))
