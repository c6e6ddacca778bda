"""Growing and reading one decision tree, compiled.

Nothing here depends on a position or a sign. Chance comes from hashes of the table's content, and
counts are whole numbers, so no order of summing can change a choice.
Shapes: N rows, P columns, C classes, K nodes, S shrinkages.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, vectorize
from numpy.typing import NDArray

Array = NDArray[Any]
LEAF = -1
FEWEST_ROWS_TO_SPLIT = 4


class Tree(NamedTuple):
    columns: Array  # (K,), or LEAF
    cuts: Array  # (K,)
    children: Array  # (K,): the one below the cut. The one above follows it
    values: Array  # (K, C, S)


@vectorize(["uint64(uint64)"], cache=True)
def mix(key: Any) -> Any:
    """SplitMix64."""
    key = key + np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@njit(cache=True)
def grow(
    ranks: Array,  # (P, N), whole numbers from -N to N
    labels: Array,
    classes: int,
    rows: Array,  # those that this tree sees; reordered in place
    row_hashes: Array,  # (N,)
    column_keys: Array,  # (P,)
    share: float,  # of the columns that a node tries
    shrinkages: Array,
    fewest_rows: int = FEWEST_ROWS_TO_SPLIT,
) -> Tree:
    most = 2 * len(rows)
    columns, children = np.full(most, LEAF, np.int32), np.zeros(most, np.int32)
    cuts, spans = np.zeros(most, np.float32), np.zeros((most, 2), np.int64)
    counts, values = np.zeros((most, classes), np.int64), np.zeros((most, classes, len(shrinkages)))
    spans[0, 1] = len(rows)
    for row in rows:
        counts[0, labels[row]] += 1
    values[0] = (counts[0] / len(rows))[:, None]
    nodes = 1
    for node in range(most):
        if node == nodes:
            break
        start, end = spans[node]
        inside, size = rows[start:end], end - start
        if size < fewest_rows or counts[node].max() == size:
            continue
        column, cut = _best_split(
            ranks, labels, counts[node], inside, row_hashes, column_keys, share
        )
        if column == LEAF:
            continue
        columns[node], cuts[node], children[node] = column, cut, nodes
        below = 0
        for at, row in enumerate(inside):
            is_below = ranks[column, row] < cut
            counts[nodes + (not is_below), labels[row]] += 1
            if is_below:
                inside[at], inside[below] = inside[below], row
                below += 1
        spans[nodes], spans[nodes + 1] = (start, start + below), (start + below, end)
        for child, rows_of_child in ((nodes, below), (nodes + 1, size - below)):
            for code in range(classes):
                step = counts[child, code] / rows_of_child - counts[node, code] / size
                for at, shrinkage in enumerate(shrinkages):  # hierarchical shrinkage
                    values[child, code, at] = values[node, code, at] + step / (1 + shrinkage / size)
        nodes += 2
    kept = values[:nodes].astype(np.float32)
    return Tree(columns[:nodes].copy(), cuts[:nodes].copy(), children[:nodes].copy(), kept)


@njit(cache=True)
def _best_split(
    ranks: Array,
    labels: Array,
    counts: Array,
    rows: Array,
    row_hashes: Array,
    column_keys: Array,
    share: float,
) -> tuple[int, float]:
    """Minimise Gini impurity. Break ties by a hash of the rows; if that ties too, do not split."""
    size, codes, hashes = len(rows), labels[rows], row_hashes[rows]  # side by side, for the cache
    node_hash = hashes.sum()
    squares = (counts * counts).sum()
    best, best_hash, chosen, cut = 0.0, np.uint64(0), LEAF, 0.0
    packed, below, tried = np.empty(size, np.int64), np.empty_like(counts), 0.0
    while best == 0 and tried < 1:  # more columns are drawn if those so far were constant
        for column, key in enumerate(column_keys):
            column_hash = mix(key + node_hash)
            if not tried <= (column_hash >> np.uint64(11)) / 2.0**53 < share:
                continue
            _sort(ranks[column][rows], packed)
            below[:] = 0
            squares_below, squares_above, hash_below = 0, squares, np.uint64(0)
            for at in range(size - 1):
                row = packed[at] & 0xFFFFFFFF
                code = codes[row]
                squares_below += 2 * below[code] + 1
                squares_above -= 2 * (counts[code] - below[code]) - 1
                below[code] += 1
                hash_below += hashes[row]
                low, high = packed[at] >> 32, packed[at + 1] >> 32
                if low == high:
                    continue
                purity = squares_below / (at + 1) + squares_above / (size - at - 1)
                if purity < best:
                    continue
                split_hash = mix(mix(hash_below) + mix(node_hash - hash_below) + column_hash)
                if purity > best or split_hash > best_hash:
                    best, best_hash, chosen, cut = purity, split_hash, column, (low + high) / 2
                elif split_hash == best_hash:
                    chosen = LEAF
        tried, share = share, 2 * share
    return chosen, cut


@njit(cache=True)
def _sort(ranks: Array, packed: Array) -> None:
    """Fill `packed` with each rank and its position, by rank. Few distinct ranks are counted."""
    low = ranks.min()
    span = ranks.max() - low + 1
    if span > 16 * len(ranks):
        for at, rank in enumerate(ranks):
            packed[at] = (np.int64(rank) << 32) + at
        packed.sort()
        return
    starts = np.zeros(span + 1, np.int32)
    for rank in ranks:
        starts[rank - low + 1] += 1
    for at in range(span):
        starts[at + 1] += starts[at]
    for at, rank in enumerate(ranks):
        packed[starts[rank - low]] = (np.int64(rank) << 32) + at
        starts[rank - low] += 1


@njit(cache=True)
def add_votes(tree: Tree, ranks: Array, rows: Array, votes: Array) -> None:
    """`ranks` is (N, P) and `votes` (N, C, S). A row that lies on a cut stays at that node."""
    for row in rows:
        node = 0
        while tree.columns[node] != LEAF:
            beyond = ranks[row, tree.columns[node]] - tree.cuts[node]
            if beyond == 0:
                break
            node = tree.children[node] + (beyond > 0)
        for code in range(votes.shape[1]):
            for at in range(votes.shape[2]):
                votes[row, code, at] += tree.values[node, code, at]
