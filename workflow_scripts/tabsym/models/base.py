"""The scikit-learn contract, kept in one place for every model."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils import check_array, check_consistent_length, column_or_1d, gen_batches, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tabsym.data.columns import frame_of
from tabsym.data.encoding import Encoder, Intake
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.provenance import FORMAT_VERSION
from tabsym.symmetries import Codes, Table

FLOATS = (np.float64, np.float32)
# Queries are answered in groups of this many, which bounds the memory.
QUERIES_AT_ONCE = 10_000
CALIBRATION_ROWS = 2000


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """An encoder in front of a bare model, which sees floats and class codes.

    With `encode=False` the bare model gets the table's numbers as they are.
    """

    encode: bool
    intake: Intake = Intake()
    binary_only: bool = False
    # The bare model overlooks how common each class is, so the encoded one shifts its odds.
    overlooks_class_shares: bool = False
    _encoder: Encoder | None = None
    _odds: Table | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if not isinstance(self.encode, bool):
            raise TabsymError(f"encode must be True or False, got {self.encode!r}.")
        self._encoder = self._odds = None
        if not self.encode:
            context, y = validate_data(
                self, X, y, dtype=FLOATS, ensure_all_finite=self.intake.filled
            )
            self._fit(context, self._class_codes(context, y))
            return self
        frame = frame_of(X)
        validate_data(self, X, y, skip_check_array=True)
        labels, encoder = self._class_codes(frame, y), Encoder(self.intake)
        self._fit(context := encoder.fit(frame, labels), labels)
        self._encoder = encoder
        if self.overlooks_class_shares:
            # Evenly spaced by their length, so that no order decides which rows they are.
            order = np.lexsort([*context.T, np.square(context).sum(axis=1)])
            sample = context[order[:: -(-len(context) // CALIBRATION_ROWS)]]
            self._odds = _odds_for_share(self._predict_proba(sample)[:, 1], labels.mean())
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
            rows = frame_of(X).iloc
            validate_data(self, X, reset=False, skip_check_array=True)
        else:
            is_strict = self.intake.filled
            rows = validate_data(self, X, reset=False, dtype=FLOATS, ensure_all_finite=is_strict)
        for group in gen_batches(len(rows[:]), QUERIES_AT_ONCE):
            yield self._encoder(rows[group]) if self._encoder else rows[group]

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
        weighed: Table = probabilities * self._odds / (probabilities @ self._odds)[..., None]
        return weighed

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


def _odds_for_share(chances: Table, share: float) -> Table:
    """The factor for each of two classes under which `chances` have the mean `share`."""
    logits = logit(chances.clip(1e-9, 1 - 1e-9))
    shift = brentq(lambda shift: expit(logits + shift).mean() - share, -50, 50)
    return np.exp([0, shift])


class Wrapper(Classifier):
    """Encodes as its `model` would. That model is then bare, or someone else's."""

    @property
    def intake(self) -> Intake:  # type: ignore[override]
        return self.model.intake if isinstance(self.model, Classifier) else Intake(filled=False)

    @property
    def overlooks_class_shares(self) -> bool:  # type: ignore[override]
        return isinstance(self.model, Classifier) and self.model.overlooks_class_shares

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


def check_members(members: object) -> None:
    if not isinstance(members, int | np.integer) or members < 1:
        raise TabsymError(f"members must be a whole number of at least 1, got {members!r}.")


def __getattr__(name: str) -> type:
    """Pickles of format 1 name a class that now lives with their migration."""
    if name != "Encoding":
        raise AttributeError(name)
    from tabsym.models.migrations import Encoding

    return Encoding
