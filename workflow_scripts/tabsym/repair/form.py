"""The one form that all reorderings and renamings of a table share.

Columns, classes and levels are put in order by statistics that the loss of a few rows seldom
changes. Only what those leave tied is told apart by the whole table's content.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.stats import rankdata

from tabsym.data.columns import (
    as_numbers,
    category_codes,
    has_named_levels,
    holds_collections,
    kind_of,
)
from tabsym.repair.refinement import Content, Signatures, mixed
from tabsym.symmetries import Codes, Table

# An excess counts from this many standard errors, of a level that has this many more rows.
CLEAR, PRIOR_ROWS = 2.5, 30


class Form:
    """The canonical order of a table. `marks` are row-wise fit arguments, such as weights."""

    def __init__(
        self,
        frame: pd.DataFrame,
        y: pd.Series,
        marks: Iterable[Any],
        symmetries: Collection[str],
        ignored: Collection[int] = (),
    ) -> None:
        # The target is the last column here, and its classes are levels.
        used = np.setdiff1d(np.arange(frame.shape[1]), list(ignored)).astype(int)
        read, last = [*(frame.iloc[:, at] for at in used), y], len(used)
        is_free = ["category_names" in symmetries and has_named_levels(one) for one in read[:-1]]
        is_free.append("label_order" in symmetries)
        coded = {n: category_codes(read[n]) for n in np.flatnonzero(is_free).tolist()}
        cells: list[Any] = [
            coded[n][0] if n in coded else _signatures(c) for n, c in enumerate(read)
        ]
        hashes = sum((cells[n] for n in range(last) if n not in coded), mixed(np.zeros(len(y))))
        ranks, target = {}, category_codes(y)[0]
        if last in coded:
            ranks[last] = _level_ranks(target, hashes, None)
            target = np.append(ranks[last], -1)[target]  # -1 is for a row without a label
        ranked = rankdata(target)
        ranks |= {n: _level_ranks(cells[n], hashes, ranked) for n in coded if n != last}
        columns = (
            _column_ranks(frame) if "column_order" in symmetries else np.arange(frame.shape[1])
        )
        place = np.zeros(len(y), int) if "row_order" in symmetries else np.arange(len(y))
        marked = mixed(place, *map(_signatures, marks))

        def content(columns: Codes, levels: dict[int, Codes]) -> Content:
            roles = mixed(np.append(rankdata(columns[used], "dense"), 0))
            return Content(cells, marked, roles, {n: mixed(one) for n, one in levels.items()})

        found, signatures = content(columns, ranks).refined(), np.zeros(len(columns), np.uint64)
        signatures[used] = found.columns[:-1]
        self.columns = np.lexsort((signatures, columns))
        orders = {n: np.lexsort((found.levels[n], one)) for n, one in ranks.items()}
        self.classes = orders.get(last, np.arange(target.max() + 1))
        self.levels = {
            int(used[n]): coded[n][1].astype(object)[orders[n]] for n in coded if n != last
        }
        self.types = {at: frame.dtypes.iloc[at] for at in self.levels}
        # With places for signatures, a row's own cells decide where it goes.
        settled = content(np.argsort(self.columns), {n: np.argsort(o) for n, o in orders.items()})
        self.rows = np.argsort(
            settled.rows() if "row_order" in symmetries else place, kind="stable"
        )

        # Equal columns can swap without a change to the training table. See `features`.
        tied = [used[group] for group in _ties(found.columns)]
        self.twins = [group for group in tied if _are_twins(frame.iloc[:, group])]
        left = [group for group in tied if not _are_twins(frame.iloc[:, group])]
        self.ties = [f"the columns {frame.columns[group].tolist()}" for group in left]
        for n, levels in found.levels.items():
            for names in (coded[n][1][group].tolist() for group in _ties(levels)):
                of_column = f"the levels {names} of column {read[n].name!r}"
                self.ties.append(f"the classes {names}" if n == last else of_column)

    def features(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.reset_index(drop=True)
        columns = {at: column for at, (_, column) in enumerate(frame.items())}
        for at, levels in self.levels.items():
            columns[at] = _renamed(columns[at], levels, self.types[at])
        for group in self.twins:
            # A query may differ where the training rows did not, so its values are sorted.
            values = np.sort(frame.iloc[:, group].infer_objects().to_numpy(), axis=1)
            columns |= dict(zip(group, values.T, strict=True))
        ordered = pd.DataFrame({at: columns[at] for at in self.columns})
        return ordered.set_axis(frame.columns[self.columns], axis=1)


def _column_ranks(frame: pd.DataFrame) -> Codes:
    """Rank by name, or else first by the extremes, which only the loss of one row moves."""
    if frame.columns.is_unique and all(isinstance(name, str) for name in frame.columns):
        return np.argsort(np.argsort(frame.columns.to_numpy(object)))
    keys = []
    for _, column in frame.items():
        if kind_of(column) == "category":
            sizes = np.bincount(category_codes(column)[0] + 1, minlength=2)
            keys.append([1, len(sizes), sizes[1:].max(), 0])
        else:
            values = np.sort(np.nan_to_num(as_numbers(column), posinf=0, neginf=0))
            keys.append([0, values[-1], values[0], (values / len(values)).sum()])
    return _ranks(np.array(keys))


def _level_ranks(codes: Codes, hashes: Signatures, target: Table | None) -> Codes:
    """Levels by their mean `target`, or classes by their size, as far as that is clearly unusual.

    Chance differences would swap when any row goes, and give a rare level's labels away. So the
    rest go by the least hash of their rows, which only the loss of that row changes. `target` holds
    ranks, whose sums are exact in any order.
    """
    is_known = codes >= 0
    sizes, least = np.bincount(codes[is_known]), np.full(codes.max() + 1, np.inf)
    np.minimum.at(least, codes[is_known], hashes[is_known].astype(float))
    if target is None:
        excess = sizes.mean() - sizes
    else:
        excess = np.bincount(codes[is_known], target[is_known] - target.mean())
        excess = excess / (np.sort(target).std() or 1)
    bound = CLEAR * np.sqrt(sizes + PRIOR_ROWS)
    return _ranks(np.column_stack([(excess - excess.clip(-bound, bound)) / sizes, least, -sizes]))


def _ranks(keys: Table) -> Codes:
    return np.unique(keys + 0.0, axis=0, return_inverse=True)[1].ravel()


def _signatures(values: Any) -> Signatures:
    if np.ndim(values) > 1:
        return mixed(*map(_signatures, np.asarray(values).T))
    column = values if isinstance(values, pd.Series) else pd.Series(np.asarray(values))
    if column.dtype == object or holds_collections(column):
        column = pd.Series(as_numbers(column)) if kind_of(column) == "number" else column.map(repr)
    return mixed(pd.util.hash_pandas_object(column, index=False))


def _ties(signatures: Signatures) -> Iterator[Codes]:
    """The positions in each group of equal signatures."""
    values, counts = np.unique(signatures, return_counts=True)
    return (np.flatnonzero(signatures == value) for value in values[counts > 1])


def _are_twins(columns: pd.DataFrame) -> bool:
    if any(kind_of(column) != "number" for _, column in columns.items()):
        return False
    first, *others = (as_numbers(column) for _, column in columns.items())
    return all(np.array_equal(first, other, equal_nan=True) for other in others)


def _renamed(column: pd.Series, levels: pd.Index, dtype: Any) -> Any:
    """Each level is called by its rank. Those that the training rows lack share one more name."""
    codes, present = category_codes(column)
    known = levels.get_indexer(present.astype(object))
    new_codes = np.append(np.where(known < 0, len(levels), known), -1)[codes]
    is_categorical = isinstance(dtype, pd.CategoricalDtype)
    names = pd.RangeIndex(len(levels) + 1)
    if not (is_categorical and is_numeric_dtype(dtype.categories)):
        names = names.astype(str).str.zfill(len(str(len(levels))))
    renamed = pd.Series(pd.Categorical.from_codes(new_codes, names))
    return renamed if is_categorical else renamed.astype(object).astype(dtype)
