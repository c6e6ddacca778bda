"""A table of any kinds of column as numbers, by what its training rows held."""

import numpy as np
import pandas as pd

from tabsym.data.columns import as_numbers, category_codes, kind_of, varies
from tabsym.errors import TabsymError
from tabsym.symmetries import Table

MOST_INDICATORS = 32


class Encoder:
    """Codes for categories and seconds for times, then z-scores.

    What is missing, infinite or a new level gets the mean. A constant column becomes zero.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self.kinds = [kind_of(column) for _, column in frame.items()]
        self.levels = {
            at: category_codes(frame.iloc[:, at])[1].astype(object)
            for at, kind in enumerate(self.kinds)
            if kind == "category"
        }
        self._learn(self._numbers(frame))

    def _learn(self, known: Table) -> None:
        self.varying = varies(known)
        self.means = np.nanmean(known[:, self.varying], axis=0)
        self.stds = np.nanstd(known[:, self.varying], axis=0)

    def __call__(self, frame: pd.DataFrame) -> Table:
        scores = np.zeros(frame.shape)
        scores[:, self.varying] = (self._numbers(frame)[:, self.varying] - self.means) / self.stds
        return np.where(np.isnan(scores), 0, scores)

    def _numbers(self, frame: pd.DataFrame) -> Table:
        numbers = np.full(frame.shape, np.nan)
        for at, (name, column) in enumerate(frame.items()):
            if at in self.levels:
                numbers[:, at] = self._codes(column, self.levels[at])
            elif kind_of(column) == self.kinds[at]:
                numbers[:, at] = as_numbers(column)
            elif column.notna().any():
                raise TabsymError(
                    f"Column {name!r} held a {self.kinds[at]} in each training row, and now holds "
                    f"{column.dropna().iloc[0]!r}. Give it the same type."
                )
        return np.where(np.isinf(numbers), np.nan, numbers)

    @staticmethod
    def _codes(column: pd.Series, levels: pd.Index) -> Table:
        cells = column.astype(object)
        codes = levels.get_indexer(cells)
        # A mixture in the training rows was read as text.
        codes = np.where(codes < 0, levels.get_indexer(cells.map(str)), codes)
        return np.where((codes < 0) | column.isna(), np.nan, codes)


class IndicatorEncoder(Encoder):
    """A column of 0 and 1 for each common level, so that no name matters. Numbers stay as they are.

    A level is common if it occurs twice and fewer than 32 others are as frequent.
    """

    def _learn(self, known: Table) -> None:
        self.common = {at: _common_codes(known[:, at]) for at in self.levels}

    def __call__(self, frame: pd.DataFrame) -> Table:
        return np.hstack(
            [
                column[:, None] == self.common[at] if at in self.common else column[:, None]
                for at, column in enumerate(self._numbers(frame).T)
            ]
        ).astype(np.float64)


def _common_codes(column: Table) -> Table:
    """With -1, which no cell has, if none is common: a table needs a column."""
    codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    too_rare = max([1, *np.sort(counts)[:-MOST_INDICATORS]])
    common: Table = codes[counts > too_rare]
    return common if len(common) else np.array([-1.0])
