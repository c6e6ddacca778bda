"""Pretraining a PFN on a prior."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.networks.checkpoints import save_checkpoint, snapshot_of
from tabsym.networks.loading import describe_backend, seeded, to_arrays
from tabsym.priors.ahead import BatchesAhead
from tabsym.priors.batch import Batch
from tabsym.priors.sampling import HELD_OUT_STREAM, TORCH_STREAM, sample_batch, training_batch
from tabsym.provenance import Header
from tabsym.settings.recipes import MixturePrior, MlpPrior, Recipe
from tabsym.training.trainer import Scores, train

HELD_OUT_BATCH_SIZE = 8


def pretrain(
    network: nn.Module,
    recipe: Recipe,
    output: Path,
    *,
    device: torch.device,
    label: str | None = None,
    validate: Callable[[nn.Module], Scores] | None = None,
    details: Header | None = None,
    workers: int = 0,
) -> None:
    """Write the checkpoint `output`, resuming from the side file of an interrupted run.

    `workers` processes sample the prior ahead. Their number does not change the weights.
    """
    network.to(device)
    tasks = recipe.trainer.batch_size // recipe.trainer.micro_batches
    held_out = held_out_batches(recipe.prior, recipe.held_out_batches)
    batches = BatchesAhead(
        partial(training_batch, recipe.prior, tasks, recipe.seed), workers=workers
    )

    def loss_of_batch(index: int) -> Tensor:
        batch = batches[index]
        # Dropout draws from torch's generator, which a resumed run must find in the same state.
        torch_seed = np.random.SeedSequence([TORCH_STREAM, recipe.seed, index]).generate_state(1)
        with seeded(int(torch_seed[0]), device):
            return query_loss(network, batch)

    def scores() -> Scores:
        with seeded(recipe.seed, device):
            loss = float(np.mean([query_loss(network, batch).item() for batch in held_out]))
            return {"held_out_loss": loss} | (validate(network) if validate else {})

    def save(path: Path, progress: Header) -> None:
        header = {
            "recipe": recipe.plain(),
            "parameters": sum(parameter.numel() for parameter in network.parameters()),
            "device": describe_backend(recipe.network, device),
            "threads": torch.get_num_threads(),
        }
        save_checkpoint(to_arrays(network.state_dict()), path, header | progress | (details or {}))

    resume_file = output.with_suffix(".resume")
    with batches:
        history = train(
            network,
            recipe.trainer,
            loss_of_batch=loss_of_batch,
            validate=scores,
            take_snapshot=lambda step: save(snapshot_of(output, step), {"selected_step": step}),
            resume_file=resume_file,
            label=label,
        )
    progress = {
        "selected_step": history.selected_step,
        "curve": history.curve,
        "training_seconds": round(history.seconds),
    }
    save(output, progress)
    resume_file.unlink(missing_ok=True)


def held_out_batches(prior: MixturePrior | MlpPrior, count: int) -> list[Batch]:
    """The same tasks for every network and seed that trains on `prior`."""
    return [
        sample_batch(prior, HELD_OUT_BATCH_SIZE, np.random.default_rng([HELD_OUT_STREAM, index]))
        for index in range(count)
    ]


def query_loss(network: nn.Module, batch: Batch) -> Tensor:
    """The mean cross-entropy of the queries, among the classes that each task has."""
    device, split = next(network.parameters()).device, batch.context_rows
    features, labels, classes = (
        torch.as_tensor(array, device=device)
        for array in (batch.features, batch.labels, batch.classes)
    )
    logits = network(features[:, :split], labels[:, :split], features[:, split:])
    # A network that takes any number of classes knows only of those in the context.
    unseen = max(int(batch.classes.max()) - logits.shape[-1], 0)
    logits = functional.pad(logits, (0, unseen), value=-math.log(split))
    absent = torch.arange(logits.shape[-1], device=device) >= classes[:, None, None]
    logits = logits.float().masked_fill(absent, -torch.inf)
    return functional.cross_entropy(logits.flatten(0, 1), labels[:, split:].flatten())
