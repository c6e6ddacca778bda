"""The scikit-learn contract, kept in one place for every model."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.symmetries import Codes, Table

FLOATS = (np.float64, np.float32)


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """Checks the input and encodes the labels, so that subclasses see floats and class codes."""

    # True refuses NaN and infinity. False leaves them to the model underneath.
    finite_only: ClassVar[bool] = True
    binary_only: ClassVar[bool] = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        context, labels = validate_data(
            self, X, y, dtype=FLOATS, ensure_all_finite=self.finite_only
        )
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise TabsymError(
                f"y has only one class, {self.classes_[0]!r}. Give rows of two classes or more."
            )
        if self.binary_only and len(self.classes_) > 2:
            raise BeyondLimitsError(
                f"The table has {len(self.classes_)} classes, and {type(self).__name__} takes at "
                "most 2 classes. Only binary classification is supported. Use another model."
            )
        self._fit(context, codes)
        return self

    def predict_proba(self, X: ArrayLike) -> Table:
        return self._predict_proba(self._checked(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        codes = self.predict_proba(X).argmax(axis=1)
        predicted: NDArray[Any] = self.classes_[codes]
        return predicted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = not self.finite_only
        tags.classifier_tags.multi_class = not self.binary_only
        return tags

    def _checked(self, X: ArrayLike) -> Table:
        check_is_fitted(self)
        queries: Table = validate_data(
            self, X, reset=False, dtype=FLOATS, ensure_all_finite=self.finite_only
        )
        return queries

    def _check_limits(self, **counts_and_limits: tuple[int, int]) -> None:
        for what, (count, limit) in counts_and_limits.items():
            if count > limit:
                raise BeyondLimitsError(
                    f"The table has {count:,} {what}, and {type(self).__name__} takes at most "
                    f"{limit:,} {what}. Use fewer {what} or another model."
                )

    @abstractmethod
    def _fit(self, context: Table, labels: Codes) -> None: ...

    @abstractmethod
    def _predict_proba(self, queries: Table) -> Table: ...


class Wrapper(Classifier):
    """Takes what its `model` takes."""

    finite_only = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self.model, BaseEstimator) and is_classifier(self.model):
            inner = get_tags(self.model)
            tags.input_tags.allow_nan = inner.input_tags.allow_nan
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
        return tags


class Average(Wrapper):
    """A wrapper whose prediction is the mean of its members' predictions."""

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Table]:
        """The mean of the first 1, 2, ... members, at no more cost than the last of them."""
        return self._running_means(self._checked(X))

    def _predict_proba(self, queries: Table) -> Table:
        return deque(self._running_means(queries), maxlen=1).pop()

    def _running_means(self, queries: Table) -> Iterator[Table]:
        total = np.zeros((len(queries), len(self.classes_)))
        for count, probabilities in enumerate(self._member_predictions(queries), start=1):
            total += probabilities
            yield total / count

    @abstractmethod
    def _member_predictions(self, queries: Table) -> Iterator[Table]: ...


def check_members(members: object) -> None:
    if not isinstance(members, int | np.integer) or members < 1:
        raise TabsymError(f"members must be a whole number of at least 1, got {members!r}.")
