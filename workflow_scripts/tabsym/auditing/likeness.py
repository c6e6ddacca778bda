"""Whether two tables are the same but for a change of the kind that a symmetry makes.

A step of a pipeline is innocent if it passes such a change on, as an imputer passes on new units.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from tabsym.data.columns import as_numbers, kind_of
from tabsym.symmetries import Table

MOST_CELLS = 50_000_000
# Stands for a missing value, where no real one is likely to be.
MISSING = -np.pi * 1e3
# Any affine change of each column, and any order of the columns.
RELABELLED = "relabelled"


def as_frame(table: Any) -> pd.DataFrame:
    if sparse.issparse(table):
        if table.shape[0] * table.shape[1] > MOST_CELLS:
            raise MemoryError("too large to compare")
        table = table.toarray()
    is_foreign = hasattr(table, "to_pandas")
    return pd.DataFrame(table.to_pandas() if is_foreign else table).reset_index(drop=True)


def are_alike(first: pd.DataFrame, second: pd.DataFrame, kind: str, tolerance: float) -> bool:
    """`kind` is a symmetry or RELABELLED. `tolerance` is in standard deviations of a column."""
    if first.shape != second.shape:
        return False
    if kind == "query_columns" and set(first.columns) == set(second.columns):
        second = second[first.columns]
    one, other = (_normal_form(table, kind) for table in (first, second))
    slack = tolerance * np.where(one == MISSING, 0, one).std(axis=0) + 1e-9 * (1 + np.abs(one))
    return bool((np.abs(one - other) <= slack).all())


def _normal_form(table: pd.DataFrame, kind: str) -> Table:
    """What a change of this kind leaves as it is."""
    probe = np.random.default_rng(0).normal(size=len(table))
    values = np.column_stack([_numbers(column, kind) for _, column in table.items()])
    is_missing = ~np.isfinite(values)
    values[is_missing] = np.nan
    for form in FORMS.get(kind, ()):
        values = form(values, probe)
    if kind != "rotation":
        values[is_missing] = MISSING
    is_unordered = kind in ("column_order", "category_names", RELABELLED)
    return values[:, np.argsort(probe @ values)] if is_unordered else values


def _numbers(column: pd.Series, kind: str) -> Table:
    if kind_of(column) != "category":
        return as_numbers(column)
    if column.dtype.kind == "b":
        return np.asarray(column.to_numpy(float, na_value=np.nan))
    if kind in ("category_names", RELABELLED):
        return np.asarray(pd.factorize(column)[0], dtype=float)
    return np.asarray(pd.util.hash_pandas_object(column.astype(str), index=False) / 2.0**64)


def _centred(values: Table, _: Table) -> Table:
    return np.asarray(np.nan_to_num(values - pd.DataFrame(values).mean().to_numpy()))


def _scaled(values: Table, _: Table) -> Table:
    spread = values.std(axis=0)
    return np.asarray(values / np.where(spread > 1e-12, spread, np.inf))


def _unsigned(values: Table, probe: Table) -> Table:
    return np.asarray(values * np.sign(probe @ values))


def _ranks(values: Table, _: Table) -> Table:
    return np.asarray(rankdata(values, "dense", axis=0, nan_policy="omit"), dtype=float)


def _inner_products(values: Table, probe: Table) -> Table:
    """The rows' inner products with each other, seen along one direction."""
    return np.asarray(values @ (values.T @ probe))[:, None]


FORMS: dict[str, tuple[Callable[[Table, Table], Table], ...]] = {
    "rotation": (_centred, _inner_products),
    "sign_flip": (_centred, _unsigned),
    "column_scale": (_centred, _scaled),
    "monotone": (_ranks,),
    RELABELLED: (_centred, _scaled, _unsigned),
}
