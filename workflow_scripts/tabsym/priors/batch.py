"""What every prior returns, and the steps that they share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tabsym.settings.recipes import Geometry

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Batch:
    """Tasks of equal length. The first `context_rows` rows are the context, the rest queries."""

    features: Floats  # (tasks, rows, features); a task's unused columns are zero
    labels: Integers  # (tasks, rows)
    classes: Integers  # (tasks,)
    context_rows: int


def draw_rows(geometry: Geometry, rng: np.random.Generator) -> tuple[int, int]:
    """The number of rows, and how many of them are context. Neither side is ever empty."""
    rows = max(2, int(rng.choice(geometry.rows.sizes, p=geometry.rows.probabilities)))
    context_rows = round(rows * float(rng.choice(geometry.context_shares)))
    return rows, min(max(context_rows, 1), rows - 1)


def standardise(values: Floats) -> Floats:
    """Zero mean and unit variance along the last axis."""
    centred = values - values.mean(axis=-1, keepdims=True)
    spread = np.sqrt(np.square(centred).mean(axis=-1, keepdims=True))
    standardised: Floats = centred / (spread + np.float32(1e-6))
    return standardised


def normal(rng: np.random.Generator, *shape: int) -> Floats:
    return rng.standard_normal(shape, dtype=np.float32)


def log_uniform(rng: np.random.Generator, low: float, high: float, *shape: int) -> Floats:
    return np.exp(rng.uniform(np.log(low), np.log(high), shape)).astype(np.float32)
