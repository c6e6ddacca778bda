"""A table for a paper, as CSV, LaTeX and a figure."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tabsym.files import write_text
from tabsym.latex import latex_table
from tabsym.reporting.style import PAGE_WIDTH, save_figure

FONT_SIZE = 7.5
ROW_INCHES, CHARACTER_INCHES = 0.19, 0.066


@dataclass(frozen=True)
class TypesetTable:
    caption: str
    values: pd.DataFrame  # the numbers in full, for the CSV
    shown: pd.DataFrame  # the cells as text; the index is the first column
    marks: pd.DataFrame | None = None  # "best" or "not_worse" for some of the shown cells

    def save(self, texts: Sequence[Path], figures: Sequence[Path], preset: str) -> None:
        csv, latex = texts
        write_text(csv, self.csv(preset))
        write_text(latex, self.latex(preset))
        save_figure(self.figure(), figures, preset)

    def csv(self, preset: str) -> str:
        text: str = self.values.assign(preset=preset).to_csv(index=False, lineterminator="\n")
        return text

    def latex(self, preset: str) -> str:
        return latex_table(self.cells(), f"{self.caption} Preset: {preset}.", align="r")

    def figure(self) -> Figure:
        cells = self.cells()
        characters = [
            max(len(line) for text, _ in column for line in text.split("\n")) + 2
            for column in zip(*cells, strict=True)
        ]
        right_edges = np.cumsum(characters) * CHARACTER_INCHES
        right_edges *= max(1, 0.7 * PAGE_WIDTH / right_edges[-1])
        width, header_lines = right_edges[-1], max(text.count("\n") for text, _ in cells[0]) + 1
        top, bottom = -0.75 * header_lines + 0.1, len(cells) - 0.4

        figure = Figure(figsize=(width, (bottom - top) * ROW_INCHES))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(bottom, top))
        axes.set_axis_off()
        axes.hlines([top, 0.45, bottom], 0, width, "black", lw=[0.9, 0.5, 0.9], clip_on=False)
        caption = textwrap.fill(self.caption, int(width / CHARACTER_INCHES * 1.1))
        axes.set_title(caption, loc="left", fontsize=FONT_SIZE)
        for y, row in enumerate(cells):
            for column, (text, mark) in enumerate(row):
                x = right_edges[column] if column else 0
                axes.text(
                    x,
                    y + 0.3,
                    text,
                    ha="right" if column else "left",
                    va="bottom",
                    fontsize=FONT_SIZE,
                    fontweight="bold" if mark == "best" else "normal",
                    parse_math=False,
                )
                if mark == "not_worse":
                    axes.hlines(
                        y + 0.33, x - 0.92 * len(text) * CHARACTER_INCHES, x, "black", lw=0.5
                    )
        return figure

    def cells(self) -> list[list[tuple[str, str]]]:
        """The text and mark of every cell, header first."""
        marks = pd.DataFrame() if self.marks is None else self.marks
        marks = marks.reindex(index=self.shown.index, columns=self.shown.columns).fillna("")
        header = [(str(name), "") for name in (self.shown.index.name or "", *self.shown.columns)]
        body = [
            [(str(name), ""), *zip(row, marked, strict=True)]
            for (name, row), marked in zip(self.shown.iterrows(), marks.to_numpy(), strict=True)
        ]
        return [header, *body]
