"""Targets that are a sum of small random trees, so that thresholds and interactions decide.

Shapes: P features, N rows.
"""

import numpy as np

from tabsym.priors.batch import Floats, log_uniform, normal, standardise

MOST_TREES, MOST_DEPTH = 12, 5


def sum_of_trees(columns: Floats, rng: np.random.Generator) -> Floats:
    """(N,) from (P, N). A few columns get most of the splits."""
    width, rows = columns.shape
    importance = rng.dirichlet(np.full(width, log_uniform(rng, 0.2, 3, 1)[0]))
    total, each = np.zeros(rows, np.float32), np.arange(rows)
    for _ in range(int(log_uniform(rng, 1, MOST_TREES + 1, 1)[0])):
        node = np.zeros(rows, np.int64)
        for level in range(rng.integers(1, MOST_DEPTH + 1)):
            asked = rng.choice(width, 2**level, p=importance)
            cuts = columns[asked, rng.integers(rows, size=2**level)]
            node = 2 * node + (columns[asked[node], each] > cuts[node])
        total += normal(rng, node.max() + 1)[node]
    return standardise(total) + log_uniform(rng, 0.05, 1.5, 1) * normal(rng, rows)
