"""What each column of a user's table holds, and the table as numbers."""

from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from tabsym.symmetries import Codes, Table

Kind = Literal["number", "time", "category"]

# What pandas calls the contents of an object column.
NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
TIMES = {"datetime", "datetime64", "date"}


def kind_of(column: pd.Series) -> Kind:
    """Text, flags and pandas categoricals are categories, whatever their values look like."""
    if types.is_object_dtype(column):
        held = types.infer_dtype(values := column.dropna())
        if held.startswith("mixed") and all(map(_is_number, values)):
            return "number"
        return "number" if held in NUMBERS else "time" if held in TIMES else "category"
    if column.dtype.kind in "mM":
        return "time"
    is_number = types.is_numeric_dtype(column) and column.dtype.kind not in "bc"
    return "number" if is_number else "category"


def has_named_levels(column: pd.Series) -> bool:
    """A flag has no other names, and the levels of an ordered category cannot trade theirs."""
    is_fixed = types.infer_dtype(column) == "boolean" or getattr(column.dtype, "ordered", False)
    return kind_of(column) == "category" and not is_fixed


def frame_of(X: Any) -> pd.DataFrame:
    """An estimator's input, whatever its cells hold."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    from sklearn.utils import check_array

    # numpy would turn the numbers in a mixed list into text.
    cells = pd.DataFrame(X).to_numpy() if isinstance(X, list) and np.ndim(X) == 2 else X
    return pd.DataFrame(check_array(cells, dtype=None, ensure_all_finite=False))


def encode_columns(frame: pd.DataFrame, known_rows: Codes | None = None) -> Table:
    """Floats, with NaN for what is missing or infinite, seconds for times and codes for categories.

    Codes count from 0 in sorted order. A category that is not in `known_rows` counts as missing.
    """
    encoded = np.empty(frame.shape)
    for position, (_, column) in enumerate(frame.items()):
        if kind_of(column) == "category":
            encoded[:, position] = _codes(column, known_rows)
        else:
            encoded[:, position] = as_numbers(column)
    encoded[np.isinf(encoded)] = np.nan
    return encoded


def as_numbers(column: pd.Series) -> Table:
    """A column of numbers or times as floats."""
    if kind_of(column) == "time":
        if column.dtype.kind != "m":
            column = pd.to_datetime(column.astype(object), utc=True) - pd.Timestamp(0, tz="UTC")
        column = column.dt.total_seconds()
    numbers: Table = column.to_numpy(np.float64, na_value=np.nan)
    return numbers


def category_codes(column: pd.Series) -> tuple[Codes, pd.Index]:
    """Each row's code, -1 if it is missing, and the sorted values. A mixture is read as text."""
    if types.is_object_dtype(column) and types.infer_dtype(column).startswith("mixed"):
        column = column.map(str, na_action="ignore")
    codes, values = pd.factorize(column, sort=True)
    return codes.astype(np.int64), values


def varies(encoded: Table) -> NDArray[np.bool_]:
    """Which columns have two different values, not counting missing ones."""
    return np.asarray(np.fmax.reduce(encoded) > np.fmin.reduce(encoded))


def standardise(encoded: Table, known_rows: Codes) -> Table:
    """Z-scores by `known_rows`, with their mean for a missing value.

    A column that is constant or empty in those rows becomes zero.
    """
    known = encoded[known_rows]
    varying = varies(known)
    known = known[:, varying]
    scores = np.zeros(encoded.shape)
    scores[:, varying] = (encoded[:, varying] - np.nanmean(known, 0)) / np.nanstd(known, 0)
    scores[np.isnan(scores)] = 0
    return scores


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def _codes(column: pd.Series, known_rows: Codes | None) -> Table:
    codes, _ = category_codes(column)
    known = np.setdiff1d(codes if known_rows is None else codes[known_rows], [-1])
    return np.where(np.isin(codes, known), np.searchsorted(known, codes), np.nan)
