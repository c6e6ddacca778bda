"""A batch of tasks, and the steps that the priors share."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabsym.settings.recipes import Geometry

if TYPE_CHECKING:
    import torch
    from torch import Tensor

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


class Batch(NamedTuple):
    """Tasks of equal length. The first `context_rows` rows are the context, the rest queries."""

    features: "Tensor"  # (tasks, rows, features); a task's unused columns are zero
    labels: "Tensor"  # (tasks, rows)
    classes: "Tensor"  # (tasks,)
    context_rows: int
    most_classes: int  # no task has more, which is known without asking a device


def sent_to(device: "str | torch.device", tensor: "Tensor") -> "Tensor":
    """A copy to a GPU waits for its earlier work, unless it comes from pinned memory."""
    is_upload = tensor.is_cpu and str(device).startswith("cuda")
    return (tensor.pin_memory() if is_upload else tensor).to(device, non_blocking=True)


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


def draw_feature_count(most: int, rng: np.random.Generator) -> int:
    """1 to `most`, with narrow tables the more common, as they are among real ones."""
    offset = 3
    drawn = float(log_uniform(rng, 1 + offset, most + 1 + offset, 1)[0])
    return min(max(int(drawn) - offset, 1), most)


def cut(values: Floats, levels: int, rng: np.random.Generator, *, shuffle: bool) -> Integers:
    """Codes for each row of `values`, from cuts at randomly drawn values of that row."""
    count, rows = values.shape
    each = np.arange(count)[:, None]
    cuts = values[each, rng.integers(rows, size=(count, levels - 1))]
    codes: Integers = (values[:, None, :] > cuts[:, :, None]).sum(axis=1)
    if shuffle:
        codes = np.argsort(rng.random((count, levels)), axis=1)[each, codes]
    return codes
