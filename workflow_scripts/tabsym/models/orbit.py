"""Averaging a model over the orbit of a symmetry."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from tabsym.data.columns import frame_of, kind_of
from tabsym.data.on_columns import ON_NUMBERS, OnColumns
from tabsym.errors import TabsymError, require_known
from tabsym.models import transparent
from tabsym.models.base import Average, Classifier, check_count
from tabsym.models.handover import FitArguments, as_polars, polars_schema, private_copy
from tabsym.models.ignored_columns import ignored_columns, with_ignored
from tabsym.models.instructions import names_a_class
from tabsym.models.parts import parts_of, settings_of
from tabsym.symmetries import SYMMETRIES, Codes, Element, Shape, Table

ON_COLUMNS = (*ON_NUMBERS, "column_order")


class OrbitAverage(transparent.Transparent, Average):
    """The mean prediction of `model` over `members` random elements of `symmetry`.

    Over `"rotation"` this is the orbit-averaged predictor of the rotation paper's Theorem 1. Over
    `"row_order"` it is the state-space paper's repeated context permutations (RCP). Each member is
    a clone of `model`, fitted to its own transformed copy of the table. Rotations and sign flips
    act on the numerical columns that `model` reads, in their own units, and a rotation puts the
    training mean in their gaps.
    """

    # An earlier pickle lacks these three, and its members took arrays.
    _takes_frames = False
    _ignored: Sequence[int] = ()
    _schema: dict[str, Any] | None = None

    def __init__(
        self,
        model: Any,
        symmetry: str,
        members: int = 16,
        *,
        random_state: int | Sequence[int] | None = 0,
    ) -> None:
        self.model = model
        self.symmetry = symmetry
        self.members = members
        self.random_state = random_state

    @transparent.weighted_if_the_model_is
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None, **fit_params: Any) -> Self:
        """Weights travel with their rows, and evaluation sets change as the table does."""
        require_known("symmetry", SYMMETRIES, self.symmetry)
        check_count("members", self.members)
        transparent.refuse_other_kinds(self.model, "OrbitAverage", "classifier")
        self._takes_frames, self._schema = hasattr(X, "columns"), polars_schema(X)
        table, self._encoder = self._as_table(X), None
        validate_data(self, X, y, skip_check_array=True)
        target = transparent.one_target(y, "OrbitAverage")
        check_consistent_length(table, target)
        has_label = transparent.labelled_rows(self.model, table, target, self._given)
        labels = np.full(len(target), transparent.NO_LABEL)
        labels[has_label] = self._class_codes(target[has_label], target[has_label])
        self._fit(table, labels, sample_weight, **fit_params)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse |= self.symmetry in ON_NUMBERS
        return tags

    def _fit(self, context: Any, labels: Codes, weights: Any = None, **fit_params: Any) -> None:
        on_columns, rows = self.symmetry in ON_COLUMNS, np.arange(len(labels))
        arguments = FitArguments(fit_params, context, len(rows), weights)
        self._refuse_changes_of_meaning(context, arguments)
        # Some models take only class codes. But a setting such as `class_weight` needs the names.
        keeps_names = names_a_class(self.model, arguments)

        def fitted(element: Element, table: Any, rows: Codes) -> Any:
            def features(X: Any) -> Any:
                return self._given(element.features(X))

            def target(codes: Codes) -> Any:
                if not keeps_names:
                    return element.target(codes)
                return pd.api.extensions.take(
                    self.classes_, codes, allow_fill=True, fill_value=transparent.NO_LABEL
                )

            codes, model = pd.Index(self.classes_).get_indexer, private_copy(self.model)
            for part in parts_of(model) if self.symmetry == "row_order" else ():
                if isinstance(part, Classifier) and hasattr(part, "keep_order"):
                    part.keep_order = True
            more = arguments.given(rows, features, lambda y: target(codes(y)))
            model.fit(features(table), target(labels[rows]), **more)
            if not hasattr(model, "predict_proba"):
                raise TabsymError(
                    f"OrbitAverage averages probabilities, and {type(model).__name__} has no "
                    "predict_proba. Put it in a CalibratedClassifierCV."
                )
            return model

        self._ignored = []
        if on_columns and not isinstance(self.model, Classifier):
            fit = partial(fitted, Element())
            self._ignored = ignored_columns(fit, self._given, context, labels)
        self.elements_ = self._draw_elements(context)
        self.models_ = [fitted(e, e.in_order(context), e.in_order(rows)) for e in self.elements_]

    def _refuse_changes_of_meaning(self, context: Any, arguments: FitArguments) -> None:
        for part in parts_of(self.model):
            has_threshold = isinstance(part, FixedThresholdClassifier | TunedThresholdClassifierCV)
            if has_threshold or settings_of(part).get("outlier_label") is not None:
                raise TabsymError(
                    f"{type(part).__name__} has a rule of its own for predict, and OrbitAverage "
                    "predicts the likeliest class. Apply that rule outside the average."
                )
        reason = transparent.why_changed(self.model, arguments, context, self.symmetry)
        tags = transparent.tags_of(self.model)
        if self.symmetry in ON_NUMBERS and tags and tags.input_tags.positive_only:
            reason = reason or f"{type(self.model).__name__} takes no negative values"
        if reason:
            raise TabsymError(
                f"{reason}, so it cannot follow {self.symmetry}. Change it, or average over "
                "another symmetry."
            )

    def _draw_elements(self, context: Any) -> list[Element]:
        rng, draw = np.random.default_rng(self.random_state), SYMMETRIES[self.symmetry]
        shape = Shape(context.shape[0], context.shape[-1], len(self.classes_))
        if self.symmetry not in ON_NUMBERS:
            return [draw(shape, rng) for _ in range(self.members)]
        columns = pd.DataFrame(context).items()
        at = np.flatnonzero([kind_of(c) == "number" and c.notna().any() for _, c in columns])
        if not len(at := at[~np.isin(at, self._ignored)]):
            raise TabsymError(f"The table has no numerical column for {self.symmetry} to act on.")
        means = np.ma.masked_invalid(OnColumns(Element(), at).cells(context)).mean(axis=0).data
        shape, fill = shape._replace(features=len(at)), self.symmetry == "rotation"
        return [
            OnColumns(draw(shape, rng), at, means if fill else None) for _ in range(self.members)
        ]

    def _groups_of(self, X: ArrayLike) -> Iterator[Table]:
        yield self._checked(X)

    def _checked(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        X = with_ignored(X, self, self._ignored)
        table = self._encoder(frame_of(X)) if self._encoder else self._as_table(X)
        # Where the columns stay as they are, the model says which tables it takes.
        if self.symmetry in ON_COLUMNS or not isinstance(table, pd.DataFrame):
            validate_data(self, X, reset=False, skip_check_array=True)
        return table

    def _member_predictions(self, queries: Table) -> Iterator[Table]:
        for element, model in zip(self.elements_, self.models_, strict=True):
            yield element.predict(partial(self._ask, model), queries)

    def _ask(self, model: Any, queries: Any) -> Any:
        return model.predict_proba(self._given(queries))

    def _as_table(self, X: Any) -> Any:
        """A DataFrame, a sparse matrix and a list of documents stay so. The rest is an array."""
        if sparse.issparse(X):
            return X.toarray() if self.symmetry in ON_NUMBERS else X.tocsr()
        is_text = isinstance(X, list | pd.Series | np.ndarray) and isinstance(next(iter(X), 0), str)
        if is_text and self.symmetry not in ON_COLUMNS:
            return np.asarray(X, dtype=object)
        frame = frame_of(X)
        return frame if self._takes_frames and hasattr(X, "columns") else frame.to_numpy()

    def _given(self, table: Any) -> Any:
        """Return a copy, because a model may overwrite its input, which other members share."""
        if self._schema is not None and isinstance(table, pd.DataFrame):
            return as_polars(table, self._schema)
        return np.copy(table) if isinstance(table, np.ndarray) else table.copy()
