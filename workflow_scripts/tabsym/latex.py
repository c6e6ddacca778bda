"""A table for a paper, in LaTeX. Its text stays text."""

from collections.abc import Sequence

from tabsym.settings.figures import MATHEMATICS
from tabsym.wording import MISSING

# What LaTeX would misprint, or take for a command or an argument.
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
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
MARKS = {"best": r"\textbf", "not_worse": r"\underline"}
CHARACTER_INCHES, PADDING_INCHES = 0.053, 0.056  # in \scriptsize, with our \tabcolsep
COLUMN_INCHES, TEXT_INCHES = 3.3, 6.75  # of a paper in two columns
SMALLEST_SCALE = 0.75  # leaves type of 5 points
SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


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
    header, *body = (" & ".join(_cell(*cell) for cell in row) + r" \\" for row in cells)
    begin = rf"\begin{{tabular}}{{l{align * (len(cells[0]) - 1)}}}"
    lines = begin, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"
    tabular, packages = "\n".join(lines), "booktabs"

    inches = sum(
        PADDING_INCHES + CHARACTER_INCHES * max(len(s) for t, _ in column for s in t.split("\n"))
        for column in zip(*cells, strict=True)
    )
    wants_a_column = abs(width - COLUMN_INCHES) < abs(width - TEXT_INCHES)
    is_in_a_column = inches <= COLUMN_INCHES / (SMALLEST_SCALE if wants_a_column else 1)
    environment, room = ("table", COLUMN_INCHES) if is_in_a_column else ("table*", TEXT_INCHES)
    if inches > room:
        tabular, packages = f"{SHRINK}{{{tabular}}}", "booktabs,graphicx"
    return rf"""% Needs \usepackage{{{packages}}}.
\begin{{{environment}}}
\centering\scriptsize\setlength{{\tabcolsep}}{{2pt}}
\caption{{{_cell(caption)}}}
\label{{tab:{label}}}
{tabular}
\end{{{environment}}}
"""


def _cell(text: str, mark: str = "") -> str:
    """Escape all but marked mathematics, and stack the lines."""
    parts = enumerate(MATHEMATICS.split(text))
    latex = "".join(f"${part}$" if n % 2 else part.translate(ESCAPES) for n, part in parts)
    if "\n" in latex:
        latex = r"\shortstack[r]{" + latex.replace("\n", r"\\") + "}"
    return f"{MARKS[mark]}{{{latex}}}" if mark else latex
