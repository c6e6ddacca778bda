"""Averaging a model over stratified sub-contexts, as in the rotation paper's appendix E."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.base import clone

from tabsym.models.base import Average, check_count, with_parameters
from tabsym.symmetries import Codes, Table


@with_parameters
class SubcontextAverage(Average):
    """The mean prediction of `model` over `members` samples of the training rows.

    A sample's size is drawn from `sizes` with the given `weights`. A model that has
    `predict_proba_of_subsets` is fitted once and answers for all samples in one batched call.
    """

    members: int
    sizes: Sequence[int]
    weights: Sequence[float]

    def _fit(self, context: Table, labels: Codes) -> None:
        check_count("members", self.members)
        rng = np.random.default_rng(self.random_state)
        probabilities = np.divide(self.weights, sum(self.weights))
        rows_by_class = [np.flatnonzero(labels == code) for code in range(len(self.classes_))]
        # Beyond half of a small table, every sample would be much the same rows.
        largest = len(labels) // 2
        self.subsets_ = [
            _stratified(rows_by_class, min(rng.choice(self.sizes, p=probabilities), largest), rng)
            for _ in range(self.members)
        ]
        fitted_to = [np.arange(len(labels))] if self._is_batched else self.subsets_
        self.models_ = [clone(self.model, safe=False) for _ in fitted_to]
        for model, rows in zip(self.models_, fitted_to, strict=True):
            model.fit(context[rows], labels[rows])

    def _member_predictions(self, queries: Table) -> Iterator[Table]:
        if self._is_batched:
            yield from self.models_[0].predict_proba_of_subsets(queries, self.subsets_)
        else:
            yield from (model.predict_proba(queries) for model in self.models_)

    @property
    def _is_batched(self) -> bool:
        return hasattr(self.model, "predict_proba_of_subsets")


def _stratified(rows_by_class: list[Codes], size: int, rng: np.random.Generator) -> Codes:
    """Shuffled rows in which each class has its share to within one row, and at least one."""
    available = np.array([len(rows) for rows in rows_by_class])
    shares = size * available / available.sum()
    counts = np.maximum(np.floor(shares).astype(int), 1)
    counts[np.argsort(counts - shares, kind="stable")[: max(size - counts.sum(), 0)]] += 1
    chosen = [
        rng.choice(rows, count, replace=False)
        for rows, count in zip(rows_by_class, counts, strict=True)
    ]
    return rng.permutation(np.concatenate(chosen))


def stratified_sample(
    labels: Codes, size: int, seed: int | None, least_share: float = 0.0
) -> Codes:
    """At most `size` row numbers, in order. Every class gets a row before any gets a second.

    A class that is rarer than `least_share` is drawn as if it had that share.
    """
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    share_before = np.empty(len(labels))
    for label in np.unique(labels):
        is_of_class = labels[shuffled] == label
        last = is_of_class.mean() / max(is_of_class.mean(), least_share)
        share_before[is_of_class] = np.linspace(0, last, is_of_class.sum(), endpoint=False)
    return np.sort(shuffled[np.argsort(share_before, kind="stable")[:size]])
