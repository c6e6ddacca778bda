"""Encode a table with any kinds of column as numbers, as fitted on its training rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import iqr

from tabsym.data.columns import TypedColumn, varies
from tabsym.data.levels import LevelColumns, content_folds
from tabsym.data.wide_levels import WideCategories, over_budget
from tabsym.symmetries import Codes, Table

# A query may lie this many standard deviations beyond the training rows. Further out, one cell
# would swamp its row.
FURTHEST_SIGMAS = 4.0
# A cell this many typical deviations from the median is wild. It is not a round number, so that no
# whole-number cell lies on the limit.
WILD_DEVIATIONS = np.exp(4)


class Intake(NamedTuple):
    """The preprocessing that a model needs."""

    scaled: bool = True
    filled: bool = True  # a missing cell gets the mean; otherwise it stays NaN
    by_level: bool = False  # a category becomes `LevelColumns`, and not one column of codes
    damped: bool = True  # before a column is scaled
    narrow: bool = False  # each column is costly, so all categories share a budget of them
    distinct: bool = False  # copies of a row would make it too sure, so they are dropped
    shuffled: bool = False  # it reads rows in order, so they are put in the canonical order
    balanced: bool = False  # it overlooks how common each class is, so rarer ones are repeated
    calibrated: bool = False  # it misjudges a rare class, so its probabilities are corrected


class Damping(NamedTuple):
    """Keeps the bulk of a column nearly as it is, pulls in its tails, and clips its wild cells."""

    median: float
    unit: float
    low: float
    high: float

    @classmethod
    def of(cls, cells: Table, rounding: float) -> "Damping":
        known = cells[~np.isnan(cells)]
        median = float(np.median(known))
        deviations = abs(known - median)
        is_off = (deviations > rounding * abs(median)) | (deviations == deviations.max())
        # Cells at the median do not count, so that a column of mostly zeros has a unit too.
        typical = np.quantile(deviations[is_off], 0.5, method="lower")
        tame = known[deviations / WILD_DEVIATIONS < typical]
        # For a normal distribution, each of the first two is the standard deviation.
        unit = max(iqr(known) / 1.349, iqr(tame, rng=(2.5, 97.5)) / 3.92, typical / 3.92)
        return cls(median, unit, tame.min() - 2 * unit, tame.max() + 2 * unit)

    def __call__(self, cells: Table) -> Table:
        scores = (cells.clip(self.low, self.high) - self.median) / self.unit
        return np.asarray(3 * np.arcsinh(np.arcsinh(scores / 3)))


class Scale(NamedTuple):
    """One column's scaling. The unit is infinite if the training rows are constant or empty."""

    centre: float = 0.0
    unit: float = 1.0
    low: float = -np.inf
    high: float = np.inf
    damping: Damping | None = None

    @classmethod
    def of(cls, cells: Table, intake: Intake, rounding: float) -> "Scale":
        if not varies(cells, rounding if intake.scaled else 0.0):
            return cls(unit=np.inf)
        damping = Damping.of(cells, rounding) if intake.scaled and intake.damped else None
        cells = damping(cells) if damping else cells
        low, high = float(np.nanmin(cells)), float(np.nanmax(cells))
        if not intake.scaled:  # in float32, a large offset such as a time's eats the differences
            return cls(centre=np.clip(0, low, high))
        size = max(-low, high)  # so that no square overflows
        ordered = np.sort(cells / size)  # so that no sum depends on the order of the rows
        mean, spread = (float(of(ordered) * size) for of in (np.nanmean, np.nanstd))
        margin = FURTHEST_SIGMAS * spread
        return cls(mean, spread, low - margin, high + margin, damping)

    def __call__(self, cells: Table) -> Table:
        cells = self.damping(cells) if self.damping else cells
        return np.asarray((cells.clip(self.low, self.high) - self.centre) / self.unit)


class Encoder:
    """Seconds for times, codes for categories, and then what the model's `Intake` asks for.

    Infinity and a new level count as missing. With no intake, it gives plain z-scores.
    """

    columns: list[TypedColumn]
    steps: list[Scale | LevelColumns]
    wide: WideCategories | None = None

    def __init__(self, intake: Intake | None = None) -> None:
        self.intake = intake or Intake(damped=False)

    def fit(self, frame: pd.DataFrame, labels: Codes | None = None) -> Table:
        """Learn from the training rows, and return them encoded. `by_level` needs their labels."""
        self.columns = [TypedColumn.of(column) for _, column in frame.items()]
        numbers = self.numbers(frame)
        is_category = [typed.kind == "category" for typed in self.columns]
        self.steps, parts = [], []
        folds, costly = None, []
        if self.intake.narrow and labels is not None:
            categories = {at: cells for at, cells in enumerate(numbers) if is_category[at]}
            if costly := over_budget(categories, labels.max() + 1):
                folds = content_folds(numbers, is_category, labels)
                self.wide = WideCategories(costly)
                parts.append(self.wide.fit(numbers, labels, folds))
        for at, (name, typed, cells) in enumerate(zip(frame, self.columns, numbers, strict=True)):
            step: Scale | LevelColumns
            if at in costly:  # only its gaps are left to show
                step = Scale(unit=np.inf)
                parts.append(step(cells))
            elif self.intake.by_level and typed.kind == "category":
                assert labels is not None
                step = LevelColumns(name, cells, labels)
                if step.has_shares and folds is None:
                    folds = content_folds(numbers, is_category, labels)
                parts.append(step.of_training(cells, labels, folds))
            else:
                step = Scale.of(cells, self.intake, typed.rounding)
                parts.append(step(cells))
            self.steps.append(step)
        return self._joined(parts)

    def __call__(self, frame: pd.DataFrame) -> Table:
        numbers = self.numbers(frame)
        parts = [step(cells) for step, cells in zip(self.steps, numbers, strict=True)]
        return self._joined([self.wide(numbers), *parts] if self.wide else parts)

    def numbers(self, frame: pd.DataFrame) -> list[Table]:
        pairs = zip(self.columns, frame.items(), strict=True)
        return [typed.numbers(column) for typed, (_, column) in pairs]

    def _joined(self, parts: list[Table]) -> Table:
        table = np.column_stack(parts)
        if self.intake.filled:
            table[np.isnan(table)] = 0
        return table

    def __setstate__(self, state: dict[str, object]) -> None:
        from tabsym.data.migrations import encoder_state

        vars(self).update(encoder_state(state))


IndicatorEncoder = Encoder  # pickles of format 1 use this name
