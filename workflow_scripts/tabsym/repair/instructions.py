"""Hyperparameters that refer to positions, class labels or levels, and so break a symmetry."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import FixedThresholdClassifier, PredefinedSplit, TimeSeriesSplit

from tabsym.evaluation.seeds import parts_of, settings_of
from tabsym.models.handover import FitArguments

BY_POSITION = (
    *("categorical_features", "categorical_feature", "cat_features", "text_features"),
    *("interaction_cst", "interaction_constraints", "ignored_features"),
)
# A list of these has one entry for each column.
BY_COLUMN = ("feature_types", "feature_weights", "monotonic_cst", "monotone_constraints")
BY_CLASS = ("class_weight", "class_weights", "priors", "class_prior", "pos_label", "constant")
# Those that favour the second class, and the values at which they do not.
EVEN = {"scale_pos_weight": 1, "base_score": 0.5}
SCORES_OF_ONE_CLASS = ("f1", "precision", "recall", "average_precision", "jaccard")


def instructions(estimator: Any, symmetry: str) -> Iterator[str]:
    """Each as a clause, such as "SVC's `class_weight` names a class"."""
    for part in parts_of(estimator):
        for name, value in settings_of(part).items():
            if what := instruction(symmetry, name, value, part):
                yield f"{type(part).__name__}'s `{name}` {what}"


def fit_instruction(given: FitArguments, symmetry: str, features: bool, target: bool) -> str | None:
    """Why an argument of `fit` cannot follow a symmetry that changes these, if one cannot."""
    for name, value in given.values.items():
        if what := instruction(symmetry, name.rpartition("__")[2], value):
            return f"The argument `{name}` of fit {what}"
    return given.obstacle(features=features, target=target)


def instruction(symmetry: str, name: str, value: Any, part: Any = None) -> str | None:
    if value is None:
        return None
    if symmetry in ("column_order", "query_columns"):
        return _on_columns(name, value)
    if symmetry == "row_order" and name == "cv":
        is_by_position = _is_listed(value) or isinstance(value, PredefinedSplit | TimeSeriesSplit)
        return "refers to rows by position" if is_by_position else None
    if symmetry in ("rotation", "sign_flip", "label_order") and name.startswith("monoton"):
        return "fixes the direction of some columns" if _is_listed(value) or value else None
    if symmetry == "label_order" and _names_a_class(name, value, part):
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
    is_by_column = name in BY_COLUMN and _is_listed(value) and not isinstance(value, Mapping)
    if is_by_column or (name in (*BY_POSITION, *BY_COLUMN) and _are_positions(value)):
        return "refers to columns by position"
    return None


def _are_positions(value: Any) -> bool:
    if isinstance(value, slice):
        return not isinstance(value.start, str) and not isinstance(value.stop, str)
    if _is_listed(value):
        return any(map(_are_positions, value))
    return isinstance(value, Integral | np.bool_) or (
        isinstance(value, str) and value.startswith(("(", "["))
    )


def _names_a_class(name: str, value: Any, part: Any) -> bool:
    if name == "scoring":
        return isinstance(value, str) and value in SCORES_OF_ONE_CLASS
    if name == "threshold":
        return isinstance(part, FixedThresholdClassifier) and value not in ("auto", 0.5)
    if name == "decision_function_shape":
        return bool(value == "ovo")
    if name in EVEN:
        return not np.array_equal(value, EVEN[name])
    return name in BY_CLASS and not (isinstance(value, str) and value.startswith("balanced"))


def _is_listed(value: Any) -> bool:
    return isinstance(value, list | tuple | range | set | np.ndarray | Mapping)
