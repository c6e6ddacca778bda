"""A random forest on ranks, which no order of rows, columns or classes and no sign changes.

It runs on the CPU, whatever the network's device, and has nothing to train.
Shapes: N rows, P columns, D distinct columns, C classes, S shrinkages.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tabsym.networks.rank.trees import FEWEST_ROWS_TO_SPLIT, Array, Tree, add_votes, grow, mix
from tabsym.progress import with_progress

# A step from a node of n rows to its child counts n / (n + shrinkage). Each value is one solver.
SHRINKAGES = np.array([1.0, 12.0, 150.0])
BAG_SHARE = 0.7
# On a longer table, the other solvers and the weighing take a sample of this size. The forest takes
# all rows, with coarser ranks and larger leaves.
SAMPLE_ROWS = 16_000
COARSE_RANKS, LARGEST_BAG, LEAST_ROWS_OF_A_CLASS = 255, 70_000, 8


class Forest(NamedTuple):
    copies: sparse.csr_array  # (P, D): 1 or -1 where a column is a distinct one or its mirror image
    trees: list[Tree]
    shares: Array  # (C,) of the classes
    rank_step: float = 1.0

    def predict(self, ranks: Array) -> Array:
        """(N, C, S)."""
        merged, everyone = (
            _merged(_coarse(ranks, self.rank_step), self.copies),
            np.arange(len(ranks)),
        )
        votes = _first_vote(self.shares, len(ranks))
        for tree in self.trees:
            add_votes(tree, merged, everyone, votes)
        return votes / (len(self.trees) + 1)


def fit_forest(
    ranks: Array, labels: Array, classes: int, count: int
) -> tuple[Forest, Array, Array]:
    """The forest, a sample of the rows, and for each of those the vote of the trees that did not
    see it."""
    is_long = len(labels) > SAMPLE_ROWS
    rank_step = len(labels) / COARSE_RANKS if is_long else 1.0
    copies = _copies(ranks)
    exact = _merged(ranks, copies)
    row_keys, column_keys = _keys(np.abs(exact.T).astype(np.uint64))
    row_keys += _repeats(exact, labels)
    merged = _merged(_coarse(ranks, rank_step), copies)
    by_column = np.ascontiguousarray(merged.T, np.int32)
    shares = np.bincount(labels, minlength=classes) / len(labels)
    bag_share = min(BAG_SHARE, LARGEST_BAG / len(labels))
    tried = len(by_column) ** -0.5
    fewest = FEWEST_ROWS_TO_SPLIT * (1 + int(2 * bag_share * len(labels) / SAMPLE_ROWS) * is_long)
    sample = _sample(mix(~row_keys), labels) if is_long else np.arange(len(labels))

    trees, judged = [], merged[sample]
    votes, voters = _first_vote(shares, len(sample)), np.ones(len(sample))
    salts = list(mix(np.arange(count, dtype=np.uint64)))
    for salt in with_progress(salts, "rank_pfn's trees", seconds=5) if is_long else salts:
        hashes = mix(row_keys + salt)
        in_bag = hashes < np.uint64(bag_share * 2**64)
        if not in_bag.any():
            continue
        bag = np.flatnonzero(in_bag)
        trees.append(
            grow(by_column, labels, classes, bag, hashes, column_keys, tried, SHRINKAGES, fewest)
        )
        add_votes(trees[-1], judged, np.flatnonzero(~in_bag[sample]), votes)
        voters += ~in_bag[sample]
    return Forest(copies, trees, shares, rank_step), sample, votes / voters[:, None, None]


def _sample(hashes: Array, labels: Array) -> Array:
    """Give each class its share of SAMPLE_ROWS, and take its rows with the lowest hashes."""
    is_drawn = np.zeros(len(labels), bool)
    for code in np.unique(labels):
        own = hashes[labels == code]
        wanted = max(len(own) * SAMPLE_ROWS // len(labels), min(len(own), LEAST_ROWS_OF_A_CLASS))
        is_drawn[labels == code] = own <= np.sort(own)[wanted - 1]
    return np.flatnonzero(is_drawn)


def _coarse(ranks: Array, step: float) -> Array:
    return np.rint(ranks / step).astype(np.int64)


def _copies(ranks: Array) -> sparse.csr_array:
    """No hash could choose between equal columns, so they act as one."""
    columns = np.arange(ranks.shape[1])
    signs = np.sign(ranks[(ranks != 0).argmax(axis=0), columns]) | 1
    numbers: dict[bytes, int] = {}
    distinct = [numbers.setdefault(column.tobytes(), len(numbers)) for column in (ranks * signs).T]
    return sparse.csr_array((signs, (columns, distinct)))


def _merged(ranks: Array, copies: sparse.csr_array) -> Array:
    return np.ascontiguousarray(ranks @ copies / abs(copies).sum(axis=0))


def _keys(distances: Array) -> tuple[Array, Array]:
    """Hashes of each row's and each column's distances (D, N) from the middle rank."""
    column_keys = mix(distances).sum(axis=1)
    for _ in range(2):
        row_keys = mix(distances + column_keys[:, None]).sum(axis=0)
        column_keys = mix(distances + row_keys).sum(axis=1)
    return row_keys, column_keys


def _repeats(ranks: Array, labels: Array) -> Array:
    """How often each row has come before. Equal rows can trade these numbers unnoticed."""
    seen: defaultdict[tuple[bytes, int], Iterator[int]] = defaultdict(itertools.count)
    rows = zip(ranks, labels, strict=True)
    return np.array([next(seen[row.tobytes(), label]) for row, label in rows], np.uint64)


def _first_vote(shares: Array, rows: int) -> Array:
    """The classes' shares count as one tree, so that every row has a vote."""
    return np.tile(shares[:, None], (rows, 1, len(SHRINKAGES)))
