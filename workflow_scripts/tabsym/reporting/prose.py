"""A study's findings: a small table and some sentences, for a terminal or the report."""

import json
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from tabsym.provenance import Header, version_of
from tabsym.reporting.style import label_of
from tabsym.tables import Tables
from tabsym.wording import counted

LINE_WIDTH = 100
MOST_NAMED = 3
MODELS_LIBRARIES = ("scikit-learn", "xgboost", "tabpfn", "tabicl", "torch")


@dataclass(frozen=True)
class Findings:
    title: str
    table: pd.DataFrame
    sentences: list[str]
    then: "Findings | None" = None  # another table with its sentences

    def of_preset(self, preset: str) -> Self:
        subject, colon, rest = self.title.partition(":")
        return replace(self, title=subject and f"{subject}, preset {preset}{colon}{rest}")

    def text(self) -> str:
        if not self.title:
            return ""
        bullets = [
            textwrap.fill(sentence, LINE_WIDTH, initial_indent="- ", subsequent_indent="  ")
            for sentence in self.sentences
        ]
        table = [] if self.table.empty else [_plain_table(self.table), ""]
        following = [self.then.text()] if self.then else []
        return "\n".join([self.title, "", *table, *bullets, "", *following])


def origins(tables: Tables, record: Header) -> list[str]:
    """Say what was left out of a study's tables, what did not run, and what was borrowed."""
    return [*record["notes"], *_not_run(tables["not_run"]), *_borrowed(tables["keys"])]


def _not_run(rows: pd.DataFrame) -> Iterator[str]:
    if rows.empty:
        return
    tasks = rows.groupby(["model", "reason"], sort=False, as_index=False).task.agg(", ".join)
    for (where, reason), models in tasks.groupby(["task", "reason"], sort=False).model:
        names = "; ".join(label_of(model) for model in models)
        yield f"{names} {'is' if len(models) == 1 else 'are'} not_run on {where}. {reason}"


def _borrowed(keys: pd.DataFrame) -> Iterator[str]:
    every, keys = keys.query("task != ''").model, keys.query("task != '' and borrowed != ''")
    if keys.empty:
        return
    names = some_of(keys.model.unique(), every.unique())
    yield f"Borrowed from {keys.borrowed.iloc[0]}, not computed by this run: {names}."
    others = {
        f"{library} {theirs} (here {ours})"
        for versions in map(json.loads, keys.versions.unique())
        for library, theirs in versions.items()
        if library.removesuffix("-cpu") in MODELS_LIBRARIES
        and (ours := version_of(library.removesuffix("-cpu"))) not in (theirs, None)
    }
    if others:
        yield f"The versions differ. Borrowed rows were computed with {', '.join(sorted(others))}."


def some_of(models: Collection[str], every: Iterable[str]) -> str:
    """Name a few models, or for many name the exceptions."""
    others = [model for model in every if model not in models]
    if len(models) <= max(len(others), MOST_NAMED):
        return "; ".join(label_of(model) for model in models)
    return "every model" + (f" but {some_of(others, every)}" if others else "")


def verdict_of(test: Any) -> str:
    """Say whether a row of a table of tests is significant."""
    if not test.can_reject:
        return "not significant (too few tasks for a test)"
    return f"{'' if test.significant else 'not '}significant (Holm p = {test.p_holm:.2g})"


def describe_tests(
    tests: pd.DataFrame, statement: Callable[[Any], str], *, are_hypotheses: bool = False
) -> Iterator[str]:
    """Give each test its sentence. `statement` says what holds where the first is larger."""
    for test in tests.itertuples():
        sentence = (
            f"{statement(test)} on {test.first_larger} of {counted(test.tasks, 'task')}. The "
            f"difference is {verdict_of(test)}."
        )
        if are_hypotheses:
            is_confirmed = test.significant and test.mean_difference > 0
            sentence += f" The hypothesis is {'' if is_confirmed else 'not '}confirmed."
        yield sentence


def _plain_table(table: pd.DataFrame) -> str:
    """A heading's lines become rows of the header."""
    headings = [str(name).split("\n") for name in table.columns]
    depth = max(map(len, headings))
    header = zip(*([""] * (depth - len(lines)) + lines for lines in headings), strict=True)
    rows = [["", *row] for row in header] + [[name, *row] for name, row in table.iterrows()]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    )
