"""The batches of a pretraining run. Each depends on its index alone, so any process can draw it."""

import numpy as np

from tabsym.priors.batch import Batch
from tabsym.priors.mixture import sample_mixture
from tabsym.priors.tabpfn_v1 import sample_tabpfn_v1
from tabsym.settings.recipes import MixturePrior, MlpPrior

TRAINING_STREAM, HELD_OUT_STREAM, TORCH_STREAM = 0, 1, 2


def training_batch(prior: MixturePrior | MlpPrior, tasks: int, seed: int, index: int) -> Batch:
    return sample_batch(prior, tasks, np.random.default_rng([TRAINING_STREAM, seed, index]))


def sample_batch(prior: MixturePrior | MlpPrior, tasks: int, rng: np.random.Generator) -> Batch:
    if isinstance(prior, MixturePrior):
        return sample_mixture(prior, tasks, rng)
    return sample_tabpfn_v1(prior, tasks, rng)
