"""Telling a table's rows, columns and levels apart by their content alone.

This is colour refinement, as in tests of graph isomorphism. Each of them has a 64-bit signature. A
round mixes into it the sum of its neighbours', and a sum ignores their order.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Signatures = NDArray[np.uint64]

MOST_ROUNDS = 10


def mixed(*parts: Any) -> Signatures:
    """A hash of the parts in turn, so that each has its own role."""
    state: Any = np.ones(1, np.uint64)
    for part in parts:
        state = pd.util.hash_array(state + np.asarray(part).astype(np.uint64) + np.uint64(1))
    return np.asarray(state)


class Content(NamedTuple):
    # For each column, its cells' signatures or, if it has `levels`, their codes.
    cells: Sequence[Any]
    # What a row has besides its cells: a weight, or a fixed position.
    marks: Signatures
    columns: Signatures
    levels: dict[int, Signatures]

    def rows(self) -> Signatures:
        parts = (mixed(self._cells(at), column) for at, column in enumerate(self.columns[:, None]))
        return mixed(sum(parts), self.marks)

    def refined(self) -> "Content":
        """Until all are told apart, or a round tells no more apart."""
        found, before = self, None
        for _ in range(MOST_ROUNDS):
            tied = sum(len(one) - len(set(one)) for one in (found.columns, *found.levels.values()))
            if tied in (0, before):
                break
            rows, before, levels = found.rows(), tied, {}
            for at, old in found.levels.items():
                sums = np.zeros(len(old) + 1, np.uint64)  # the last is for a gap, whose code is -1
                np.add.at(sums, self.cells[at], rows)
                levels[at] = mixed(old, sums[:-1])
            columns = [mixed(found._cells(at), rows).sum() for at in range(len(self.cells))]
            found = found._replace(columns=mixed(found.columns, columns), levels=levels)
        return found

    def _cells(self, at: int) -> Any:
        cells = self.cells[at]
        return np.append(self.levels[at], np.uint64(0))[cells] if at in self.levels else cells
