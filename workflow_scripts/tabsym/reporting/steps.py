"""What the rules do with tables. Each reads the files that its rule names, and no others.

A function is named by its place under `tabsym.studies`, as in `rotation.statistics:wilcoxon`.
"""

import base64
import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from inspect import getdoc, getmodule
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tabsym.errors import TabsymError
from tabsym.files import write_text
from tabsym.provenance import Header
from tabsym.reporting import SUMMARY, ledger
from tabsym.reporting.inputs import Inputs
from tabsym.reporting.prose import Findings, origins
from tabsym.reporting.saving import save_figure
from tabsym.reporting.selection import chosen_models, narrowed
from tabsym.reporting.style import paper_style
from tabsym.reporting.typeset import TypesetTable
from tabsym.results.layout import name_within
from tabsym.tables import load_table, save_table
from tabsym.wording import MISSING, render_page

NOTHING = pd.DataFrame({"status": "not_run"}, ["every model"])


def function_named(name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = resolve_name(f"tabsym.studies.{name}")
    return function


def statistics(study: str, function: str, *, inputs: list[Path], outputs: list[Path]) -> None:
    """The function returns a table, or a text, under the name of each output."""
    given = Inputs(study, inputs)
    with paper_style(given.figures, given.models):
        # That no model takes any task must not hold up the other studies or the report.
        made = function_named(function)(given.tables) if given.has_results else {}
    header = {"study": study, "preset": given.preset, "has_results": given.has_results}
    for path in outputs:
        content = made[name_within(study, path)] if given.has_results else NOTHING
        if isinstance(content, Findings):
            write_text(path, content.of_preset(given.preset).text())
        elif path.suffix == ".csv":
            _write_csv(path, content, given.preset)
        else:
            save_table(content.assign(preset=given.preset), path, header)


def figure(study: str, function: str, *, inputs: list[Path], outputs: list[Path]) -> None:
    given = Inputs(study, inputs)
    with showing(given, function) as drawn:
        save_figure(drawn or _nothing_to_show(outputs), outputs, given.preset)


def typeset(study: str, function: str, *, inputs: list[Path], outputs: list[Path]) -> None:
    given = Inputs(study, inputs)
    with showing(given, function) as shown:
        table = shown or _nothing_to_show(outputs)
        for path in outputs:
            if path.suffix == ".tex":
                write_text(path, table.latex(given.preset, path.stem))
            else:
                _write_csv(path, table.values, given.preset)


def _write_csv(path: Path, table: pd.DataFrame, preset: str) -> None:
    write_text(path, table.assign(preset=preset).to_csv(index=False, lineterminator="\n"))


def _nothing_to_show(outputs: list[Path]) -> Any:
    raise TabsymError(
        f"This run has nothing to show in {outputs[0].stem}. Add the models that it is about, or "
        "ask for the study, which makes all that there is."
    )


def findings(
    study: str, function: str, *shown: str, inputs: list[Path], outputs: list[Path]
) -> None:
    """Write a study's findings, and its chapter of the report. That lists which of its figures and
    typeset tables have something to show. `shown` has each as NAME=FUNCTION."""
    given, (text, chapter) = Inputs(study, inputs), outputs
    found = Findings(f"The {study} study", NOTHING, [])
    with _style(given):
        if given.has_results:
            found = function_named(function)(given.tables)
        more = origins(given.tables, given.record) if given.record else []
        found = replace(found, sentences=found.sentences + more).of_preset(given.preset)
    figures, tables = {}, {}
    for name, _, maker in (word.partition("=") for word in shown):
        with showing(given, maker) as made:
            if isinstance(made, Figure):
                figures[name] = " ".join((getdoc(function_named(maker)) or "").split())
            elif made:
                tables[name] = {"caption": made.caption, "cells": made.cells()}
        if not made:  # an earlier run's file would pass for this run's
            for stale in ("figures/{}.pdf", "figures/{}.png", "tables/{}.tex", "tables/{}.csv"):
                if (path := text.parents[1] / stale.format(name)) not in inputs:
                    path.unlink(missing_ok=True)
    contents = {
        "study": study,
        "title": found.title,
        "overview": [] if found.table.empty else TypesetTable("", found.table, found.table).cells(),
        "sentences": found.sentences,
        "figures": figures,
        "tables": tables,
        "notes": given.record.get("notes", []),
        "provenance": given.record and _provenance(given.record, given.tables["keys"]),
    }
    write_text(text, found.text())
    write_text(chapter, json.dumps(contents))


def _provenance(record: Header, keys: pd.DataFrame) -> Header:
    runs = keys.query("task != ''")[["commit", "device", "versions"]].drop_duplicates()
    computed_with = runs.assign(versions=runs.versions.map(json.loads)).to_dict("records")
    return record | {"computed_with": computed_with}


def _style(given: Inputs) -> AbstractContextManager[None]:
    """A study with none of the chosen models is shown as if the user had chosen none."""
    figures = given.figures
    with paper_style(figures):
        if "models" in given.tables and chosen_models(given.tables["models"]).empty:
            figures = figures.model_copy(update={"models": None, "skip_models": ()})
    return paper_style(figures, given.models)


@contextmanager
def showing(given: Inputs, name: str) -> Iterator[Any]:
    """Yield a figure or typeset table of the models that are shown, within their style."""
    function = function_named(name)
    is_whole = getattr(getmodule(function), "SHOWS_EVERY_MODEL", False)
    with _style(given):
        tables = given.tables if is_whole else narrowed(given.tables)
        yield function(tables) if given.has_results else None


def report(*, inputs: list[Path], outputs: list[Path]) -> None:
    """Write report.html: one file with everything in it, which works offline."""
    files = {path.name: path for path in inputs}
    chapters = {p.stem: json.loads(p.read_bytes()) for p in inputs if p.parent.name == "chapters"}
    claims, header = load_table(files["claims.parquet"])
    conclusions = load_table(files["conclusions.parquet"])[0]
    page = render_page(
        __package__,
        preset=header["preset"],
        summary=chapters.pop(SUMMARY),
        chapters=list(chapters.values()),
        notes=list(dict.fromkeys(note for own in chapters.values() for note in own["notes"])),
        conclusions=conclusions.groupby("kind").sentence.agg(list).to_dict(),
        headlines=list(ledger.headlines(claims)),
        counts=claims.verdict.value_counts().reindex(ledger.VERDICTS, fill_value=0).to_dict(),
        papers={key: rows.to_dict("records") for key, rows in claims.groupby(["paper", "subject"])},
        encoded=lambda name: base64.b64encode(files[f"{name}.png"].read_bytes()).decode(),
        number=_number,
        as_json=lambda value: json.dumps(value, indent=1),
    )
    write_text(outputs[0], page)


def _number(value: float) -> str:
    if pd.isna(value):
        return MISSING
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"
