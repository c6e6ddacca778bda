"""The rotation paper's prior: three families of binary tasks with noisy labels.

Shapes: T tasks, P features, N rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import ortho_group

from tabsym.priors.batch import Floats, Integers, draw_rows, log_uniform, normal, standardise
from tabsym.settings.recipes import MixturePrior

FAMILIES = ("scm", "tree_stump", "rotated_hard_negative")
FAMILY_PROBABILITIES = (0.4, 0.4, 0.2)
SCM, TREE_STUMP, ROTATED_HARD_NEGATIVE = range(3)

# Calibrated so that the oracle floors land near the paper's Table 2; the paper gives no values.
SCM_SHARPNESS = (1.9, 3.4)
STUMP_SHARPNESS = (1.45, 2.3)
STUMP_THRESHOLDS = (-1.0, 1.0)
EXPECTED_FEATURE_PARENTS = 1.0
EXPECTED_SCORE_PARENTS = 3.0
MAX_SKEW = 0.8


class MixtureBatch(NamedTuple):
    features: Floats  # (T, N, P)
    labels: Integers  # (T, N)
    context_rows: int
    families: Integers  # (T,) indices into FAMILIES
    probabilities: Floats  # (T, N) the chance of label 1 that each label was drawn with


def mixture(
    rows: int, rng: np.random.Generator, *, tasks: int, features: Sequence[int]
) -> tuple[Floats, Integers, Integers]:
    return *_draw(rows, 0, tasks, int(rng.choice(features)), rng)[:2], np.full(tasks, 2)


def sample_mixture(
    prior: MixturePrior, tasks: int, rng: np.random.Generator, family: int | None = None
) -> MixtureBatch:
    """Draw tasks with their families and true chances. `family` fixes the family of all."""
    return _draw(*draw_rows(prior, rng), tasks, int(rng.choice(prior.features)), rng, family)


def _draw(
    rows: int,
    context_rows: int,
    tasks: int,
    width: int,
    rng: np.random.Generator,
    family: int | None = None,
) -> MixtureBatch:
    families = rng.choice(len(FAMILIES), size=tasks, p=FAMILY_PROBABILITIES)
    if family is not None:
        families[:] = family

    # Every family gets its features from a graph, so that they do not give the family away.
    columns = _graph_features(tasks, width, rows, rng)
    logits = np.where(
        (families == SCM)[:, None],
        rng.uniform(*SCM_SHARPNESS, (tasks, 1)) * _scm_scores(columns, rng),
        rng.uniform(*STUMP_SHARPNESS, (tasks, 1)) * _stump_scores(columns, rng),
    )
    probabilities = expit(logits).astype(np.float32)

    rotated = families == ROTATED_HARD_NEGATIVE
    if rotated.any():
        rotations = ortho_group.rvs(width, size=int(rotated.sum()), random_state=rng)
        columns[rotated] = np.reshape(rotations, (-1, width, width)) @ columns[rotated]

    return MixtureBatch(
        features=np.ascontiguousarray(columns.transpose(0, 2, 1)),
        labels=(rng.random((tasks, rows)) < probabilities).astype(np.int64),
        context_rows=context_rows,
        families=families,
        probabilities=probabilities,
    )


def _graph_features(tasks: int, width: int, rows: int, rng: np.random.Generator) -> Floats:
    """Standardised nodes (T, P, N) of a sparse DAG, in topological order."""
    skew = rng.uniform(0.01, MAX_SKEW, (tasks, width, 1)) * rng.choice([-1, 1], (tasks, width, 1))
    noise = standardise(np.exp(skew.astype(np.float32) * normal(rng, tasks, width, rows)))
    noise *= np.sign(skew) * log_uniform(rng, 0.3, 2.0, tasks, width, 1)
    edge_probability = 2 * EXPECTED_FEATURE_PARENTS / width
    weights = normal(rng, tasks, width, width)
    weights *= rng.random(weights.shape) < edge_probability
    links = _Links(tasks, width, rng)

    nodes, messages = np.zeros_like(noise), np.zeros_like(noise)
    for node in range(width):
        here = slice(node, node + 1)
        nodes[:, here] = standardise(weights[:, here, :node] @ messages[:, :node] + noise[:, here])
        messages[:, here] = links.apply(nodes, here)
    return nodes


def _scm_scores(columns: Floats, rng: np.random.Generator) -> Floats:
    """One more node of the graph, with at least one parent and no noise of its own."""
    tasks, width, _ = columns.shape
    parents = rng.random((tasks, width)) < (EXPECTED_SCORE_PARENTS - 1) / width
    parents[np.arange(tasks), rng.integers(width, size=tasks)] = True
    weights = normal(rng, tasks, 1, width) * parents[:, None]
    messages = _Links(tasks, width, rng).apply(columns, slice(None))
    return standardise((weights @ messages)[:, 0])


def _stump_scores(columns: Floats, rng: np.random.Generator) -> Floats:
    """+1 on one side of a threshold on one feature, -1 on the other."""
    tasks, width, _ = columns.shape
    feature = columns[np.arange(tasks), rng.integers(width, size=tasks)]
    above = feature > rng.uniform(*STUMP_THRESHOLDS, (tasks, 1))
    return np.asarray(np.where(above, 1, -1) * rng.choice([-1, 1], (tasks, 1)), dtype=np.float32)


class _Links:
    """A random link function for each node: identity, tanh, ReLU or sine, with a shift."""

    def __init__(self, tasks: int, width: int, rng: np.random.Generator) -> None:
        self.choices = rng.integers(4, size=(tasks, width, 1))
        self.shifts = 0.5 * normal(rng, tasks, width, 1)

    def apply(self, nodes: Floats, which: slice) -> Floats:
        shifted = nodes[:, which] + self.shifts[:, which]
        options = (shifted, np.tanh(2 * shifted), np.maximum(shifted, 0), np.sin(1.5 * shifted))
        chosen = [self.choices[:, which] == index for index in range(len(options))]
        return standardise(np.select(chosen, options))
