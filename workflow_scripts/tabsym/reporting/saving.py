"""Saving a figure at exactly its width, with its labels as text."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from tabsym.files import atomic
from tabsym.reporting.style import GREY, figure_settings
from tabsym.settings.figures import MATHEMATICS

MARGIN, STAMP_HEIGHT = 0.03, 0.13  # inches
SMALLEST_FONT = 6  # points
MOST_ATTEMPTS = 8


def save_figure(figure: Figure, paths: Iterable[Path], preset: str) -> None:
    page = lay_out(figure, preset)
    for path in paths:
        kind = path.suffix.removeprefix(".")
        undated = {"CreationDate": None} if kind == "pdf" else None
        with atomic(path) as scratch:
            figure.savefig(scratch, format=kind, bbox_inches=page, metadata=undated)


def lay_out(figure: Figure, preset: str) -> Bbox:
    """Put everything in its place, and return the page in inches."""
    for text in figure.findobj(Text):
        _keep_as_text(text)
    drawn = _fitted(figure)
    bottom = drawn.y0 - MARGIN
    if figure_settings().stamp:
        bottom -= STAMP_HEIGHT
        right, above = (
            1 - MARGIN / figure.get_figwidth(),
            (bottom + MARGIN) / figure.get_figheight(),
        )
        figure.text(right, above, f"tabsym, preset {preset}", ha="right", size=6, color=GREY)
    return Bbox.from_extents(0, bottom, figure.get_figwidth(), drawn.y1 + MARGIN)


def _keep_as_text(text: Text) -> None:
    """Only what the user has marked, and matplotlib's own tick labels, are mathematics."""
    parts = MATHEMATICS.split(text.get_text())
    if len(parts) > 1:
        # Ticks set their text again at each drawing, so it is converted on its way in.
        text.set_text = lambda words: Text.set_text(text, _as_mathtext(words))  # type: ignore[method-assign, assignment]
        text.set_text(text.get_text())
    elif "$" in parts[0] and "\\mathdefault" not in parts[0]:
        text.set_parse_math(False)


def _as_mathtext(words: str) -> str:
    parts = enumerate(MATHEMATICS.split(words))
    return "".join(f"${part}$" if n % 2 else part.replace("$", r"\$") for n, part in parts)


def _fitted(figure: Figure) -> Bbox:
    """Lay the figure out so that nothing crosses its sides: first wrap, then use smaller type."""
    for attempt in range(MOST_ATTEMPTS):
        figure.draw_without_rendering()
        drawn = figure.get_tightbbox()
        if drawn.x0 > -0.01 and drawn.x1 < figure.get_figwidth() + 0.01:
            break
        if attempt == 0:
            _wrap_headings(figure)
            continue
        for text in figure.findobj(Text):
            text.set_fontsize(max(0.92 * float(text.get_fontsize()), SMALLEST_FONT))
    figure.set_layout_engine(None)
    return drawn


def _wrap_headings(figure: Figure) -> None:
    for axes in figure.axes:
        for heading in (axes.title, axes.xaxis.label):
            words, width = heading.get_text(), heading.get_window_extent().width
            if width > axes.bbox.width and heading.get_parse_math() and "$" not in words:
                longest = max(map(len, words.split("\n")))
                room = max(int(longest * axes.bbox.width / width), 18)
                heading.set_text("\n".join(textwrap.fill(line, room) for line in words.split("\n")))
