"""Checks and tags for wrappers that change a model's table, so that it keeps its meaning."""

import inspect
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial, update_wrapper
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, _safe_indexing, column_or_1d, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from tabsym.errors import TabsymError
from tabsym.models.handover import FitArguments, private_copy
from tabsym.models.ignored_columns import METHODS
from tabsym.models.instructions import fit_instruction, instructions
from tabsym.models.parts import parts_of, settings_of

ON_FEATURES = ("rotation", "sign_flip", "column_order", "category_names")
# To a semi-supervised model, a row with this label has none.
NO_LABEL = -1
TRIAL_ROWS_PER_CLASS = 100


class Transparent:
    """Shows scikit-learn the tags and the metadata requests of `model`."""

    model: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        if inner := tags_of(self.model):
            tags.input_tags, tags.non_deterministic = inner.input_tags, inner.non_deterministic
            tags.target_tags.positive_only = inner.target_tags.positive_only
            tags.estimator_type = tags.estimator_type or inner.estimator_type
            if tags.estimator_type == inner.estimator_type:
                tags.classifier_tags = inner.classifier_tags
                tags.regressor_tags = inner.regressor_tags
            if tags.classifier_tags:
                tags.classifier_tags.multi_label = False
        tags.target_tags.required = True
        return tags

    def get_metadata_routing(self) -> Any:
        if hasattr(self, "_metadata_request"):  # the user has set requests on the wrapper itself
            return super().get_metadata_routing()  # type: ignore[misc]
        return get_routing_for_object(self.model)


class weighted_if_the_model_is:
    """For a wrapper's `fit`, whose signature then has `sample_weight` only if the model's has.

    By that signature scikit-learn decides whether to pass weights, drop them or resample.
    """

    def __init__(self, fit: Callable[..., Any]) -> None:
        self.fit = fit

    def __get__(self, wrapper: Any, owner: type | None = None) -> Any:
        if wrapper is None:
            return self.fit
        signature = inspect.signature(bound := partial(self.fit, wrapper))
        if not has_fit_parameter(wrapper.model, "sample_weight"):
            others = [one for one in signature.parameters.values() if one.name != "sample_weight"]
            signature = signature.replace(parameters=others)
        vars(update_wrapper(bound, self.fit))["__signature__"] = signature
        return bound


def tags_of(model: Any) -> Tags | None:
    """None for a plain object, and for a pipeline that ends in one."""
    with suppress(AttributeError):
        return get_tags(model) if hasattr(model, "__sklearn_tags__") else None
    return None


def refuse_other_kinds(model: Any, wrapper: str, *kinds: str) -> None:
    tags = tags_of(model)
    predicts = any(hasattr(owner, name) for owner in (model, type(model)) for name in METHODS)
    if not predicts or (tags and tags.estimator_type not in (None, *kinds)):
        raise TabsymError(
            f"{wrapper} takes a {' or a '.join(kinds)}, and {type(model).__name__} is none. Wrap "
            "a model that predicts y, or a pipeline that ends in one."
        )


def one_target(y: Any, wrapper: str) -> NDArray[Any]:
    try:
        return np.asarray(column_or_1d(y, warn=True))
    except ValueError as error:
        raise TabsymError(
            f"{wrapper} takes one target. For several, wrap the model of each. {error}"
        ) from error


def why_changed(model: Any, arguments: FitArguments, table: Any, symmetry: str) -> str | None:
    """Name the setting that would come to mean another row, column, class or level, if any."""
    features, target = symmetry in ON_FEATURES, symmetry == "label_order"
    is_square = table.shape == (table.shape[0],) * 2
    for part in parts_of(model):
        if isinstance(part, FrozenEstimator) and (features or target):
            return "A frozen model refers to the table that it was fitted to"
        if is_square and (features or symmetry == "row_order") and _is_pairwise(part):
            name = type(part).__name__
            return f"{name} takes a precomputed matrix, whose columns refer to the training rows"
    return (
        next(instructions(model, symmetry), None)
        or fit_instruction(arguments, symmetry, features, target)
        or (arguments.behind_steps(model) if features else None)
    )


def _is_pairwise(part: Any) -> bool:
    words = [value for value in settings_of(part).values() if isinstance(value, str)]
    return "precomputed" in words or bool((tags := tags_of(part)) and tags.input_tags.pairwise)


def labelled_rows(model: Any, table: Any, y: NDArray[Any], given: Callable[[Any], Any]) -> Any:
    """Return a mask of the labelled rows. A small fit shows whether -1 is a class or no label."""
    is_marked, codes = pd.Series(y).isin([NO_LABEL]).to_numpy(), pd.factorize(y)[0]
    if is_marked.any():
        few = pd.Series(codes).groupby(codes).head(TRIAL_ROWS_PER_CLASS).index.to_numpy()
        for rows in (few, np.arange(len(y))):
            # A model that wants its classes numbered from 0 refuses -1.
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                (trial := private_copy(model)).fit(given(_safe_indexing(table, rows)), y[rows])
                if set(getattr(trial, "classes_", ())) == set(y[~is_marked]):
                    return ~is_marked
                break
    return np.ones(len(y), bool)
