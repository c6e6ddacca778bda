"""Small random MLPs with standardised nodes, read as causal models or as Bayesian networks.

Despite its name it only borrows the idea of TabPFN v1's prior, which is `causal_mlp`.

The tasks of a group share a layout (sizes, activation, number of classes) and have their own
weights, which lets one matrix product serve the whole group.

Shapes: T tasks, W nodes of a layer, P features, N rows.
"""

from collections.abc import Callable

import numpy as np

from tabsym.priors.batch import (
    Floats,
    Integers,
    cut,
    draw_feature_count,
    log_uniform,
    normal,
    standardise,
)
from tabsym.priors.clusters import cluster_task
from tabsym.priors.trees import sum_of_trees

GROUP_SIZE = 4
SCM_SHARE = 0.6
BINARY_SHARE = 0.5
DISCRETISED_SHARE = 0.3
MAX_LEVELS = 8

ACTIVATIONS: tuple[Callable[[Floats], Floats], ...] = (
    np.tanh,
    lambda values: np.maximum(values, 0.01 * values),  # leaky ReLU
    lambda values: np.maximum(values, 0) + np.exp(np.minimum(values, 0)) - 1,  # ELU
    lambda values: values,
)


def tabpfn_v1(
    rows: int,
    rng: np.random.Generator,
    *,
    tasks: int,
    max_features: int,
    max_classes: int,
    cluster_share: float = 0.0,
    tree_share: float = 0.0,
) -> tuple[Floats, Integers, Integers]:
    features = np.zeros((tasks, rows, max_features), dtype=np.float32)
    labels = np.empty((tasks, rows), dtype=np.int64)
    classes = np.empty(tasks, dtype=np.int64)
    widest = 0
    for start in range(0, tasks, GROUP_SIZE):
        group, size = slice(start, start + GROUP_SIZE), min(GROUP_SIZE, tasks - start)
        width = draw_feature_count(max_features, rng)
        sample = _scm if rng.random() < SCM_SHARE else _bnn
        columns, target = sample(size, width, rows, rng)
        if rng.random() < DISCRETISED_SHARE:
            _discretise_some(columns, rng)
        if tree_share and rng.random() < tree_share:
            target = np.stack([sum_of_trees(task, rng) for task in columns])
        count = 2 if rng.random() < BINARY_SHARE else int(rng.integers(2, max_classes + 1))
        features[group, :, :width] = columns.transpose(0, 2, 1)
        labels[group] = cut(target, count, rng, shuffle=True)
        classes[group] = count
        widest = max(widest, width)
        if cluster_share and rng.random() < cluster_share:
            for task in range(start, start + size):
                columns, labels[task] = cluster_task(width, rows, count, rng)
                features[task, :, :width] = columns.T
    return features[..., :widest], labels, classes


def _scm(tasks: int, width: int, rows: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The features and the target are any of the network's noisy nodes."""
    depth = int(rng.integers(2, 5))
    nodes = max(int(log_uniform(rng, 4, 32, 1)[0]), width // depth + 2)
    causes = normal(rng, tasks, int(log_uniform(rng, 2, 8 + width, 1)[0]), rows)
    layers = np.concatenate(_run_mlp(causes, [nodes] * depth, rng), axis=1)
    picked = np.argsort(rng.random(layers.shape[:2]), axis=1)[:, : width + 1]
    observed = layers[np.arange(tasks)[:, None], picked]
    return observed[:, 1:], observed[:, 0]


def _bnn(tasks: int, width: int, rows: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The features are the network's inputs, and the target is its output."""
    inputs = normal(rng, tasks, width, rows)
    hidden = [int(log_uniform(rng, 4, 32, 1)[0])] * int(rng.integers(1, 3))
    return inputs, _run_mlp(inputs, [*hidden, 1], rng)[-1][:, 0]


def _run_mlp(inputs: Floats, widths: list[int], rng: np.random.Generator) -> list[Floats]:
    """The nodes (T, W, N) of every layer."""
    tasks, _, rows = inputs.shape
    activation = ACTIVATIONS[rng.integers(len(ACTIVATIONS))]
    density = rng.uniform(0.1, 1.0, (tasks, 1, 1))
    gain = log_uniform(rng, 0.7, 3.0, tasks, 1, 1)
    noise = log_uniform(rng, 0.01, 0.7, tasks, 1, 1)

    layers = []
    values = inputs
    for width in widths:
        fan_in = values.shape[1]
        # Each node keeps its edge with the lowest draw, so that no node is pure noise.
        draws = rng.random((tasks, width, fan_in))
        edges = draws <= np.maximum(density, draws.min(axis=-1, keepdims=True))
        importance = np.exp(0.7 * normal(rng, tasks, 1, fan_in))
        weights = normal(rng, tasks, width, fan_in) * edges * importance
        nodes = standardise(weights @ values) + noise * normal(rng, tasks, width, rows)
        values = activation(gain * (nodes + 0.5 * normal(rng, tasks, width, 1)))
        # Observing a node after its activation gives the skewed columns that real tables have.
        layers.append(values if width > 1 and rng.random() < 0.5 else nodes)
    return layers


def _discretise_some(columns: Floats, rng: np.random.Generator) -> None:
    chosen = rng.random(columns.shape[:2]) < rng.random()
    levels = int(rng.integers(2, MAX_LEVELS + 1))
    columns[chosen] = cut(columns[chosen], levels, rng, shuffle=bool(rng.random() < 0.3))
