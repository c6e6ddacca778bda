"""What the rules do with tables. Each reads the files that its rule names, and no others.

A function is named by its place under `tabsym.studies`, as in `rotation.statistics:wilcoxon`.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from inspect import getdoc, getmodule
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tabsym.errors import TabsymError
from tabsym.files import write_text
from tabsym.reporting.inputs import Inputs
from tabsym.reporting.page import provenance, report_page
from tabsym.reporting.prose import Findings
from tabsym.reporting.saving import save_figure
from tabsym.reporting.selection import chosen_models, narrowed
from tabsym.reporting.style import paper_style
from tabsym.reporting.typeset import TypesetTable
from tabsym.results.layout import name_within
from tabsym.tables import load_table, save_table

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
            write_text(path, TypesetTable("", content, content).csv(given.preset))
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
            is_latex = path.suffix == ".tex"
            text = table.latex(given.preset, path.stem) if is_latex else table.csv(given.preset)
            write_text(path, text)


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
        found = found.of_preset(given.preset).with_origins(given.tables, given.record)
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
        "provenance": given.record and provenance(given.record, given.tables["keys"]),
    }
    write_text(text, found.text())
    write_text(chapter, json.dumps(contents))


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
    by_name = {path.name: path for path in inputs}
    chapters = [json.loads(p.read_bytes()) for p in inputs if p.parent.name == "chapters"]
    claims, header = load_table(by_name["claims.parquet"])
    conclusions = load_table(by_name["conclusions.parquet"])[0]
    write_text(outputs[0], report_page(chapters, claims, conclusions, by_name, header["preset"]))
