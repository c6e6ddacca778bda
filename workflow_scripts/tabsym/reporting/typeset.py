"""A table for a paper, as CSV and LaTeX."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from tabsym.latex import latex_table
from tabsym.reporting.style import figure_settings, figure_width, in_millions, pretraining_of
from tabsym.wording import MISSING, decimals

PRETRAINING = "Params/\nsteps"


@dataclass(frozen=True)
class TypesetTable:
    caption: str
    values: pd.DataFrame  # the numbers in full, for the CSV
    shown: pd.DataFrame  # the cells as text; the index is the first column
    marks: pd.DataFrame | None = None  # "best" or "not_worse" for some columns, row by row

    def latex(self, preset: str, label: str = "tabsym") -> str:
        caption = f"{self.caption} Preset: {preset}." if figure_settings().stamp else self.caption
        return latex_table(self.cells(), caption, align="r", label=label, width=figure_width())

    def cells(self) -> list[list[tuple[str, str]]]:
        """The text and mark of every cell, header first."""
        marks = pd.DataFrame(index=self.shown.index) if self.marks is None else self.marks
        if not marks.columns.equals(self.shown.columns):  # two models may share a label
            marks = marks.reindex(columns=self.shown.columns)
        marks = marks.astype(object).fillna("")
        header = [(str(name), "") for name in (self.shown.index.name or "", *self.shown.columns)]
        body = [
            [(str(name), ""), *zip(row, marked, strict=True)]
            for (name, row), marked in zip(self.shown.iterrows(), marks.to_numpy(), strict=True)
        ]
        return [header, *body]


def in_decimals(rows: pd.DataFrame, headings: Mapping[str, str]) -> pd.DataFrame:
    """Return these columns as text, under their headings."""
    return rows[list(headings)].map(decimals).rename(columns=headings)


def without_blank_columns(shown: pd.DataFrame) -> pd.DataFrame:
    return shown.loc[:, (shown != MISSING).any()]


def best_marks(values: pd.Series, places: int, *, lowest: bool = False) -> pd.Series:
    """Mark the best value, and any that looks the same at that many decimals."""
    shown = values.astype(float).round(places)
    return shown.eq(shown.min() if lowest else shown.max()).map({True: "best", False: ""})


def pretraining_column(models: Iterable[str]) -> dict[str, list[str]]:
    """Return a column of parameters and steps by its heading, if any model was pretrained."""
    cells = [
        "/".join(map(_in_short, counts)) if counts else MISSING
        for counts in map(pretraining_of, models)
    ]
    return {PRETRAINING: cells} if set(cells) - {MISSING} else {}


def pretraining_note(models: Iterable[str]) -> str:
    """Explain that column in a caption, and say what is unequal. It starts with a space."""
    if not (counts := list(filter(None, map(pretraining_of, models)))):
        return ""
    unequal = [
        f"{least} to {most} {name}"
        for name, values in zip(("parameters", "steps"), zip(*counts, strict=True), strict=True)
        if (least := _in_short(min(values))) != (most := _in_short(max(values)))
    ]
    note = " Params/steps: the parameters and steps of a model that tabsym pretrained."
    return f"{note} These are unequal: {', and '.join(unequal)}." if unequal else note


def _in_short(count: int) -> str:
    if count > 100_000:
        return in_millions(count)
    return str(count) if count < 1000 else f"{round(count / 1000, 1 if count < 10_000 else 0):g}k"
