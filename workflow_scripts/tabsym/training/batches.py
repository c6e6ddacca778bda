"""The batches of a pretraining run. Each depends on its index alone, so any process can draw it."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from tabsym.priors.batch import Batch
from tabsym.priors.sampling import TRAINING_STREAM, Started, finish_batch, start_batch
from tabsym.settings.recipes import Recipe


class TrainingBatches(Dataset[Started]):
    """`workers` processes draw ahead all the tasks that are not drawn on a GPU."""

    def __init__(self, recipe: Recipe, device: str, workers: int) -> None:
        self.recipe, self.device, self.workers = recipe, device, workers
        self._ahead: Iterator[Started] | None = None

    def __getitem__(self, index: int) -> Started:
        recipe = self.recipe
        rng = np.random.default_rng([TRAINING_STREAM, recipe.seed, index])
        return start_batch(recipe.prior, recipe.tasks_at_once, rng, self.device)

    def take(self, index: int) -> Batch:
        """The indices must be consecutive. A resumed run's first is not 0."""
        if self.workers and self._ahead is None:
            indices = range(index, self.recipe.trainer.steps * self.recipe.trainer.micro_batches)
            loader = DataLoader(
                self, None, sampler=indices, num_workers=self.workers, generator=torch.Generator()
            )
            self._ahead = iter(loader)
        started = self[index] if self._ahead is None else next(self._ahead)
        return finish_batch(self.recipe.prior, started, self.device)
