"""Audits as text and as HTML, with the same numbers and the same words."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from tabsym.auditing.notes import WARNING
from tabsym.auditing.options import Options
from tabsym.auditing.outputs import Output
from tabsym.statistics import ALPHA
from tabsym.wording import SIZES, change_size, render_page, shade, size_of_change

WIDTH = 100
ROTATION = (
    "Breaking rotation is often a useful bias, since a table's columns have meanings of their own. "
    "It is not a defect like breaking row order."
)


class Section(NamedTuple):
    title: str
    summary: pd.DataFrame
    notes: Sequence[str]
    output: Output

    @property
    def headings(self) -> list[str]:
        metric = self.output.metric_name
        numbers = ["max", "mean", "flipped", f"{metric} drop [95%]", "std", "p"]
        return ["symmetry", "verdict", "size", *numbers]

    @property
    def rows(self) -> list[list[list[str]]]:
        summary = self.summary.rename(
            columns=lambda name: name.replace(self.output.metric, "score")
        )
        return [_cells(row) for row in summary.itertuples()]

    @property
    def lead(self) -> list[str]:
        """What moved more than noise, by size, before any number."""
        summary = self.summary
        sensitive = summary[summary.verdict == "sensitive"]
        groups = {
            f"Sensitive, {size}": sensitive.symmetry[sensitive["size"] == size]
            for size in reversed(SIZES)
        }
        groups["Failed"] = summary.symmetry[summary.verdict == "error"]
        lines = [f"{what}: {', '.join(names)}." for what, names in groups.items() if len(names)]
        return lines or ["No change beyond noise."]


def as_text(sections: Sequence[Section], options: Options) -> str:
    shared, blocks = _shared_notes(sections), []
    for section in sections:
        lines = [section.headings, *(line for row in section.rows for line in row)]
        table = _aligned([[_printable(cell) for cell in line] for line in lines])
        lead = "\n".join(_wrapped(_printable(line)) for line in section.lead)
        blocks += [_printable(section.title), lead, table, _bullets(_own_notes(section, shared))]
    blocks += ["All models"] if len(sections) > 1 and shared else []
    blocks += [_bullets(shared), "\n".join(map(_wrapped, _legend(sections, options)))]
    return "\n\n".join(block for block in blocks if block)


def as_html(sections: Sequence[Section], options: Options, *, whole_page: bool) -> str:
    shared = _shared_notes(sections)
    return render_page(
        __package__,
        whole_page=whole_page,
        symmetries=_symmetries(sections),
        sections=[(section, _own_notes(section, shared)) for section in sections],
        shared=shared,
        warning=WARNING,
        legend=_legend(sections, options),
        shade=shade,
    )


def _cells(row: Any) -> list[list[str]]:
    """The symmetry's line and, if it was tested against noise, a line for the noise."""
    if pd.isna(row.max_change):
        return [[row.symmetry, row.verdict, *[""] * 7]]
    low, high = _score(row.score_drop_low), _score(row.score_drop_high)
    drop = _score(row.score_drop) + (f" [{low}, {high}]" if low != high else "")
    moved = [change_size(row.max_change), change_size(row.mean_change), _share(row.flipped)]
    size = size_of_change(row.verdict, row.max_change)
    line = [row.symmetry, row.verdict, size, *moved, drop, _score(row.score_std)]
    if pd.isna(row.p_holm):
        return [[*line, ""]]
    noise = [change_size(row.noise_max_change), change_size(row.noise_mean_change)]
    return [
        [*line, "<.001" if row.p_holm < 0.001 else f"{row.p_holm:.3f}"],
        ["", "(noise)", "", *noise, _share(row.noise_flipped), "", _score(row.noise_score_std), ""],
    ]


def _score(value: float) -> str:
    return "" if pd.isna(value) else f"{value:z.3f}"


def _share(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.1%}"


def _symmetries(sections: Sequence[Section]) -> list[str]:
    return list(dict.fromkeys(name for section in sections for name in section.summary.symmetry))


def _legend(sections: Sequence[Section], options: Options) -> list[str]:
    units = "; or in ".join(dict.fromkeys(section.output.unit for section in sections))
    return [
        f"max, mean: the change in {units}. flipped: the share of predicted classes changed.",
        "drop, std: the loss of score, and its standard deviation over the draws.",
        f"size: by max. negligible is up to {SIZES['negligible']}, small up to {SIZES['small']}, "
        "and large above that.",
        f"invariant: with the seed held, no prediction moved by more than {options.tolerance:g} "
        f"in {options.draws} draws.",
        "within_noise: predictions moved, but not detectably more than noise. This is no proof.",
        f"sensitive: they moved more than noise, with p at most {ALPHA} after Holm's correction.",
        "noise: the same table with a new seed or, for the queries' symmetries, predicting twice.",
        *([ROTATION] if "rotation" in _symmetries(sections) else []),
    ]


def _shared_notes(sections: Sequence[Section]) -> list[str]:
    return [note for note in sections[0].notes if all(note in other.notes for other in sections)]


def _own_notes(section: Section, shared: Sequence[str]) -> list[str]:
    noted = section.summary[section.summary.note != ""].groupby("note", sort=False).symmetry
    of_symmetries = [f"{', '.join(symmetries)}: {note}" for note, symmetries in noted]
    return of_symmetries + [note for note in section.notes if note not in shared]


def _aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pattern = "  ".join(f"{{:{'<' if at < 3 else '>'}{width}}}" for at, width in enumerate(widths))
    return "\n".join(pattern.format(*line).rstrip() for line in lines)


def _bullets(notes: Iterable[str]) -> str:
    return "\n".join(_wrapped(f"- {_printable(note)}") for note in notes)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _printable(text: str) -> str:
    """A terminal must not obey what a table or a model says."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
