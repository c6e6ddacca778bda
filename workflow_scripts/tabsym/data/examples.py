"""A user's (X, y) in memory, checked, with its labels as class codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from tabsym.data.columns import as_numbers, category_codes, kind_of
from tabsym.errors import TabsymError
from tabsym.symmetries import Codes, Table

MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_CLASSES = 1_000
# A target with more values than this is read as classes only if most of them recur.
FEW_CLASSES = 20
RECURRING = 5
FEWEST_VALUES = 6
USE_A_REGRESSOR = (
    "To audit a regressor, give one, as in --model xgboost:XGBRegressor. If it is not a "
    "scikit-learn estimator, add --task regression."
)


@dataclass(frozen=True)
class Examples:
    """The rows that have a label."""

    frame: pd.DataFrame
    # Class codes, or the values of a regression target.
    labels: NDArray[Any]
    # The label that each code stands for. A regression target has none.
    classes: NDArray[Any]
    # The index of the rows that were left out.
    unlabelled: pd.Index
    # Where each row stood in X.
    positions: Codes


def checked_examples(X: Any, y: Any, *, is_regression: bool = False) -> Examples:
    """X and y are paired by position. They may be pandas objects, arrays or lists."""
    frame, target = _as_frame(X), as_series(y)
    if len(frame) != len(target):
        raise TabsymError(
            f"X has {len(frame):,} rows and y has {len(target):,}. Give one label for each row."
        )
    labelled = target.notna().to_numpy()
    target = target[labelled].infer_objects()
    labels: NDArray[Any]
    if is_regression:
        labels, classes = _checked_values(target), np.empty(0)
    else:
        labels, values = category_codes(target)
        _check_classes(target, np.bincount(labels))
        classes = pd.Series(values.tolist()).to_numpy()
    positions = np.flatnonzero(labelled)
    return Examples(frame.iloc[labelled], labels, classes, frame.index[~labelled], positions)


def _as_frame(X: Any) -> pd.DataFrame:
    if sparse.issparse(X):
        raise TabsymError("X is a sparse matrix. Give X.toarray().")
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not hasattr(X, "shape"):
        X = np.array(X, dtype=object)
    if len(X.shape) != 2 or 0 in X.shape:
        raise TabsymError(
            f"X has the shape {X.shape}. Give a table with rows of equal length and at least one "
            "column; for a file, use tabsym.read_table(path, target)."
        )
    rows, columns = X.shape
    sizes = {"rows": (rows, MAX_ROWS), "columns": (columns, MAX_COLUMNS)}
    for what, (size, limit) in (sizes | {"cells": (rows * columns, MAX_CELLS)}).items():
        if size > limit:
            raise TabsymError(f"X has {size:,} {what}, and the limit is {limit:,}. Give a sample.")
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X)).infer_objects()


def as_series(y: Any) -> pd.Series:
    if isinstance(y, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(y)
    column = y if isinstance(y, pd.DataFrame | np.ndarray) else np.array(y, dtype=object)
    if column.ndim == 0 or column.shape[1:] not in ((), (1,)):
        raise TabsymError(f"y has the shape {column.shape}. Give one label for each row of X.")
    return pd.DataFrame(column).iloc[:, 0]


def _name_of(target: pd.Series) -> str:
    return f"The target {target.name!r}" if isinstance(target.name, str) else "The target"


def _checked_values(target: pd.Series) -> Table:
    name = _name_of(target)
    if kind_of(target) != "number":
        raise TabsymError(f"{name} is not numerical. Give numbers, or audit a classifier.")
    if not np.isfinite(values := as_numbers(target)).all():
        raise TabsymError(f"{name} has infinite values. Replace them or drop their rows.")
    if len(values) < FEWEST_VALUES or not np.ptp(values):
        raise TabsymError(f"{name} must vary, over at least {FEWEST_VALUES} rows.")
    return values


def _check_classes(target: pd.Series, sizes: Codes) -> None:
    name = _name_of(target)
    found = f"{len(sizes):,} different values in {len(target):,} labelled rows"
    if len(sizes) < 2:
        raise TabsymError(f"{name} has fewer than two classes. Give rows of two classes or more.")
    many = len(sizes) > FEW_CLASSES
    if kind_of(target) != "category":
        fractional = not all(value.is_integer() for value in np.unique(as_numbers(target)))
        rare = np.median(sizes) < RECURRING
        if (many and rare) or (fractional and (many or rare)):
            raise TabsymError(
                f"{name} looks continuous: it has {found}. Cut it into classes, as with "
                f"pandas.qcut, or give its classes as text. {USE_A_REGRESSOR}"
            )
    if sizes.max() < 2 or (many and len(sizes) > len(target) / 2):
        raise TabsymError(
            f"{name} has {found}, too few rows for each class. Check that it is the right column."
        )
    if len(sizes) > MAX_CLASSES:
        raise TabsymError(
            f"{name} has {len(sizes):,} classes, and the limit is {MAX_CLASSES:,}. Merge rare ones."
        )
