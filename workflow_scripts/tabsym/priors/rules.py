"""Tasks on categories, whose class is decided by tables over one to three columns at a time.

Surveys and games are like this, and random MLPs seldom are. Shapes: P features, N rows.
"""

import numpy as np

from tabsym.priors.batch import Floats, Integers, cut, log_uniform, normal, standardise

MOST_FEATURES, MOST_LEVELS, MOST_RULES, MOST_COLUMNS_OF_A_RULE = 24, 6, 15, 3


def rules(
    rows: int, rng: np.random.Generator, *, max_features: int, max_classes: int
) -> tuple[Floats, Integers]:
    width = min(int(log_uniform(rng, 3, MOST_FEATURES + 1, 1)[0]), max_features)
    levels = rng.integers(2, rng.integers(2, MOST_LEVELS + 1) + 1, width)
    skew = np.exp(rng.uniform(0, 0.7) * rng.normal(size=(width, 1)))
    codes = (rng.random((width, rows)) ** skew * levels[:, None]).astype(int)  # (P, N)

    importance = rng.dirichlet(np.full(width, log_uniform(rng, 0.5, 10, 1)[0]))
    most_columns = min(int(rng.integers(MOST_COLUMNS_OF_A_RULE)) + 1, width)
    score = np.zeros(rows, np.float32)
    for _ in range(int(log_uniform(rng, 2, MOST_RULES + 1, 1)[0])):
        asked = rng.choice(width, rng.integers(most_columns) + 1, replace=False, p=importance)
        table = normal(rng, *levels[asked])
        if rng.random() < 0.5:  # ordered levels, whose neighbours are alike
            for axis, size in enumerate(table.shape):
                table = table.cumsum(axis) / np.float32(size**0.5)
        score += table[tuple(codes[asked])]
    score = standardise(score) + log_uniform(rng, 0.02, 1, 1) * normal(rng, rows)
    classes = 2 if rng.random() < 0.5 else int(rng.integers(2, max_classes + 1))
    return codes.T.astype(np.float32), cut(score[None], classes, rng, shuffle=True)[0]
