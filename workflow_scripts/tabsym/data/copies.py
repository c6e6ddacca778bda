"""Telling copies of a row, as a join or oversampling leaves them, from rows that merely agree."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsym.data.columns import factorised
from tabsym.symmetries import Codes

# With fewer distinct rows than this, their counts are most of what a table says.
FEWEST_DISTINCT_ROWS = 32
# A row this many times as frequent as is usual in its class is a common case, such as all zeros.
COMMON_CASE = 10
# Copies differ in their labels at most this often, relative to any two rows.
MOST_CONFLICTS = 0.1


def is_copy(frame: pd.DataFrame, labels: Codes) -> NDArray[np.bool_]:
    """Return which rows only repeat an earlier one, and so say nothing new."""
    codes = pd.DataFrame(np.column_stack([factorised(column)[0] for _, column in frame.items()]))
    rows = codes.groupby(list(codes), sort=False).ngroup()
    if not FEWEST_DISTINCT_ROWS <= rows.nunique() < len(rows):
        return np.zeros(len(rows), bool)
    labelled = rows * (labels.max() + 1) + labels
    repeats = labelled.groupby(labelled)
    counts, earlier = repeats.transform("size"), repeats.cumcount()
    conflicts = 1 - _equal_pairs(labelled) / _equal_pairs(rows)
    if conflicts > MOST_CONFLICTS * (1 - _equal_pairs(pd.Series(labels))):
        # Equal rows are separate observations, but the whole table may be there several times.
        return np.asarray(earlier % np.gcd.reduce(counts.to_numpy()) > 0)
    by_chance = np.prod([_equal_pairs(codes[at]) for at in codes])
    usual = counts.where(earlier == 0).groupby(labels).transform("median")
    is_beyond_chance = _equal_pairs(rows) > 2 * by_chance
    return np.asarray((earlier > 0) & (counts < COMMON_CASE * usual) & is_beyond_chance)


def _equal_pairs(values: pd.Series) -> float:
    """Return the share of all pairs of rows that have the same value."""
    counts = values.value_counts().to_numpy()
    return float(counts @ (counts - 1) / (len(values) * (len(values) - 1)))
