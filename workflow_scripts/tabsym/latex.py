"""A table for a paper, in LaTeX. Its text stays text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tabsym.wording import MISSING

# What pandas leaves unescaped, and LaTeX's default font encoding would misprint.
LATEX = str.maketrans(
    {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "±": r"$\pm$",
        "²": r"$^2$",
        "≤": r"$\leq$",
        MISSING: "--",
    }
)
LATEX_MARKS = {"best": "textbf:--rwrap;", "not_worse": "underline:--rwrap;", "": ""}


def latex_table(cells: Sequence[Sequence[tuple[str, str]]], caption: str, *, align: str) -> str:
    """`cells` has the text and the mark of each cell, header first."""
    header, *body = cells
    texts = pd.DataFrame([[text for text, _ in row] for row in body], columns=range(len(header)))
    marks = np.reshape([LATEX_MARKS[mark] for row in body for _, mark in row], texts.shape)
    styled = texts.style.hide().format(escape="latex").apply(lambda _: marks, axis=None)
    table = styled.format_index(lambda column: _escaped(header[column][0]), axis=1).to_latex(
        caption=_escaped(caption),
        environment="table*",
        position_float="centering",
        column_format="l" + align * (len(header) - 1),
        hrules=True,
    )
    small = table.replace("\\centering", "\\centering\\scriptsize", 1)
    return f"% Needs \\usepackage{{booktabs}}.\n{small.translate(LATEX)}"


def _escaped(text: str) -> str:
    cell = pd.DataFrame([[text.replace("\n", " ")]]).style.hide().hide(axis=1)
    return str(cell.format(escape="latex").to_string()).rstrip("\n")
