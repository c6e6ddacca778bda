"""Audits as text and as HTML, with the same numbers and the same words."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from tabsym.auditing.notes import WARNING
from tabsym.auditing.options import Options
from tabsym.statistics import ALPHA
from tabsym.wording import change_size, render_page

WIDTH = 100
HEADINGS = ["symmetry", "verdict", "max", "mean", "flipped", "AUROC drop [95%]", "AUROC std", "p"]
ROTATION = (
    "Breaking rotation is often a useful bias, since a table's columns have meanings of their own. "
    "It is not a defect like breaking row order."
)


class Section(NamedTuple):
    model: str
    summary: pd.DataFrame
    notes: Sequence[str]


def as_text(sections: Sequence[Section], options: Options) -> str:
    shared, blocks = _shared_notes(sections), []
    for section in sections:
        lines = [HEADINGS]
        for row in section.summary.itertuples():
            lines += _cells(row)
        table = f"{_printable(section.model)}\n\n{_aligned(lines)}"
        blocks += [table, _bullets(_own_notes(section, shared))]
    blocks += ["All models"] if len(sections) > 1 else []
    blocks += [_bullets(shared), "\n".join(_wrapped(line) for line in _legend(options))]
    return "\n\n".join(block for block in blocks if block)


def as_html(sections: Sequence[Section], options: Options, *, whole_page: bool) -> str:
    shared = _shared_notes(sections)
    return render_page(
        __package__,
        whole_page=whole_page,
        symmetries=options.symmetries,
        headings=HEADINGS,
        sections=[
            {
                "model": section.model,
                "rows": [_cells(row) for row in section.summary.itertuples()],
                "notes": _own_notes(section, shared),
            }
            for section in sections
        ],
        shared=shared,
        warning=WARNING,
        legend=_legend(options),
    )


def _cells(row: Any) -> list[list[str]]:
    """The symmetry's line and, if it was tested against noise, a line for the noise."""
    if pd.isna(row.max_change):
        return [[row.symmetry, row.verdict, *[""] * 6]]
    low, high = _auroc(row.auroc_drop_low), _auroc(row.auroc_drop_high)
    drop = _auroc(row.auroc_drop) + (f" [{low}, {high}]" if low != high else "")
    moved = [change_size(row.max_change), change_size(row.mean_change), f"{row.flipped:.1%}", drop]
    line = [row.symmetry, row.verdict, *moved, _auroc(row.auroc_std)]
    if pd.isna(row.p_holm):
        return [[*line, ""]]
    noise = [
        change_size(row.noise_max_change),
        change_size(row.noise_mean_change),
        f"{row.noise_flipped:.1%}",
    ]
    return [
        [*line, "<.001" if row.p_holm < 0.001 else f"{row.p_holm:.3f}"],
        ["", "(noise)", *noise, "", _auroc(row.noise_auroc_std), ""],
    ]


def _auroc(value: float) -> str:
    return "" if pd.isna(value) else f"{value:z.4f}"


def _legend(options: Options) -> list[str]:
    return [
        "max, mean: the change in a probability. flipped: the share of predicted classes changed.",
        f"invariant: with the seed held, no probability moved by more than {options.tolerance:g} "
        f"in {options.draws} draws.",
        "within_noise: predictions moved, but not detectably more than noise. This is no proof.",
        f"sensitive: they moved more than noise, with p at most {ALPHA} after Holm's correction.",
        "noise: the same table with a new seed or, for query_batch, simply predicting twice.",
        *([ROTATION] if "rotation" in options.symmetries else []),
    ]


def _shared_notes(sections: Sequence[Section]) -> list[str]:
    return [note for note in sections[0].notes if all(note in other.notes for other in sections)]


def _own_notes(section: Section, shared: Sequence[str]) -> list[str]:
    noted = section.summary[section.summary.note != ""].groupby("note", sort=False).symmetry
    of_symmetries = [f"{', '.join(symmetries)}: {note}" for note, symmetries in noted]
    return of_symmetries + [note for note in section.notes if note not in shared]


def _aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pattern = "  ".join(f"{{:{'<' if at < 2 else '>'}{width}}}" for at, width in enumerate(widths))
    return "\n".join(pattern.format(*line).rstrip() for line in lines)


def _bullets(notes: Iterable[str]) -> str:
    return "\n".join(_wrapped(f"- {_printable(note)}") for note in notes)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _printable(text: str) -> str:
    """A terminal must not obey what a table or a model says."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
