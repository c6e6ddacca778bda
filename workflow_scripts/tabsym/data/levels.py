"""A category as columns that depend neither on its levels' names nor on any order."""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from tabsym.errors import TabsymWarning
from tabsym.symmetries import Codes, Table

MOST_INDICATORS = 32
FOLDS = 10
# A level's class shares start from this many rows of the whole table's.
PRIOR_ROWS = 4.0


class LevelColumns:
    """A column of 0 and 1 for each level that occurs twice, unless `most` others are as frequent.

    If that leaves such a level out, each class also gets a column: its share among the rows of the
    level. A training row gets the share in the other folds, since its own label would leak.
    """

    def __init__(
        self, name: object, codes: Table, labels: Codes, most: int = MOST_INDICATORS
    ) -> None:
        levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
        if len(levels) > 1 and counts.max() == 1:
            warnings.warn(
                f"Column {name!r} has no value twice, so the model can learn nothing from it. If "
                "it holds numbers or times, give it that type.",
                TabsymWarning,
                stacklevel=4,
            )
        too_rare = max([1, *np.sort(counts)[::-1][most:]])
        self.common, self.has_shares = levels[counts > too_rare], too_rare > 1
        if not (len(self.common) or self.has_shares):
            self.common = np.array([-1.0])  # no cell has this code, and a table needs a column
        if self.has_shares:
            self.counts = _counts(codes, labels, len(levels))
            self.overall = np.bincount(labels) / len(labels)
            self.spread = np.sqrt(np.square(self._excess(self.counts, codes)).mean()) or 1.0

    def __call__(self, codes: Table) -> Table:
        shares = [self._excess(self.counts, codes) / self.spread] if self.has_shares else []
        return np.hstack([codes[:, None] == self.common, *shares], dtype=np.float64)

    def of_training(self, codes: Table, labels: Codes, folds: Codes | None) -> Table:
        columns = self(codes)
        for fold in range(FOLDS) if self.has_shares else ():
            is_held = folds == fold
            others = _counts(np.where(is_held, np.nan, codes), labels, len(self.counts) - 1)
            columns[is_held, len(self.common) :] = (
                self._excess(others, codes[is_held]) / self.spread
            )
        return columns

    def _excess(self, counts: Codes, codes: Table) -> Table:
        """Each class's share in the row's level, beyond its share in the table."""
        found = counts[np.nan_to_num(codes, nan=-1).astype(int)]
        rows = found.sum(axis=1, keepdims=True)
        excess: Table = (found - rows * self.overall) / (rows + PRIOR_ROWS)
        return excess


def _counts(codes: Table, labels: Codes, levels: int) -> Codes:
    """(levels + 1, classes). The last row, for what is missing or new, is empty."""
    counts, is_known = np.zeros((levels + 1, labels.max() + 1), np.int64), ~np.isnan(codes)
    np.add.at(counts, (codes[is_known].astype(int), labels[is_known]), 1)
    return counts


def content_folds(columns: list[Table], is_category: list[bool], labels: Codes) -> Codes:
    """A fold for each row, from a hash that no order, name or monotone warp changes."""
    keys = np.zeros(len(labels), np.uint64)
    for cells, has_levels in zip(columns, is_category, strict=True):
        first, last = (rankdata(cells, side, nan_policy="omit") for side in ("min", "max"))
        # The size of a cell's level, or its distance from the middle rank.
        trait = last - first if has_levels else abs(first + last - np.isfinite(cells).sum() - 1)
        keys += pd.util.hash_array(np.nan_to_num(trait, nan=-1).astype(np.int64))
    # Equal rows are numbered. They can trade their numbers unnoticed.
    rows = pd.DataFrame(np.column_stack([*columns, labels]))
    repeats = rows.groupby(list(rows), dropna=False, sort=False).cumcount().to_numpy(np.uint64)
    return np.asarray(pd.util.hash_array(keys + repeats) % FOLDS, np.int64)
