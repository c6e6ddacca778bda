"""A table for a paper, as CSV, LaTeX and a figure."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from tabsym.files import write_text
from tabsym.latex import latex_table
from tabsym.reporting.saving import MARGIN, save_figure
from tabsym.reporting.style import figure_width, has_stamp

SMALLEST_TYPE, LARGEST_TYPE = 5, 7.5  # points
ROW_INCHES_PER_POINT = 0.025


@dataclass(frozen=True)
class TypesetTable:
    caption: str
    values: pd.DataFrame  # the numbers in full, for the CSV
    shown: pd.DataFrame  # the cells as text; the index is the first column
    marks: pd.DataFrame | None = None  # "best" or "not_worse" for some of the shown cells

    def save(self, texts: Sequence[Path], figures: Sequence[Path], preset: str) -> None:
        csv, latex = texts
        write_text(csv, self.csv(preset))
        write_text(latex, self.latex(preset, latex.stem))
        save_figure(self.figure(), figures, preset)

    def csv(self, preset: str) -> str:
        text: str = self.values.assign(preset=preset).to_csv(index=False, lineterminator="\n")
        return text

    def latex(self, preset: str, label: str = "tabsym") -> str:
        caption = self.caption + f" Preset: {preset}." * has_stamp()
        return latex_table(self.cells(), caption, align="r", label=label, width=figure_width())

    def figure(self) -> Figure:
        """Columns that do not fit the figure's width in legible type continue below."""
        columns, width = list(zip(*self.cells(), strict=True)), figure_width() - 2 * MARGIN
        points = list(map(_width_per_point, columns))
        size = min(max(width / sum(points), SMALLEST_TYPE), LARGEST_TYPE)
        blocks = even_blocks(points, width / size)
        size = min(size, *(width / sum(points[c] for c in block) for block in blocks))
        header = 0.75 * max(column[0][0].count("\n") + 1 for column in columns)
        pitch = len(columns[0]) + header + 0.3  # in rows, from one block to the next

        height = len(blocks) * pitch
        figure = Figure(figsize=(figure_width(), height * size * ROW_INCHES_PER_POINT))
        area = (MARGIN / figure_width(), 0, width / figure_width(), 1)
        axes = figure.add_axes(area, xlim=(0, width), ylim=(height - header - 0.6, -header))
        axes.set_axis_off()
        caption = textwrap.fill(self.caption, int(width / size * 72 / 0.56))
        axes.set_title(caption, loc="left", fontsize=size)
        for number, block in enumerate(blocks):
            edges = np.cumsum([points[c] for c in block])
            edges *= min(width / edges[-1], 1.6 * size)
            rules = number * pitch + np.array([0.1 - header, 0.45, len(columns[0]) - 0.4])
            axes.hlines(rules, 0, edges[-1], "black", lw=[0.9, 0.5, 0.9], clip_on=False)
            for column, edge in zip(block, edges, strict=True):
                _draw_column(axes, columns[column], edge if column else 0, number * pitch, size)
        return figure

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


def _width_per_point(column: Sequence[tuple[str, str]]) -> float:
    """Inches for each point of the type's size, with the gap to the next column."""
    widest = max(
        _inches(line, mark == "best") for text, mark in column for line in text.split("\n")
    )
    return widest + 0.8 / 72


def _inches(line: str, is_bold: bool) -> float:
    return _measured(re.sub(r"\d", "0", line), is_bold)  # digits are equally wide


@cache
def _measured(line: str, is_bold: bool) -> float:
    font = FontProperties(size=100, weight="bold" if is_bold else "normal")
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] / 7200


def even_blocks(widths: Sequence[float], room: float) -> list[list[int]]:
    """The columns in as few blocks as fit, of like widths. Each block repeats column 0."""

    def filled(limit: float) -> list[list[int]]:
        blocks = [[0]]
        for column in range(1, len(widths)):
            needed = sum(widths[c] for c in [*blocks[-1], column])
            if len(blocks[-1]) > 1 and needed > limit + 1e-9:
                blocks.append([0])
            blocks[-1].append(column)
        return blocks

    narrowest_first = (filled(limit) for limit in np.linspace(room / 2, room, 21))
    return min(narrowest_first, key=len)


def _draw_column(
    axes: Axes, column: Sequence[tuple[str, str]], x: float, top: float, size: float
) -> None:
    for row, (text, mark) in enumerate(column):
        y, weight = top + row + 0.3, "bold" if mark == "best" else "normal"
        axes.text(x, y, text, ha="right" if x else "left", va="bottom", size=size, weight=weight)
        if mark == "not_worse":
            axes.hlines(y + 0.03, x - size * _inches(text, False), x, "black", lw=0.5)


def best_marks(values: pd.Series, places: int, *, lowest: bool = False) -> pd.Series:
    """For the best value, and any that looks the same at that many decimals."""
    shown = values.astype(float).round(places)
    return shown.eq(shown.min() if lowest else shown.max()).map({True: "best", False: ""})
