"""How low the loss on the mixture prior can go, and how close trained networks come."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import xlogy

from tabsym.priors.mixture import FAMILIES, TREE_STUMP, MixtureBatch, sample_mixture
from tabsym.priors.stump_posterior import stump_predictive
from tabsym.settings.recipes import MixturePrior, RowCounts

if TYPE_CHECKING:
    from torch.nn import Module

    from tabsym.studies.prior.study import Floors, StumpRisk

# Streams 0 and 1 are those of pretraining.
FLOOR_STREAM, STUMP_STREAM = 2, 3
TASKS_PER_BATCH = 8
SMALLEST_CHANCE = 1e-6  # the paper's clip

Chances = NDArray[np.floating[Any]]


def cross_entropy(truth: Chances, predicted: Chances) -> Chances:
    """Each task's expected loss, over labels that are 1 with the chance `truth`."""
    predicted = predicted.astype(np.float64).clip(SMALLEST_CHANCE, 1 - SMALLEST_CHANCE)
    losses: Chances = -(xlogy(truth, predicted) + xlogy(1 - truth, 1 - predicted)).mean(axis=-1)
    return losses


def oracle_floors(prior: MixturePrior, settings: "Floors") -> pd.DataFrame:
    """For each task, the paper's Monte Carlo estimate of the label entropy, and its exact value."""
    rng, frames = np.random.default_rng(FLOOR_STREAM), []
    for batch in _batches(prior, settings.tasks, rng):
        chances = batch.probabilities.astype(np.float64)
        # The number of ones among K resamples of a label is binomial.
        frequencies = rng.binomial(settings.resamples, chances) / settings.resamples
        columns = {
            "family": np.take(FAMILIES, batch.families),
            "monte_carlo": cross_entropy(frequencies, frequencies),
            "exact": cross_entropy(chances, chances),
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True).assign(resamples=settings.resamples)


def stump_losses(networks: Mapping[str, "Module"], settings: "StumpRisk") -> pd.DataFrame:
    """The loss of the oracle, the Bayes predictor and each network, on the same stump tasks.

    A shorter context is the start of the longest, and the queries stay the same.
    """
    longest = max(settings.context_rows)
    rows = RowCounts(sizes=(longest + settings.queries,), weights=(1,))
    prior = MixturePrior(
        kind="mixture", rows=rows, context_shares=(0.5,), features=(settings.features,)
    )
    batches = _batches(prior, settings.tasks, np.random.default_rng(STUMP_STREAM), TREE_STUMP)
    records = []
    for number, batch in enumerate(batches):
        queries, truth = batch.features[:, longest:], batch.probabilities[:, longest:]
        for length in settings.context_rows:
            tasks = (batch.features[:, :length], batch.labels[:, :length], queries)
            predictions: dict[str, Chances] = {
                "oracle": truth,
                "bayes": np.stack([stump_predictive(*task) for task in zip(*tasks, strict=True)]),
                **{name: chances_of_one(network, *tasks) for name, network in networks.items()},
            }
            records += [
                (name, length, number * TASKS_PER_BATCH + task, loss)
                for name, chances in predictions.items()
                for task, loss in enumerate(cross_entropy(truth, chances))
            ]
    return pd.DataFrame(records, columns=["model", "context_rows", "sample", "loss"])


def chances_of_one(network: "Module", *tasks: NDArray[Any]) -> Chances:
    """A network's prediction for a batch of binary tasks: contexts, labels and queries."""
    import torch

    logits = network(*map(torch.as_tensor, tasks))[..., :2]
    chances: Chances = logits.double().softmax(dim=-1)[..., 1].numpy()
    return chances


def _batches(
    prior: MixturePrior, tasks: int, rng: np.random.Generator, family: int | None = None
) -> Iterator[MixtureBatch]:
    for done in range(0, tasks, TASKS_PER_BATCH):
        yield sample_mixture(prior, min(TASKS_PER_BATCH, tasks - done), rng, family)
