"""A study's findings: a small table and some sentences, for a terminal or the report."""

import textwrap
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from tabsym.provenance import Header
from tabsym.reporting.style import look
from tabsym.statistics import ALPHA
from tabsym.wording import counted

LINE_WIDTH = 100


@dataclass(frozen=True)
class Findings:
    title: str
    table: pd.DataFrame
    sentences: list[str]

    def with_not_run(self, not_run: pd.DataFrame) -> Self:
        reasons = [
            f"{look(model).label} is not_run on {', '.join(rows.task)}. {reason}"
            for (model, reason), rows in not_run.groupby(["model", "reason"], sort=False)
        ]
        return replace(self, sentences=self.sentences + reasons)

    def with_borrowed(self, header: Header) -> Self:
        loan = header.get("borrowed", {})
        if not (models := [look(m).label for m, tasks in loan.get("tasks", {}).items() if tasks]):
            return self
        sentence = f"Borrowed from {loan['from']}, not computed by this run: {'; '.join(models)}."
        return replace(self, sentences=[*self.sentences, sentence])

    def text(self) -> str:
        bullets = [
            textwrap.fill(sentence, LINE_WIDTH, initial_indent="- ", subsequent_indent="  ")
            for sentence in self.sentences
        ]
        return "\n".join([self.title, "", _plain_table(self.table), "", *bullets, ""])


def verdict_of(test: Any) -> str:
    """Of one row of a table of tests."""
    if not test.can_reject:
        return "not significant (too few tasks for a test)"
    return (
        f"{'significant' if test.significant else 'not significant'} (Holm p = {test.p_holm:.2g})"
    )


def describe_tests(tests: pd.DataFrame) -> list[str]:
    if tests.empty:
        return []
    if not tests.can_reject.any():
        return [
            f"With {counted(tests.tasks.max(), 'task')} and {counted(len(tests), 'contrast')}, no "
            f"Wilcoxon test can reach p < {ALPHA} after Holm's correction. There are too few "
            "tasks to draw a conclusion."
        ]
    return [
        f"{test.contrast}: the first is larger on {test.first_larger} of {test.tasks} tasks, "
        f"Holm p = {test.p_holm:.2g} ({'significant' if test.significant else 'not significant'})."
        for test in tests.itertuples()
    ]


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
