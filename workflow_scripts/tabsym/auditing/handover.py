"""The table and the arguments of `fit`, in the form in which the user gave them."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabsym.errors import TabsymError
from tabsym.symmetries import Codes


def is_polars(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] == "polars"


def as_polars(frame: pd.DataFrame, schema: Mapping[str, Any]) -> Any:
    """Each column gets its own type back, unless a symmetry has changed it beyond that type."""
    import polars as pl

    def restored(column: Any) -> Any:
        original = column.cast(schema.get(column.name, column.dtype), strict=False)
        is_lossless = original.cast(column.dtype, strict=False).equals(column)
        return original if is_lossless or not column.dtype.is_float() else column

    return pl.DataFrame([restored(column) for column in pl.from_pandas(frame)])


@dataclass(frozen=True)
class FitArguments:
    """Those with an entry for each row of X travel with their rows."""

    row_wise: Mapping[str, Any]
    others: Mapping[str, Any]

    @classmethod
    def of(cls, fit_params: Mapping[str, Any] | None, rows: int) -> "FitArguments":
        if not isinstance(fit_params, Mapping | None):
            raise TabsymError("fit_params must be a dict, as in {'sample_weight': weights}.")
        given = dict(fit_params or {})
        row_wise = {name: value for name, value in given.items() if _length(value) == rows}
        for name, value in given.items():
            if (
                name not in row_wise
                and name.endswith(("sample_weight", "groups"))
                and value is not None
            ):
                raise TabsymError(
                    f"fit_params[{name!r}] needs one entry for each of the {rows:,} rows."
                )
        return cls(row_wise, {name: given[name] for name in given if name not in row_wise})

    def of_rows(self, positions: Codes) -> dict[str, Any]:
        taken = {name: _take(value, positions) for name, value in self.row_wise.items()}
        return deepcopy(dict(self.others)) | taken


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)


def _take(value: Any, positions: Codes) -> Any:
    if isinstance(value, list | tuple):
        return [value[position] for position in positions]
    return getattr(value, "iloc", value)[np.asarray(positions)]
