"""The measured side of a claim: looking values up, and whether they compare with the paper's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabsym.tables import Tables


class NotRunError(LookupError):
    """This folder lacks what a claim needs."""


@dataclass(frozen=True)
class Evidence:
    tables: Tables

    def rows(self, table: str, **where: object) -> pd.DataFrame:
        if table not in self.tables:
            raise NotRunError(f"Needs the {table.partition('_')[0]} study.")
        rows = self.tables[table]
        for column, value in where.items():
            rows = rows[rows[column] == value]
        if rows.empty:
            raise NotRunError(f"Needs {', '.join(map(str, where.values())) or table}.")
        return rows

    def value(self, table: str, column: str, **where: object) -> float:
        value = float(self.rows(table, **where)[column].iloc[0])
        if np.isnan(value):
            raise NotRunError(f"Needs {', '.join(map(str, where.values())) or table}.")
        return value


class Scope(NamedTuple):
    is_comparable: bool
    note: str = ""


Condition = Callable[[Evidence], Scope]


def looked_up(table: str, column: str, **where: object) -> Callable[[Evidence], float]:
    return lambda evidence: evidence.value(table, column, **where)


def on_tasks(study: str, papers_tasks: Iterable[str]) -> Condition:
    expected = set(papers_tasks)

    def condition(evidence: Evidence) -> Scope:
        if set(evidence.rows(f"{study}_datasets").task) == expected:
            return Scope(is_comparable=True)
        return Scope(False, f"This run's tasks are not the paper's {len(expected)}.")

    return condition


def repeated(study: str, column: str, theirs: int) -> Condition:
    """Fewer draws or splits than the paper's would not measure the same thing as precisely."""

    def condition(evidence: Evidence) -> Scope:
        cells = evidence.rows(f"{study}_scores")[column]
        ours = cells.max() if column == "draw" else cells.nunique()  # draw 0 is the identity
        return Scope(ours >= theirs, "" if ours == theirs else f"{ours} {column}s, not {theirs}.")

    return condition


def remark(note: str, *, is_comparable: bool = True) -> Condition:
    return lambda _: Scope(is_comparable, note)
