"""The scikit-learn contract, kept in one place for every model."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from tabsym.data.columns import frame_of
from tabsym.data.encoding import Encoder
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.symmetries import Codes, Table

FLOATS = (np.float64, np.float32)


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """Checks and encodes the input, so that subclasses see floats and class codes."""

    # False leaves NaN and infinity to the model underneath.
    finite_only: ClassVar[bool] = True
    binary_only: ClassVar[bool] = False
    # True asks the audit for the table as it came, as a user's model gets it.
    takes_raw_tables: ClassVar[bool] = False
    encoder_class: ClassVar[type[Encoder]] = Encoder
    # Whether to encode and standardise the table. None does so only where it must.
    encode: bool | None = None
    # A model that was pickled without these has neither.
    _encoder: Encoder | None = None
    _means: Table | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        context, labels = self._training_table(X, y)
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
        return self._finite(self._predict_proba(self._checked(X)))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        codes = self.predict_proba(X).argmax(axis=1)
        predicted: NDArray[Any] = self.classes_[codes]
        return predicted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.encode is not False or not self._needs_finite
        tags.input_tags.string = self.encode is not False
        tags.classifier_tags.multi_class = not self.binary_only
        return tags

    def _checked(self, X: ArrayLike) -> Table:
        check_is_fitted(self)
        if self._encoder:
            frame = frame_of(X)
            validate_data(self, X, reset=False, skip_check_array=True)
            return self._encoder(frame)
        is_strict = self._needs_finite and self._means is None
        queries: Table = validate_data(
            self, X, reset=False, dtype=FLOATS, ensure_all_finite=is_strict
        )
        if self._means is None or np.isfinite(queries).all():
            return queries
        return np.where(np.isfinite(queries), queries, self._means.astype(queries.dtype))

    @property
    def _needs_finite(self) -> bool:
        return self.finite_only

    def _training_table(self, X: ArrayLike, y: ArrayLike) -> tuple[Table, NDArray[Any]]:
        self._encoder = self._means = None
        if not self._must_encode(X):
            try:
                context, labels = validate_data(
                    self, X, y, dtype=FLOATS, ensure_all_finite=self._needs_finite
                )
            except (ValueError, TypeError):  # any fault but the cells' comes up again below
                if self.encode is False:
                    raise
            else:
                if self._needs_finite and self.encode is None:
                    self._means = context.mean(axis=0, dtype=np.float64)
                return context, labels
        frame = frame_of(X)
        validate_data(self, X, y, skip_check_array=True)
        self._encoder = self.encoder_class(frame)
        context, labels = check_X_y(
            self._encoder(frame), y, ensure_all_finite=self._needs_finite, estimator=self
        )
        return context, labels

    def _must_encode(self, X: ArrayLike) -> bool:
        return bool(self.encode)

    def _finite(self, probabilities: Table) -> Table:
        if not np.isfinite(probabilities).all():
            raise TabsymError(
                f"{type(self).__name__} computed NaN for this table. A cell is probably far larger "
                "than the rest: correct it, or standardise the columns, as `encode=True` does."
            )
        return probabilities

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

    @property
    def _needs_finite(self) -> bool:
        return isinstance(self.model, Classifier) and self.model._needs_finite

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self.model, BaseEstimator) and is_classifier(self.model):
            inner = get_tags(self.model)
            tags.input_tags.allow_nan &= inner.input_tags.allow_nan
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
        return tags


class Encoding(Wrapper):
    """`model` on a table that is always encoded and standardised, or never."""

    def __init__(self, model: Any, *, encode: bool) -> None:
        self.model = model
        self.encode = encode

    def _fit(self, context: Table, labels: Codes) -> None:
        self.model_ = clone(self.model).fit(context, labels)

    def _predict_proba(self, queries: Table) -> Table:
        return np.asarray(self.model_.predict_proba(queries))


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
            yield self._finite(total / count)

    @abstractmethod
    def _member_predictions(self, queries: Table) -> Iterator[Table]: ...


def gets_numbers(model: Any) -> bool:
    """Whether the audit codes and standardises the table for this model."""
    return isinstance(model, Classifier) and not model.takes_raw_tables


def check_members(members: object) -> None:
    if not isinstance(members, int | np.integer) or members < 1:
        raise TabsymError(f"members must be a whole number of at least 1, got {members!r}.")
