"""Audits as text and as HTML, with the same numbers and the same words."""

import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tabsym.auditing.notes import WARNING
from tabsym.auditing.options import Options
from tabsym.auditing.outputs import PROBABILITIES, Output
from tabsym.statistics import ALPHA
from tabsym.wording import SIZES, change_size, render_page, shade, size_of_change

WIDTH = 100
ROTATION = (
    "Breaking rotation is often a useful bias, since a table's columns have meanings of their own. "
    "It is not a defect like breaking row order."
)
REMEDIES = (
    "churn: the mean change in a prediction when 1% of the training rows go, with the remedy and "
    "before it. cost: the CPU time of a fit and a prediction, as a multiple of the model's."
)


@dataclass(frozen=True, eq=False, repr=False)
class Section:
    """One audit, as it is shown."""

    model: str
    # One row for each symmetry.
    summary: pd.DataFrame
    # What was done to which column and row, and what the reader should know of the model.
    notes: list[str]
    options: Options
    output: Output = PROBABILITIES
    # One row for each candidate that was tried.
    remedies: pd.DataFrame = field(default_factory=pd.DataFrame)
    # The symmetries that apply to the table, and that were not asked for.
    untried: Sequence[str] = ()

    @property
    def headings(self) -> list[str]:
        metric = self.output.metric_name
        numbers = ["max", "mean", "flipped", f"{metric} drop [95%]", "std", "p"]
        return ["symmetry", "verdict", "size", *numbers]

    @property
    def rows(self) -> list[list[list[str]]]:
        summary = self.summary.rename(columns=lambda c: c.replace(self.output.metric, "score"))
        return [_cells(row) for row in summary.itertuples()]

    @property
    def tried(self) -> list[list[str]]:
        """The table of remedies, under its headings."""
        forms = {"score_change": "+z.3f", "churn": ".4f", "churn_before": ".4f", "cost": ".1f"}
        lines = []
        for row in self.remedies.to_dict("records"):
            numbers = [_number(row[name], form) for name, form in forms.items()]
            chosen = "yes" if row["recommended"] else "no"
            lines.append([row["symmetry"], row["remedy"], row["verdict"], *numbers, chosen])
        numbers = [f"{self.output.metric_name} change", "churn", "before", "cost", "recommended"]
        return [["symmetry", "remedy", "verdict", *numbers], *lines] if lines else []

    @property
    def advice(self) -> list[tuple[str, str]]:
        """A sentence on each remedy, and its line of code if it is recommended."""
        return [
            (f"For {row.symmetry}, with sklearn and tabsym imported, use:", f"model = {row.code}")
            if row.recommended
            else (f"Not {row.remedy} for {row.symmetry}. {row.note}", "")
            for row in self.remedies.itertuples()
            if row.recommended or row.note
        ]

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
        groups["Not tried"] = summary.symmetry[summary.verdict == "not_applicable"]
        lines = [f"{what}: {', '.join(names)}." for what, names in groups.items() if len(names)]
        is_calm = sensitive.empty and summary.max_change.notna().any()
        return ["No change beyond noise.", *lines] if is_calm else lines


def as_text(sections: Sequence[Section]) -> str:
    shared, blocks = _shared_notes(sections), []
    for section in sections:
        table = _aligned([section.headings, *(line for row in section.rows for line in row)])
        blocks += [_printable(section.model), "\n".join(map(_wrapped, section.lead)), table]
        advice = (f"{_wrapped(text)}\n    {_printable(code)}" for text, code in section.advice)
        blocks += [_aligned(section.tried), "\n".join(map(str.rstrip, advice))]
        blocks.append(_bullets(_own_notes(section, shared)))
    blocks += ["All models"] if len(sections) > 1 and shared else []
    blocks += [_bullets(shared), "\n".join(map(_wrapped, _legend(sections)))]
    blocks.append("\n".join(map(_wrapped, _untried(sections))))
    return "\n\n".join(block for block in blocks if block)


def as_html(sections: Sequence[Section], *, whole_page: bool) -> str:
    shared = _shared_notes(sections)
    return render_page(
        __package__,
        whole_page=whole_page,
        symmetries=_symmetries(sections),
        sections=[(section, _own_notes(section, shared)) for section in sections],
        shared=shared,
        warning=WARNING,
        legend=_legend(sections),
        untried=_untried(sections),
        shade=shade,
    )


def _cells(row: Any) -> list[list[str]]:
    """The symmetry's line and, if it was tested against noise, a line for the noise."""
    if pd.isna(row.max_change):
        return [[row.symmetry, row.verdict, *[""] * 7]]
    low, high = _number(row.score_drop_low), _number(row.score_drop_high)
    drop = _number(row.score_drop) + (f" [{low}, {high}]" if low != high else "")
    moved = [change_size(row.max_change), change_size(row.mean_change), _number(row.flipped, ".1%")]
    size = size_of_change(row.verdict, row.max_change)
    line = [row.symmetry, row.verdict, size, *moved, drop, _number(row.score_std)]
    if pd.isna(row.p_holm):
        return [[*line, ""]]
    noise = [change_size(row.noise_max_change), change_size(row.noise_mean_change)]
    noise.append(_number(row.noise_flipped, ".1%"))
    return [
        [*line, "<.001" if row.p_holm < 0.001 else f"{row.p_holm:.3f}"],
        ["", "(noise)", "", *noise, "", _number(row.noise_score_std), ""],
    ]


def _number(value: float, form: str = "z.3f") -> str:
    return "" if pd.isna(value) else format(value, form)


def _symmetries(sections: Sequence[Section]) -> list[str]:
    return list(dict.fromkeys(name for section in sections for name in section.summary.symmetry))


def _legend(sections: Sequence[Section]) -> list[str]:
    options = sections[0].options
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
        *([REMEDIES] if any(len(section.remedies) for section in sections) else []),
    ]


def _untried(sections: Sequence[Section]) -> list[str]:
    """One line for all sections, or one for each if they differ."""
    if not any(section.untried for section in sections):
        return []
    lines = {f" for {one.model}": ", ".join(one.untried) for one in sections}
    if len(names := set(lines.values())) == 1:
        lines = {"": names.pop()}
    return [
        f'Applicable, but not tried{whom} (give symmetries="all" or --symmetries all): {names}.'
        for whom, names in lines.items()
        if names
    ]


def _shared_notes(sections: Sequence[Section]) -> list[str]:
    return [note for note in sections[0].notes if all(note in other.notes for other in sections)]


def _own_notes(section: Section, shared: Sequence[str]) -> list[str]:
    noted = section.summary[section.summary.note != ""].groupby("note", sort=False).symmetry
    of_symmetries = [f"{', '.join(symmetries)}: {note}" for note, symmetries in noted]
    return of_symmetries + [note for note in section.notes if note not in shared]


def _aligned(lines: Sequence[Sequence[str]]) -> str:
    lines = [[_printable(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pattern = "  ".join(f"{{:{'<' if at < 3 else '>'}{width}}}" for at, width in enumerate(widths))
    return "\n".join(pattern.format(*line).rstrip() for line in lines)


def _bullets(notes: Iterable[str]) -> str:
    return "\n".join(_wrapped(f"- {note}") for note in notes)


def _wrapped(text: str) -> str:
    return textwrap.fill(_printable(text), WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _printable(text: str) -> str:
    """A terminal must not obey what a table or a model says, nor fail on a letter it lacks."""
    text = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
