"""Find the kind of each column of a user's table, and convert its cells to numbers."""

from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from tabsym.errors import TabsymError
from tabsym.symmetries import Codes, Table

Kind = Literal["number", "time", "category"]

# What pandas calls the contents of an object column.
NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
TIMES = {"datetime", "datetime64", "date", "timedelta"}
HELD = {"number": "numbers", "time": "times", "category": "levels of another type"}
EPOCH = pd.Timestamp("1970-01-01", tz="UTC")
ISO_DATE = r"\d{4}-\d\d-\d\d"
FLAGS = {"true": 1, "false": 0}
FEW_LEVELS = 32
SINGLE_ROUNDING, DOUBLE_ROUNDING = 5e-7, 1e-13


def kind_of(column: pd.Series) -> Kind:
    """Text, flags and pandas categoricals are categories, whatever their values look like."""
    if types.is_object_dtype(column):
        held = types.infer_dtype(values := column.dropna())
        if held.startswith("mixed") and all(map(_is_number, values)):
            return "number"
        return "number" if held in NUMBERS else "time" if held in TIMES else "category"
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        return "time"
    is_number = types.is_numeric_dtype(column) and column.dtype.kind not in "bc"
    return "number" if is_number else "category"


def has_named_levels(column: pd.Series) -> bool:
    """Whether the levels can be renamed. Those of flags and ordered categories cannot."""
    is_fixed = types.infer_dtype(column) == "boolean" or getattr(column.dtype, "ordered", False)
    return kind_of(column) == "category" and not is_fixed and not holds_collections(column)


def holds_collections(column: pd.Series) -> bool:
    """Whether a cell is a list, a dict or the like. These have no hash, and are read as text."""
    is_odd = column.dtype.kind == "O" and types.infer_dtype(column).startswith(("mixed", "unknown"))
    return is_odd and not all(map(types.is_hashable, column))


def frame_of(X: Any) -> pd.DataFrame:
    """Return an estimator's input as a DataFrame, whatever its cells hold."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    from sklearn.utils import check_array

    # numpy would turn the numbers in a mixed list into text.
    cells = pd.DataFrame(X).to_numpy() if isinstance(X, list) and np.ndim(X) == 2 else X
    return pd.DataFrame(check_array(cells, dtype=None, ensure_all_finite=False))


class TypedColumn(NamedTuple):
    """A column's type in the training rows. Later rows are converted to that type."""

    kind: Kind | Literal["empty"]
    levels: pd.Index
    rounding: float = 0.0  # the relative difference that rounding alone can make

    @classmethod
    def of(cls, column: pd.Series) -> "TypedColumn":
        kind, no_levels = kind_of(column), pd.Index([])
        if column.isna().all():
            return cls("empty", no_levels)
        if kind == "number":
            is_single = getattr(column.dtype, "itemsize", 8) < 8 and column.dtype.kind == "f"
            return cls(kind, no_levels, SINGLE_ROUNDING if is_single else DOUBLE_ROUNDING)
        if kind == "time":
            return cls(kind, no_levels)
        levels = category_codes(column)[1].astype(object)
        is_text = types.infer_dtype(levels) == "string" and column.dtype != "category"
        if is_text and levels.str.match(ISO_DATE).all() and _as_times(levels).notna().all():
            return cls("time", no_levels)
        if is_text and len(levels) > FEW_LEVELS:
            values = pd.to_numeric(levels, errors="coerce")
            if values.notna().all() and (values % 1).any():  # whole numbers may be codes
                return cls("number", no_levels, DOUBLE_ROUNDING)
        return cls(kind, levels)

    def numbers(self, column: pd.Series) -> Table:
        """Seconds for times and codes for levels, with NaN for what is missing, infinite or new."""
        if self.kind == "empty":
            return np.full(len(column), np.nan)
        if self.kind != "category" and kind_of(column) == self.kind:
            numbers = as_numbers(column)
        else:
            codes, values = factorised(column)
            read, is_unfit = self._read(values)
            if is_unfit.any():
                raise TabsymError(
                    f"Column {column.name!r} held {HELD[self.kind]} in the training rows, and now "
                    f"holds {values[is_unfit][0]!r}. Give it the same type and spelling."
                )
            numbers = np.append(read, np.nan)[codes]
        return np.where(np.isinf(numbers), np.nan, numbers)

    def _read(self, values: pd.Index) -> tuple[Table, NDArray[np.bool_]]:
        """Convert distinct values to numbers, and mark those that do not fit the type."""
        if self.kind == "time":
            is_plain = np.array([isinstance(value, Real | Decimal) for value in values], bool)
            seconds = as_numbers(pd.Series(_as_times(values.where(~is_plain))))
            return seconds, np.isnan(seconds)
        if self.kind == "number":
            return (numbers := _as_numbers(values)), np.isnan(numbers)
        codes = self.levels.map(_as_text).get_indexer(values.map(_as_text)).astype(float)
        is_unfit = np.zeros(len(values), bool)
        if (is_new := codes < 0).any():  # perhaps a level in another spelling, as 7 for "07"
            known, numbers = pd.Series(_as_numbers(self.levels)), _as_numbers(values)
            code_of = {
                number: code for code, number in known.dropna().drop_duplicates(keep=False).items()
            }
            codes[is_new] = [code_of.get(number, np.nan) for number in numbers[is_new]]
            is_text = np.array([isinstance(value, str) for value in values], bool)
            if types.infer_dtype(self.levels) == "string":
                is_unfit = ~is_text & known.isna().all()
            else:
                is_unfit = np.isnan(numbers) & known.notna().all()
        return codes, is_unfit & np.isnan(codes)


def as_numbers(column: pd.Series) -> Table:
    """A column of numbers or times as floats."""
    if kind_of(column) == "time":
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.to_timestamp()
        if types.infer_dtype(column) == "timedelta":
            column = pd.to_timedelta(column)
        if column.dtype.kind != "m":
            column = pd.to_datetime(column.astype(object), utc=True) - EPOCH
        column = column.dt.total_seconds()
    numbers: Table = column.to_numpy(np.float64, na_value=np.nan)
    return numbers


def category_codes(column: pd.Series) -> tuple[Codes, pd.Index]:
    """Each row's code, -1 if it is missing, and the sorted values. A mixture is read as text."""
    if types.is_object_dtype(column) and types.infer_dtype(column).startswith("mixed"):
        column = column.map(_as_text, na_action="ignore")
    codes, values = pd.factorize(_hashable(column), sort=True)
    return codes.astype(np.int64), values


def varies(numbers: Table, rounding: float = 0.0) -> NDArray[np.bool_]:
    """Which columns have two values that differ by more than rounding, beside any gaps."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    return np.asarray(high > low + rounding * np.fmax(-low, high))


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def _hashable(column: pd.Series) -> pd.Series:
    if holds_collections(column):
        return column.astype(object).map(_as_text, na_action="ignore")
    return column


def factorised(column: pd.Series) -> tuple[Codes, pd.Index]:
    codes, values = pd.factorize(_hashable(column))
    return codes, pd.Index(values, tupleize_cols=False).astype(object)


def _as_text(value: object) -> str:
    """1 and 1.0 are "1"."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _as_numbers(values: pd.Index) -> Table:
    """NaN for what is neither a number nor a flag, in any spelling."""
    texts = [FLAGS.get(str(value).strip().lower(), str(value)) for value in values]
    return np.array(pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce"), np.float64)


def _as_times(values: pd.Index) -> pd.Index:
    """Parse text as ISO dates only. In other spellings, day and month may be swapped."""
    return pd.to_datetime(values, utc=True, format="ISO8601", errors="coerce")
