"""The scikit-learn contract, kept in one place for every model."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils import check_array, check_consistent_length, column_or_1d, gen_batches, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tabsym.data.columns import frame_of
from tabsym.data.copies import is_copy
from tabsym.data.encoding import Encoder, Intake
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.models.calibration import RARE_SHARE, class_sample, odds_and_power
from tabsym.provenance import FORMAT_VERSION
from tabsym.symmetries import Codes, Table

FLOATS = (np.float64, np.float32)
# Queries are answered in groups of this many, which bounds the memory.
QUERIES_AT_ONCE = 10_000

Model = TypeVar("Model")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def with_parameters(cls: type[Model]) -> type[Model]:
    """Make the class's annotated attributes, and those it inherits, its scikit-learn parameters.

    A model that was pickled before it had a parameter gets the default.
    """
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """An encoder in front of a bare model, which sees floats and class codes.

    With `encode=False` the bare model gets the table's numbers as they are.
    """

    encode: bool
    intake: Intake = Intake()
    binary_only: bool = False
    _encoder: Encoder | None = None
    _odds: Table | None = None
    _power: float = 1.0
    # Probabilities of training rows that were each left out, and their labels, if a model has them.
    _left_out: tuple[Table, Codes] | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if not isinstance(self.encode, bool):
            raise TabsymError(f"encode must be True or False, got {self.encode!r}.")
        self._encoder, self._odds, self._power = None, None, 1.0
        if not self.encode:
            context, y = validate_data(
                self, X, y, dtype=FLOATS, ensure_all_finite=self.intake.filled
            )
            self._fit(context, self._class_codes(context, y))
            return self
        frame = frame_of(X)
        validate_data(self, X, y, skip_check_array=True)
        self._fit_encoded(frame, self._class_codes(frame, y))
        return self

    def predict_proba(self, X: ArrayLike) -> Table:
        return np.concatenate([self._finished(self._predict_proba(g)) for g in self._groups_of(X)])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        codes = self.predict_proba(X).argmax(axis=1)
        predicted: NDArray[Any] = self.classes_[codes]
        return predicted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.encode or not self.intake.filled
        tags.input_tags.string = self.encode
        tags.classifier_tags.multi_class = not self.binary_only
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from tabsym.models.migrations import classifier_state

        super().__setstate__(classifier_state(state))

    def _fit_encoded(self, frame: pd.DataFrame, labels: Codes) -> None:
        intake, counts, rows = self.intake, np.bincount(labels), np.arange(len(labels))
        if intake.distinct:
            rows = rows[~is_copy(frame, labels)]
        elif intake.balanced:
            rows = rows.repeat((counts.max() // counts)[labels])
        encoder, labels = Encoder(intake), labels[rows]
        context = encoder.fit(frame.iloc[rows], labels)
        if intake.shuffled:  # rounded, so that a change of units cannot break a tie
            order = canonical(context.round(9), labels, np.random.default_rng(0))
            context, labels = context[order], labels[order]
        self._fit(context, labels)
        self._encoder, fitted = encoder, np.bincount(labels)
        if intake.balanced or (intake.calibrated and fitted.min() < RARE_SHARE * len(labels)):
            self._calibrate(context, labels, counts)
        elif (fitted != counts).any():  # copies still count towards their class's share
            self._odds = counts / fitted

    def _calibrate(self, context: Table, labels: Codes, counts: Codes) -> None:
        if not (judged := self._left_out):
            rows = class_sample(context, labels)
            judged = self._finished(self._predict_proba(context[rows])), labels[rows]
        self._odds, self._power = odds_and_power(*judged, counts, left_out=bool(self._left_out))

    def _class_codes(self, table: Any, y: ArrayLike) -> Codes:
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_consistent_length(table, labels)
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
        return codes

    def _groups_of(self, X: ArrayLike) -> Iterator[Table]:
        """The queries as the bare model gets them."""
        check_is_fitted(self)
        if self._encoder:
            rows = frame_of(X)
            validate_data(self, X, reset=False, skip_check_array=True)
        else:
            is_strict = self.intake.filled
            rows = validate_data(self, X, reset=False, dtype=FLOATS, ensure_all_finite=is_strict)
        for group in gen_batches(len(rows), QUERIES_AT_ONCE):
            yield self._encoder(rows.iloc[group]) if self._encoder else rows[group]

    def _checked(self, X: ArrayLike) -> Table:
        return np.concatenate(list(self._groups_of(X)))

    def _finished(self, probabilities: Table) -> Table:
        if not np.isfinite(probabilities).all():
            raise TabsymError(
                f"{type(self).__name__} computed NaN for this table. A cell is probably far larger "
                "than the rest: correct it, or leave `encode` on."
            )
        if self._odds is None:
            return probabilities
        weighed = probabilities**self._power * self._odds
        return np.asarray(weighed / weighed.sum(axis=-1, keepdims=True))

    def _check_limits(self, **counts_and_limits: tuple[int, int]) -> None:
        for what, (count, limit) in counts_and_limits.items():
            if count > limit:
                raise BeyondLimitsError(
                    f"The table has {count:,} {what}, and {type(self).__name__} takes at most "
                    f"{limit:,} {what}. Use fewer {what} or another model."
                )

    @abstractmethod
    def _fit(self, context: Table, labels: Codes) -> None: ...

    def _predict_proba(self, queries: Table) -> Table:
        """By default, ask the estimator that `_fit` left in `model_`."""
        return np.asarray(self.model_.predict_proba(queries))


def canonical(context: Table, labels: Codes, rng: np.random.Generator) -> Codes:
    """Sorted by content, then shuffled by the key. Rows that tie are equal, so they can swap."""
    return np.lexsort([labels, *context.T])[rng.permutation(len(labels))]


@with_parameters
class Wrapper(Classifier):
    """Encodes as its `model` would. That model is then bare, or someone else's."""

    model: Any = field(kw_only=False)
    random_state: int | Sequence[int] | None = 0
    encode: bool = False

    @property
    def intake(self) -> Intake:  # type: ignore[override]
        return self.model.intake if isinstance(self.model, Classifier) else Intake(filled=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self.model, BaseEstimator) and is_classifier(self.model):
            tags.classifier_tags.multi_class = get_tags(self.model).classifier_tags.multi_class
        return tags


class Average(Wrapper):
    """A wrapper whose prediction is the mean of its members' predictions."""

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Table]:
        """The mean of the first 1, 2, ... members, at no more cost than the last of them."""
        return map(self._finished, self._running_means(self._checked(X)))

    def _predict_proba(self, queries: Table) -> Table:
        return deque(self._running_means(queries), maxlen=1).pop()

    def _running_means(self, queries: Table) -> Iterator[Table]:
        total = np.zeros((queries.shape[0], len(self.classes_)))
        for count, probabilities in enumerate(self._member_predictions(queries), start=1):
            total += probabilities
            yield total / count

    @abstractmethod
    def _member_predictions(self, queries: Table) -> Iterator[Table]: ...


def check_count(name: str, count: object) -> None:
    if not isinstance(count, int | np.integer) or count < 1:
        raise TabsymError(f"{name} must be a whole number of at least 1, got {count!r}.")


def __getattr__(name: str) -> type:
    """Pickles of format 1 name a class that now lives with their migration."""
    if name != "Encoding":
        raise AttributeError(name)
    from tabsym.models.migrations import Encoding

    return Encoding
