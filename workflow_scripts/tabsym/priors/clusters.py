"""Tasks whose classes are clouds in a latent space, as digits or species are.

A prior of MLPs only cuts one number into classes, so its classes always lie in a row.
Shapes: L latent dimensions, K clouds, P features, N rows.
"""

import numpy as np

from tabsym.priors.batch import (
    Floats,
    Integers,
    draw_feature_count,
    log_uniform,
    normal,
    standardise,
)

MOST_CLOUDS_PER_CLASS = 3
# Each row gets a copy of its cloud's (L, L) matrix. This many entries stay in the CPU's cache.
ENTRIES_AT_ONCE = 2**16


def clusters(
    rows: int, rng: np.random.Generator, *, max_features: int, max_classes: int
) -> tuple[Floats, Integers]:
    classes = 2 if rng.random() < 0.3 else int(rng.integers(2, max_classes + 1))
    columns, labels = cluster_task(draw_feature_count(max_features, rng), rows, classes, rng)
    return columns.T, labels


def cluster_task(
    width: int, rows: int, classes: int, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """Features (P, N) and labels (N,)."""
    latent = int(log_uniform(rng, 2, 4 + width, 1)[0])
    per_class = int(rng.integers(MOST_CLOUDS_PER_CLASS)) + 1
    clouds = classes * per_class
    shares = rng.dirichlet(np.full(classes, log_uniform(rng, 1, 30, 1)[0]))
    labels = rng.choice(classes, rows, p=shares)
    cloud = labels * per_class + rng.integers(per_class, size=rows)

    centres = normal(rng, clouds, latent) * log_uniform(rng, 0.5, 6, 1) / latent**0.5
    shapes = np.eye(latent, dtype=np.float32) + normal(rng, clouds, latent, latent) * np.float32(
        rng.uniform(0, 1) ** 2 / latent**0.5
    )
    points, step = normal(rng, rows, latent), max(ENTRIES_AT_ONCE // latent**2, 1)
    for part in (slice(first, first + step) for first in range(0, rows, step)):
        points[part] = np.einsum("nij,nj->ni", shapes[cloud[part]], points[part])
    points += centres[cloud]

    loadings = normal(rng, width, latent) * np.exp(rng.uniform(0, 1) * normal(rng, 1, latent))
    noise = log_uniform(rng, 0.05, 1, 1) * log_uniform(rng, 0.4, 2.5, width, 1)
    columns = standardise(loadings @ points.T) + noise * normal(rng, width, rows)
    if rng.random() < 0.5:  # counts and sizes are skewed
        columns = np.exp(log_uniform(rng, 0.1, 1.2, width, 1) * standardise(columns))
    return columns.astype(np.float32), labels
