"""A table for a paper, as CSV and LaTeX."""

from dataclasses import dataclass

import pandas as pd

from tabsym.latex import latex_table
from tabsym.reporting.style import figure_width, has_stamp


@dataclass(frozen=True)
class TypesetTable:
    caption: str
    values: pd.DataFrame  # the numbers in full, for the CSV
    shown: pd.DataFrame  # the cells as text; the index is the first column
    marks: pd.DataFrame | None = None  # "best" or "not_worse" for some of the shown cells

    def csv(self, preset: str) -> str:
        text: str = self.values.assign(preset=preset).to_csv(index=False, lineterminator="\n")
        return text

    def latex(self, preset: str, label: str = "tabsym") -> str:
        caption = f"{self.caption} Preset: {preset}." if has_stamp() else self.caption
        return latex_table(self.cells(), caption, align="r", label=label, width=figure_width())

    def cells(self) -> list[list[tuple[str, str]]]:
        """The text and mark of every cell, header first."""
        marks = pd.DataFrame() if self.marks is None else self.marks
        if not marks.index.equals(self.shown.index):
            marks = marks.reindex(self.shown.index)
        if not marks.columns.equals(self.shown.columns):  # two models may share a label
            marks = marks.reindex(columns=self.shown.columns)
        marks = marks.astype(object).fillna("")
        header = [(str(name), "") for name in (self.shown.index.name or "", *self.shown.columns)]
        body = [
            [(str(name), ""), *zip(row, marked, strict=True)]
            for (name, row), marked in zip(self.shown.iterrows(), marks.to_numpy(), strict=True)
        ]
        return [header, *body]


def best_marks(values: pd.Series, places: int, *, lowest: bool = False) -> pd.Series:
    """For the best value, and any that looks the same at that many decimals."""
    shown = values.astype(float).round(places)
    return shown.eq(shown.min() if lowest else shown.max()).map({True: "best", False: ""})
