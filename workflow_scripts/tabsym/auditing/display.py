"""Audits as one list of blocks, which is rendered as text or as HTML."""

import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pandas as pd

from tabsym.auditing.notes import WARNING
from tabsym.statistics import ALPHA
from tabsym.wording import SIZES, change_size, render_page, shade

if TYPE_CHECKING:
    from tabsym.auditing.result import AuditResult

WIDTH = 100
ROTATION = (
    "Breaking rotation is often a useful bias, since a table's columns have meanings of their own. "
    "It is not a defect like breaking row order."
)
REMEDIES = (
    "churn: the mean change in a prediction when 1% of the training rows go, with the remedy and "
    "before it. cost: the CPU time of a fit and a prediction, as a multiple of the model's."
)

Results = Sequence["AuditResult"]


class Block(NamedTuple):
    kind: Literal["title", "lead", "table", "overview", "sentence", "code", "notes", "legend"]
    # In a table or an overview, each line is a list of cells, and the first has the headings.
    lines: Sequence[Any]


class Verdict(NamedTuple):
    """A cell that the page colours."""

    text: str
    shade: str

    def __str__(self) -> str:
        return self.text


def as_text(results: Results) -> str:
    return "\n\n".join(_text_of(block) for block in _blocks(results) if block.lines)


def as_html(results: Results, *, whole_page: bool) -> str:
    blocks = [block for block in _blocks(results) if block.lines]
    if len(results) > 1:
        blocks.insert(0, Block("overview", _overview(results)))
    return render_page(
        __package__, whole_page=whole_page, results=results, blocks=blocks, warning=WARNING
    )


def symmetries_in(results: Results) -> list[str]:
    return list(dict.fromkeys(name for result in results for name in result.summary.symmetry))


def _blocks(results: Results) -> Iterator[Block]:
    shared = [note for note in results[0].notes if all(note in other.notes for other in results)]
    for result in results:
        yield Block("title", [result.model])
        yield Block("lead", _lead(result.summary))
        yield Block("table", _verdict_table(result))
        if len(result.remedies):
            yield from _remedies(result)
        noted = result.summary[result.summary.note != ""].groupby("note", sort=False).symmetry
        of_symmetries = [f"{', '.join(symmetries)}: {note}" for note, symmetries in noted]
        yield Block("notes", of_symmetries + [note for note in result.notes if note not in shared])
    if len(results) > 1 and shared:
        yield Block("title", ["All models"])
    yield Block("notes", shared)
    yield Block("legend", _legend(results))
    yield Block("lead", _untried(results))


def _lead(summary: pd.DataFrame) -> list[str]:
    """List the symmetries that moved predictions more than noise, the largest change first."""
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


def _overview(results: Results) -> list[list[Any]]:
    symmetries = symmetries_in(results)
    table = [["model", *symmetries]]
    for result in results:
        cells: dict[str, Any] = dict.fromkeys(symmetries, "")
        for row in result.summary.itertuples():
            size = f"{row.size}\n" if row.size in SIZES else ""
            cells[row.symmetry] = Verdict(size + row.verdict, shade(row.verdict, row.size))
        table.append([result.model, *cells.values()])
    return table


def _verdict_table(result: "AuditResult") -> list[list[Any]]:
    """Give each symmetry a line and, if it was tested against noise, a line for the noise."""
    metric, drop = result.output.metric, f"{result.output.metric_name} drop [95%]"
    headings = ["symmetry", "verdict", "size", "max", "mean", "flipped", drop, "std", "p"]
    table: list[list[Any]] = [headings]
    for row in result.summary.to_dict("records"):
        drop, low, high = (_number(row[f"{metric}_drop{end}"]) for end in ("", "_low", "_high"))
        if low != high:
            drop += f" [{low}, {high}]"
        verdict = Verdict(row["verdict"], shade(row["verdict"], row["size"]))
        std, noise_std = _number(row[f"{metric}_std"]), _number(row[f"noise_{metric}_std"])
        p_value = "<.001" if row["p_holm"] < 0.001 else _number(row["p_holm"])
        table.append([row["symmetry"], verdict, row["size"], *_changes(row), drop, std, p_value])
        if p_value:
            table.append(["", "(noise)", "", *_changes(row, "noise_"), "", noise_std, ""])
    return table


def _changes(row: Mapping[str, Any], prefix: str = "") -> list[Any]:
    if pd.isna(row["max_change"]):
        return ["", "", ""]
    largest, mean = row[f"{prefix}max_change"], row[f"{prefix}mean_change"]
    return [change_size(largest), change_size(mean), _number(row[f"{prefix}flipped"], ".1%")]


def _remedies(result: "AuditResult") -> Iterator[Block]:
    forms = {"score_change": "+z.3f", "churn": ".4f", "churn_before": ".4f", "cost": ".1f"}
    change = f"{result.output.metric_name} change"
    table: list[list[Any]] = [
        ["symmetry", "remedy", "verdict", change, "churn", "before", "cost", "recommended"]
    ]
    for row in result.remedies.itertuples():
        numbers = [_number(getattr(row, name), form) for name, form in forms.items()]
        verdict, chosen = Verdict(row.verdict, row.verdict), "yes" if row.recommended else "no"
        table.append([row.symmetry, row.remedy, verdict, *numbers, chosen])
    yield Block("table", table)
    for row in result.remedies.itertuples():
        if row.recommended:
            yield Block("sentence", [f"For {row.symmetry}, with sklearn and tabsym imported, use:"])
            yield Block("code", [f"model = {row.code}"])
        elif row.note:
            yield Block("sentence", [f"Not {row.remedy} for {row.symmetry}. {row.note}"])


def _number(value: float, form: str = "z.3f") -> str:
    return "" if pd.isna(value) else format(value, form)


def _legend(results: Results) -> list[str]:
    options = results[0].options
    units = "; or in ".join(dict.fromkeys(result.output.unit for result in results))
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
        *([ROTATION] if "rotation" in symmetries_in(results) else []),
        *([REMEDIES] if any(len(result.remedies) for result in results) else []),
    ]


def _untried(results: Results) -> list[str]:
    """Return one line for all results, or one for each if they differ."""
    lines = {f" for {one.model}": ", ".join(one.untried) for one in results}
    if len(names := set(lines.values())) == 1:
        lines = {"": names.pop()}
    return [
        f'Applicable, but not tried{whom} (give symmetries="all" or --symmetries all): {names}.'
        for whom, names in lines.items()
        if names
    ]


def _text_of(block: Block) -> str:
    if block.kind == "table":
        return _aligned(block.lines)
    if block.kind == "title":
        return _printable(block.lines[0])
    if block.kind == "code":
        return f"    {_printable(block.lines[0])}"
    bullet = "- " if block.kind == "notes" else ""
    return "\n".join(_wrapped(bullet + line) for line in block.lines)


def _aligned(table: Sequence[Sequence[Any]]) -> str:
    lines = [[_printable(str(cell)) for cell in line] for line in table]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pattern = "  ".join(f"{{:{'<' if at < 3 else '>'}{width}}}" for at, width in enumerate(widths))
    return "\n".join(pattern.format(*line).rstrip() for line in lines)


def _wrapped(text: str) -> str:
    return textwrap.fill(_printable(text), WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _printable(text: str) -> str:
    """Escape control characters, and letters that the terminal's encoding lacks."""
    text = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
