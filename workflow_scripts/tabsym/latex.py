"""A table for a paper, in LaTeX. Its text stays text."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tabsym.settings.figures import MATHEMATICS
from tabsym.wording import MISSING

# What pandas leaves unescaped, and LaTeX would misprint or take for an argument.
LATEX = str.maketrans(
    {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "²": r"$^2$",
        "≤": r"$\leq$",
        "\N{DAGGER}": r"$^\dagger$",
        MISSING: "--",
    }
)
LATEX_MARKS = {"best": "textbf:--rwrap;", "not_worse": "underline:--rwrap;", "": ""}
CHARACTER_INCHES, PADDING_INCHES = 0.053, 0.056  # in \scriptsize, with our \tabcolsep
COLUMN_INCHES, TEXT_INCHES = 3.3, 6.75  # of a paper in two columns
SMALLEST_SCALE = 0.75  # leaves type of 5 points
SHRUNK = r"\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{\g<0>}"


def latex_table(
    cells: Sequence[Sequence[tuple[str, str]]],
    caption: str,
    *,
    align: str,
    label: str,
    width: float = TEXT_INCHES,
) -> str:
    """`cells` has the text and the mark of each cell, header first. A table that is too wide for
    a column takes both, unless `width` asks for one and it stays legible when scaled down."""
    header, *body = cells
    escaped = _escaped([caption, *(text for row in cells for text, _ in row)])
    texts = pd.DataFrame([[escaped[t] for t, _ in row] for row in body], columns=range(len(header)))
    marks = np.reshape([LATEX_MARKS[mark] for row in body for _, mark in row], texts.shape)
    inches = sum(
        PADDING_INCHES + CHARACTER_INCHES * max(len(s) for t, _ in column for s in t.split("\n"))
        for column in zip(*cells, strict=True)
    )
    wants_a_column = abs(width - COLUMN_INCHES) < abs(width - TEXT_INCHES)
    widest_in_a_column = COLUMN_INCHES / (SMALLEST_SCALE if wants_a_column else 1)
    environment, room = (
        ("table", COLUMN_INCHES) if inches <= widest_in_a_column else ("table*", TEXT_INCHES)
    )
    styled = texts.style.hide().apply(lambda _: marks, axis=None)
    table = styled.format_index(lambda column: escaped[header[column][0]], axis=1).to_latex(
        caption=escaped[caption],
        label=f"tab:{label}",
        environment=environment,
        position_float="centering",
        column_format="l" + align * (len(header) - 1),
        hrules=True,
    )
    table = table.replace("\\centering", r"\centering\scriptsize\setlength{\tabcolsep}{2pt}", 1)
    if inches <= room:
        return f"% Needs \\usepackage{{booktabs}}.\n{table}"
    table = re.sub(r"(?s)\\begin{tabular}.*\\end{tabular}", SHRUNK, table)
    return f"% Needs \\usepackage{{booktabs,graphicx}}.\n{table}"


def _escaped(texts: Sequence[str]) -> dict[str, str]:
    """Each of `texts` in LaTeX. Lines are stacked, and marked mathematics is kept."""
    lines = {text: [MATHEMATICS.split(line) for line in text.split("\n")] for text in texts}
    plain = list({part for text in lines.values() for line in text for part in line[::2]})
    styled = pd.DataFrame(plain).style.hide().hide(axis=1).format(escape="latex")
    safe = dict(zip(plain, styled.to_string().translate(LATEX).split("\n"), strict=False))

    def joined(parts: list[str]) -> str:
        return "".join(f"${part}$" if n % 2 else safe[part] for n, part in enumerate(parts))

    stacked = {text: r"\\".join(map(joined, parts)) for text, parts in lines.items()}
    return {t: rf"\shortstack[r]{{{s}}}" if "\n" in t else s for t, s in stacked.items()}
