"""Hyperparameters that refer to positions, class labels or levels, and so break a symmetry."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.model_selection import FixedThresholdClassifier, PredefinedSplit, TimeSeriesSplit

from tabsym.models.handover import MARGINS, FitArguments
from tabsym.models.parts import parts_of, settings_of

BY_POSITION = (
    *("categorical_features", "categorical_feature", "cat_features", "text_features"),
    *("interaction_cst", "interaction_constraints", "ignored_features"),
)
# A list of these has one entry for each column.
BY_COLUMN = (
    *("feature_types", "feature_weights", "monotonic_cst", "monotone_constraints"),
    *("length_scale", "n_bins", "min_categories", "precompute"),
)
LABELS = ("pos_label", "constant", "outlier_label")
BY_LABEL = (*LABELS, "class_weight", "class_weights")
BY_CLASS = (*BY_LABEL, "priors", "class_prior")
# Settings that favour the second class, and the values at which they do not.
EVEN = {"scale_pos_weight": 1, "base_score": 0.5}
SCORES_OF_ONE_CLASS = ("f1", "precision", "recall", "average_precision", "jaccard")


def instructions(estimator: Any, symmetry: str) -> Iterator[str]:
    """Yield each such setting as a clause, such as "SVC's `class_weight` names a class"."""
    for part in parts_of(estimator):
        for name, value in settings_of(part).items():
            if what := instruction(symmetry, name, value, part):
                yield f"{type(part).__name__}'s `{name}` {what}"


def fit_instruction(given: FitArguments, symmetry: str, features: bool, target: bool) -> str | None:
    """Why an argument of `fit` cannot follow a symmetry that changes these, if one cannot."""
    for name, value in given.values.items():
        if what := instruction(symmetry, name.rpartition("__")[2], value):
            return f"The argument `{name}` of fit {what}"
        if name in given.stuck and (features or target):
            return f"The argument `{name}` of fit holds a table that cannot be changed with X"
        if value is not None and MARGINS.search(name) and target:
            return f"The argument `{name}` of fit is in terms of the unchanged target"
    return None


def names_a_class(estimator: Any, given: FitArguments) -> bool:
    """Whether a setting holds a label, and so would miss it among class codes."""
    return any(
        _favours_a_class(name, value, None)
        for settings in (given.values, *map(settings_of, parts_of(estimator)))
        for key, value in settings.items()
        if (name := key.rpartition("__")[2]) in (*BY_LABEL, "scoring") and value is not None
    )


def instruction(symmetry: str, name: str, value: Any, part: Any = None) -> str | None:
    if value is None:
        return None
    if symmetry in ("column_order", "query_columns"):
        return _on_columns(name, value)
    if symmetry == "row_order" and name == "cv":
        is_by_position = _is_listed(value) or isinstance(value, PredefinedSplit | TimeSeriesSplit)
        return "refers to rows by position" if is_by_position else None
    if symmetry == "row_order" and isinstance(part, GaussianProcessRegressor):
        return "refers to rows by position" if name == "alpha" and np.size(value) > 1 else None
    if symmetry in ("rotation", "sign_flip", "label_order") and name.startswith("monoton"):
        return "fixes the direction of some columns" if _is_listed(value) or value else None
    if symmetry == "label_order" and _favours_a_class(name, value, part):
        return "names a class"
    return _on_levels(name, value) if symmetry == "category_names" else None


def _on_levels(name: str, value: Any) -> str | None:
    if name in ("analyzer", "text_features"):
        return "reads the words in a column"
    if name == "missing_values" and isinstance(value, str):
        return "names a level"
    return "names levels" if name in ("categories", "drop") and _is_listed(value) else None


def _on_columns(name: str, value: Any) -> str | None:
    if name == "transformers" and any(len(step) == 3 and _are_positions(step[2]) for step in value):
        return "selects columns by position"
    if isinstance(value, Mapping) and name == "metric_params":
        is_by_position = any(map(_is_listed, value.values()))
    elif name in BY_COLUMN and _is_listed(value) and not isinstance(value, Mapping):
        is_by_position = True
    elif name in BY_COLUMN and isinstance(value, Integral):  # one value for all columns
        is_by_position = False
    else:
        is_by_position = name in (*BY_POSITION, *BY_COLUMN) and _are_positions(value)
    return "refers to columns by position" if is_by_position else None


def _are_positions(value: Any) -> bool:
    if isinstance(value, slice):
        return not isinstance(value.start, str) and not isinstance(value.stop, str)
    if _is_listed(value):
        return any(map(_are_positions, value))
    return isinstance(value, Integral | np.bool_) or (
        isinstance(value, str) and value.startswith(("(", "["))
    )


def _favours_a_class(name: str, value: Any, part: Any) -> bool:
    if name == "scoring":
        return isinstance(value, str) and value in SCORES_OF_ONE_CLASS
    if name == "threshold":
        return isinstance(part, FixedThresholdClassifier) and value not in ("auto", 0.5)
    if name == "decision_function_shape":
        return bool(value == "ovo")
    if name in EVEN:
        return not np.array_equal(value, EVEN[name])
    if isinstance(value, str) and (name not in LABELS or value == "most_frequent"):
        return False  # a rule, such as "balanced"
    return name in BY_CLASS


def _is_listed(value: Any) -> bool:
    return isinstance(value, list | tuple | range | set | np.ndarray | Mapping)
