"""The sizes, scales and choices that TabPFN v1's prior draws once for each task."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

MAX_LAYERS = 8
MAX_NODES = 208
MAX_LEVELS = 16
TANH, IDENTITY, RELU = range(3)

Values = NDArray[Any]


class Design(NamedTuple):
    """Every field has the tasks as its first axis."""

    features: Values
    is_causal: Values  # features and target are hidden nodes; otherwise inputs and output
    layers: Values
    nodes: Values
    causes: Values
    counted_share: Values  # of the causes that are not normal
    zipf_share: Values  # of those
    scale: Values
    dropout: Values
    is_in_blocks: Values
    noise: Values
    is_noise_per_node: Values
    is_normalised: Values
    activations: Values  # of each layer
    observed: Values  # the target's node, and then each feature's
    levels: Values  # of each feature; 0 leaves it a number
    classes: Values
    is_cut_by_rank: Values

    def of(self, tasks: Values) -> "Design":
        return Design(*(field[tasks] for field in self))


def draw_design(
    tasks: int,
    rng: np.random.Generator,
    max_features: int,
    max_classes: int,
    narrowness: float,
    normalised_share: float,
) -> Design:
    def coin(heads: float = 0.5) -> Values:
        return rng.random(tasks) < heads

    def whole_number(least: int, low: float, high: float, most: int) -> Values:
        drawn = truncated_normal(rng, low, high, tasks).round().astype(int)
        return np.asarray(np.minimum(least + drawn, most))

    features = 1 + (max_features * rng.random(tasks) ** narrowness).astype(int)
    is_causal = coin()
    layers = whole_number(2, 1, 6, MAX_LAYERS - 1) + ~is_causal  # and one for the output
    nodes = np.maximum(whole_number(4, 5, 130, MAX_NODES), is_causal * (2 * features + 1))
    preferences = np.column_stack([np.ones(tasks), rng.uniform(-5, 6, (tasks, 2))])
    levels = _two_or_up_to(rng.exponential(10, (tasks, max_features)).round(), rng)
    is_category = rng.random(levels.shape) < (coin(0.2) * rng.random(tasks))[:, None]
    return Design(
        features=features,
        is_causal=is_causal,
        layers=layers,
        nodes=nodes,
        causes=np.where(is_causal, whole_number(1, 1, 12, MAX_NODES), features),
        counted_share=coin() * rng.uniform(0, 0.66, tasks),
        zipf_share=rng.uniform(0, 0.66, tasks),
        scale=truncated_normal(rng, 0.01, 10, tasks),
        dropout=0.9 * np.asarray(rng.beta(*rng.uniform(0.1, 5, (2, tasks)))),
        is_in_blocks=coin(),
        noise=truncated_normal(rng, 1e-4, 0.3, tasks),
        is_noise_per_node=coin(),
        is_normalised=coin(normalised_share),
        activations=(preferences[:, None] + rng.gumbel(size=(tasks, MAX_LAYERS, 3))).argmax(-1),
        observed=np.stack(
            [
                np.resize(_observed_nodes(*task, rng), 1 + max_features)
                for task in zip((layers - 1) * nodes, features, is_causal, strict=True)
            ]
        ),
        levels=np.minimum(levels, MAX_LEVELS) * is_category,
        classes=_two_or_up_to(np.full(tasks, max_classes), rng),
        is_cut_by_rank=coin(),
    )


def truncated_normal(rng: np.random.Generator, low: float, high: float, count: int) -> Values:
    """The paper's TNLU: positive and normal, with a log-uniform mean and relative spread."""
    mean, spread = (a * (b / a) ** rng.random(count) for a, b in ((low, high), (0.01, 1)))
    return np.asarray(mean * (1 + spread * ndtri(rng.uniform(ndtr(-1 / spread), 1))))


def _two_or_up_to(most: Values, rng: np.random.Generator) -> Values:
    return np.where(rng.random(most.shape) < 0.5, 2, rng.integers(2, np.maximum(most, 2) + 1))


def _observed_nodes(count: int, features: int, is_causal: bool, rng: np.random.Generator) -> Values:
    """Any of `count` nodes, or neighbours. The target is the last of all in half of the tasks."""
    if not is_causal:
        return np.array([count - 1])
    in_clique, is_effect, is_sorted = rng.random(3) < 0.5
    if in_clique:
        picked = rng.integers(count - features - 1) + rng.permutation(features + 1)
    else:
        picked = rng.choice(count - 1, features + 1, replace=False)
    seen = np.sort(picked[1:]) if is_sorted else picked[1:]
    return np.append(count - 1 if is_effect else picked[0], np.roll(seen, rng.integers(features)))
