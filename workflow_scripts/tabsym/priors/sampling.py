"""From a recipe's prior to batches of tasks.

A prior is a function `(rows, rng, **parameters)` that returns the features and labels of one task.
One that also takes `tasks` draws that many at once, along a first axis, and one that takes `device`
returns tensors on it. Ours may return each task's number of classes as well.
"""

from collections.abc import Callable
from functools import cache
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tabsym.errors import TabsymError
from tabsym.importing import import_object
from tabsym.priors.batch import Batch, draw_rows, sent_to
from tabsym.settings.recipes import Prior, Source

TRAINING_STREAM, HELD_OUT_STREAM, TORCH_STREAM = 0, 1, 2

# Once in a pretraining run, so that an edit of its file cannot change a run that has begun.
load_prior = cache(import_object)

Tasks = tuple[Tensor, ...]  # their features, labels and numbers of classes


class Started(NamedTuple):
    """A batch as far as the host draws it. A worker can hand this to the process with the GPU."""

    rows: int
    context_rows: int
    block: list[Tasks]  # all the tasks so far in one entry, unless there are none
    pending: list[tuple[Source, int]]  # with their numbers of tasks
    rng: np.random.Generator


def sample_batch(
    prior: Prior,
    tasks: int | Callable[[int], int],
    rng: np.random.Generator,
    device: str = "cpu",
) -> Batch:
    """The number of `tasks` may be a function of their length."""
    return finish_batch(prior, start_batch(prior, tasks, rng, device), device)


def start_batch(
    prior: Prior, tasks: int | Callable[[int], int], rng: np.random.Generator, device: str
) -> Started:
    """Stop at the first source that draws on a GPU, since the sources share `rng` in turn."""
    rows, context_rows = draw_rows(prior, rng)
    tasks = tasks(rows) if callable(tasks) else tasks
    sources, shares = zip(*prior.sources(), strict=True)
    counts = rng.multinomial(tasks, shares) if len(sources) > 1 else [tasks]
    pending = [(source, int(count)) for source, count in zip(sources, counts, strict=True) if count]
    parts = []
    while pending and (device == "cpu" or "device" not in _arguments(pending[0][0])):
        parts += _draw(*pending.pop(0), rows, rng, "cpu")
    return Started(rows, context_rows, [_joined(parts, "cpu")] if parts else [], pending, rng)


def finish_batch(prior: Prior, started: Started, device: str) -> Batch:
    rows, context_rows, block, pending, rng = started
    rest = [part for source, count in pending for part in _draw(source, count, rows, rng, device)]
    features, labels, classes = _joined([*block, *rest], device)
    if prior.standardised:
        features = standardised(features, features[:, :context_rows])
    return Batch(features, labels, classes, context_rows, prior.max_classes or int(classes.max()))


def standardised(rows: Tensor, context: Tensor) -> Tensor:
    """Z-score `rows` on the context as the evaluator does, for a network that does not."""
    spread, mean = torch.std_mean(context.double(), dim=1, keepdim=True, correction=0)
    return ((rows - mean) / spread.where(spread > 1e-6, 1)).float()


def _joined(parts: list[Tasks], device: str) -> Tasks:
    parts = [tuple(sent_to(device, tensor) for tensor in part) for part in parts]
    width = max(part[0].shape[-1] for part in parts)
    padded = [(functional.pad(x, (0, width - x.shape[-1])), *rest) for x, *rest in parts]
    return tuple(map(torch.cat, zip(*padded, strict=True)))


def _arguments(source: Source) -> set[str]:
    return set(signature(load_prior(source.path)).parameters)


def _draw(
    source: Source, tasks: int, rows: int, rng: np.random.Generator, device: str
) -> list[Tasks]:
    function, takes = load_prior(source.path), _arguments(source)
    given = {
        name: value for name, value in {"tasks": tasks, "device": device}.items() if name in takes
    }
    shape = (tasks, rows) if "tasks" in given else (rows,)
    parts: list[Tasks] = []
    for _ in range(1 if "tasks" in given else tasks):
        try:
            drawn = function(rows, rng, **given, **source.parameters)
            features, labels, *classes = map(_as_tensor, drawn)
        except Exception as error:
            raise TabsymError(
                f"The prior {source.path} failed: {type(error).__name__}: {error}. It is called "
                "with (rows, rng, **parameters), and must return the numbers X and y."
            ) from error
        if fault := _fault(features, labels, shape):
            raise TabsymError(f"The prior {source.path} returned {fault}.")
        labels = labels.long().reshape(-1, rows)
        features = features.float().reshape(len(labels), rows, -1)
        parts.append((features, labels, classes[0] if classes else labels.amax(dim=1) + 1))
    return parts


def _as_tensor(values: Any) -> Tensor:
    return values if isinstance(values, Tensor) else torch.from_numpy(np.array(values, order="C"))


def _fault(features: Tensor, labels: Tensor, shape: tuple[int, ...]) -> str | None:
    if features.shape[:-1] != shape or labels.shape != shape or not features.shape[-1]:
        wanted = ", ".join(map(str, shape))
        return (
            f"X of the shape {tuple(features.shape)} and y of {tuple(labels.shape)}. They must be "
            f"({wanted}, features) and ({wanted},)"
        )
    if not features.is_cpu:  # looking at the values would wait for the device
        return None
    if not features.float().sum().isfinite():
        return "NaN or infinity in X. Every value must be finite"
    if labels.min() < 0 or (labels != labels.long()).any():
        return "labels that are not whole numbers from 0. Number the classes 0, 1, ..."
    return None
