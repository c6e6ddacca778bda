"""The one way from a table of any kinds of column to numbers, by what its training rows held."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tabsym.data.columns import TypedColumn, varies
from tabsym.data.levels import LevelColumns, content_folds
from tabsym.symmetries import Codes, Table

# A query may lie this many standard deviations beyond the training rows. Further out, one cell
# would swamp its row.
FURTHEST_SIGMAS = 4.0


class Intake(NamedTuple):
    """What a model needs of its table."""

    scaled: bool = True
    filled: bool = True  # a missing cell gets the mean; otherwise it stays NaN
    by_level: bool = False  # a category becomes `LevelColumns`, and not one column of codes


class Scale(NamedTuple):
    """Of one column. One that is constant or empty in the training rows has an infinite unit."""

    centre: float = 0.0
    unit: float = 1.0
    low: float = -np.inf
    high: float = np.inf

    @classmethod
    def of(cls, cells: Table, *, scaled: bool, rounding: float = 0.0) -> "Scale":
        if not varies(cells, rounding * scaled):
            return cls(unit=np.inf)
        low, high = float(np.nanmin(cells)), float(np.nanmax(cells))
        if not scaled:  # in float32, a large offset such as a time's would eat the differences
            return cls(centre=np.clip(0, low, high))
        size = max(-low, high)  # so that no square overflows
        ordered = np.sort(cells / size)  # so that no sum depends on the order of the rows
        mean, spread = (float(of(ordered) * size) for of in (np.nanmean, np.nanstd))
        return cls(mean, spread, low - FURTHEST_SIGMAS * spread, high + FURTHEST_SIGMAS * spread)

    def __call__(self, cells: Table) -> Table:
        return np.asarray((cells.clip(self.low, self.high) - self.centre) / self.unit)


class Encoder:
    """Seconds for times, codes for categories, and then what the model's `Intake` asks for.

    Infinity and a new level count as missing.
    """

    columns: list[TypedColumn]
    steps: list[Scale | LevelColumns]

    def __init__(self, intake: Intake | None = None) -> None:
        self.intake = intake or Intake()

    def fit(self, frame: pd.DataFrame, labels: Codes | None = None) -> Table:
        """Learn from the training rows, and return them encoded. `by_level` needs their labels."""
        self.columns = [TypedColumn.of(column) for _, column in frame.items()]
        numbers, self.steps, parts = self.numbers(frame), [], []
        is_category = [typed.kind == "category" for typed in self.columns]
        folds = None
        for name, typed, cells in zip(frame, self.columns, numbers, strict=True):
            if not (self.intake.by_level and typed.kind == "category"):
                self.steps.append(
                    Scale.of(cells, scaled=self.intake.scaled, rounding=typed.rounding)
                )
                parts.append(self.steps[-1](cells))
                continue
            assert labels is not None
            self.steps.append(step := LevelColumns(name, cells, labels))
            if step.has_shares and folds is None:
                folds = content_folds(numbers, is_category, labels)
            parts.append(step.of_training(cells, labels, folds))
        return self._joined(parts)

    def __call__(self, frame: pd.DataFrame) -> Table:
        pairs = zip(self.steps, self.numbers(frame), strict=True)
        return self._joined([step(cells) for step, cells in pairs])

    def numbers(self, frame: pd.DataFrame) -> list[Table]:
        pairs = zip(self.columns, frame.items(), strict=True)
        return [typed.numbers(column) for typed, (_, column) in pairs]

    def _joined(self, parts: list[Table]) -> Table:
        table = np.column_stack(parts)
        return np.nan_to_num(table, copy=False) if self.intake.filled else table

    def __setstate__(self, state: dict[str, object]) -> None:
        from tabsym.data.migrations import encoder_state

        vars(self).update(encoder_state(state))


def __getattr__(name: str) -> type:
    """Pickles of format 1 name a second class."""
    if name != "IndicatorEncoder":
        raise AttributeError(name)
    return Encoder
