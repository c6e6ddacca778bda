"""The batches of a pretraining run. Each depends on its index alone, so any process can draw it."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from tabsym.priors.batch import Batch
from tabsym.priors.sampling import TRAINING_STREAM, sample_batch
from tabsym.settings.recipes import CausalPrior, Recipe


class TrainingBatches(Dataset[Batch]):
    """`workers` processes draw ahead on the host, unless the prior is drawn on a GPU."""

    def __init__(self, recipe: Recipe, device: str, workers: int) -> None:
        is_on_gpu = isinstance(recipe.prior, CausalPrior) and device != "cpu"
        self.recipe, self.workers = recipe, 0 if is_on_gpu else workers
        self.device = "cpu" if self.workers else device
        self._ahead: Iterator[Batch] | None = None

    def __getitem__(self, index: int) -> Batch:
        recipe = self.recipe
        rng = np.random.default_rng([TRAINING_STREAM, recipe.seed, index])
        return sample_batch(recipe.prior, recipe.tasks_at_once, rng, self.device)

    def take(self, index: int) -> Batch:
        """The indices must be consecutive. A resumed run's first is not 0."""
        if not self.workers:
            return self[index]
        if self._ahead is None:
            indices = range(index, self.recipe.trainer.steps * self.recipe.trainer.micro_batches)
            loader = DataLoader(
                self, None, sampler=indices, num_workers=self.workers, generator=torch.Generator()
            )
            self._ahead = iter(loader)
        return next(self._ahead)
