"""Ranking a table's rows, columns, classes and levels by their content alone.

This is colour refinement, as in tests of graph isomorphism. Each row, column, class and level has
a 64-bit signature. A round mixes into it the sum of its neighbours', and a sum ignores their order.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabsym.symmetries import Codes

Signatures = NDArray[np.uint64]

MOST_ROUNDS = 10
MISSING = np.uint64(0)


def mixed(*parts: Any) -> Signatures:
    """SplitMix64's finaliser over the parts in turn, so that each has its own role."""
    state: Any = np.ones(1, np.uint64)
    for part in parts:
        state = (state + np.asarray(part).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
        state ^= state >> np.uint64(31)
    return np.asarray(state)


@dataclass
class Refinement:
    # For each column, its cells' signatures or, if its levels may be renamed, their codes.
    cells: Sequence[Signatures | Codes]
    # What a row has besides its cells and its class: a target, a weight, or a fixed position.
    row_marks: Signatures
    labels: Codes
    # These three are refined. What may not move starts with a signature of its own.
    columns: Signatures
    classes: Signatures
    levels: dict[int, Signatures] = field(default_factory=dict)

    def refine(self) -> None:
        """Until all are told apart, or a round tells no more apart."""
        for _ in range(MOST_ROUNDS):
            before = self._tied()
            if not before:
                return
            self._round()
            if self._tied() == before:
                return

    def rows(self) -> Signatures:
        total = np.zeros(len(self.labels), np.uint64)
        for at, column in enumerate(self.columns):
            total += mixed(self._cells(at), column)
        return mixed(total, self.row_marks, self.classes[self.labels])

    def _round(self) -> None:
        rows = self.rows()
        sums = [mixed(self._cells(at), rows).sum() for at in range(len(self.columns))]
        self.levels = {
            at: mixed(levels, _sums(self.cells[at], rows, len(levels)))
            for at, levels in self.levels.items()
        }
        self.columns = mixed(self.columns, np.array(sums))
        self.classes = mixed(self.classes, _sums(self.labels, rows, len(self.classes)))

    def _cells(self, at: int) -> Any:
        cells = self.cells[at]
        return np.append(self.levels[at], MISSING)[cells] if at in self.levels else cells

    def _tied(self) -> int:
        groups = (self.columns, self.classes, *self.levels.values())
        return sum(len(group) - len(np.unique(group)) for group in groups)

    def break_ties(self) -> None:
        """By the given order. Rows then tie only if they are equal."""
        self.columns, self.classes = (mixed(ranks(one)) for one in (self.columns, self.classes))
        self.levels = {at: mixed(ranks(levels)) for at, levels in self.levels.items()}


def ranks(signatures: Signatures) -> Codes:
    return np.argsort(np.argsort(signatures, kind="stable"))


def ties(signatures: Signatures) -> Iterator[Codes]:
    """The positions in each group of equal signatures."""
    values, counts = np.unique(signatures, return_counts=True)
    return (np.flatnonzero(signatures == value) for value in values[counts > 1])


def _sums(codes: Any, rows: Signatures, count: int) -> Signatures:
    sums = np.zeros(count + 1, np.uint64)  # the last is for the code -1, a missing value
    np.add.at(sums, codes, rows)
    return sums[:count]
