"""Pretraining a PFN on a prior."""

import ctypes
import math
import platform
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.errors import TabsymError
from tabsym.networks.blocks import Block
from tabsym.networks.checkpoints import save_checkpoint, snapshot_of
from tabsym.networks.loading import describe_backend, seeded, to_arrays
from tabsym.priors.batch import Batch, sent_to
from tabsym.priors.sampling import HELD_OUT_STREAM, TORCH_STREAM, load_prior, sample_batch
from tabsym.progress import say
from tabsym.provenance import Header
from tabsym.settings.recipes import Prior, Recipe
from tabsym.training.batches import TrainingBatches
from tabsym.training.trainer import Scores, train

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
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
    load_prior.cache_clear()
    network.to(device)
    prepare(network, recipe)
    compiles = recipe.trainer.compile_blocks or getattr(recipe.network, "is_state_space", False)
    if label and compiles and device.type != "cpu":
        say(f"Note: {label} compiles GPU kernels. The first start takes up to about four minutes.")
    held_out = held_out_batches(recipe.prior, recipe.held_out_batches, str(device))
    batches = TrainingBatches(recipe, str(device), workers)

    def loss_of_batch(index: int) -> Tensor:
        batch = batches.take(index)
        if recipe.own_code and (index == 0 or recipe.prior.kind == "imported"):
            _check_fit(network, batch, recipe, is_first=index == 0)
        # Dropout draws from torch's generator, which a resumed run must find in the same state.
        torch_seed = np.random.SeedSequence([TORCH_STREAM, recipe.seed, index]).generate_state(1)
        with seeded(int(torch_seed[0]), device):
            return query_loss(network, batch)

    def scores() -> Scores:
        # Compiling once more for evaluation would cost more than it saves.
        is_compiled = recipe.trainer.compile_blocks
        stance = torch.compiler.set_stance("force_eager") if is_compiled else nullcontext()
        with seeded(recipe.seed, device), stance:
            loss = float(np.mean([query_loss(network, batch).item() for batch in held_out]))
            return {"held_out_loss": loss} | (validate(network) if validate else {})

    def save(path: Path, progress: Header) -> None:
        header = {
            "recipe": recipe.plain(),
            "parameters": sum(parameter.numel() for parameter in network.parameters()),
            "device": describe_backend(recipe.network, device),
            "threads": torch.get_num_threads(),
        }
        weights = network.state_dict()
        if recipe.trainer.store_half:
            weights = {
                name: w.half() if w.is_floating_point() else w for name, w in weights.items()
            }
        save_checkpoint(to_arrays(weights), path, header | progress | (details or {}))

    resume_file = output.with_suffix(".resume")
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


def held_out_batches(prior: Prior, count: int, device: str = "cpu") -> list[Batch]:
    """The same tasks for every network and seed that trains on `prior` on one kind of device."""
    streams = (np.random.default_rng([HELD_OUT_STREAM, index]) for index in range(count))
    return [sample_batch(prior, HELD_OUT_BATCH_SIZE, rng, device) for rng in streams]


def query_loss(network: nn.Module, batch: Batch) -> Tensor:
    """The mean cross-entropy of the queries, among the classes that each task has."""
    device, split = next(network.parameters()).device, batch.context_rows
    features, labels, classes = (sent_to(device, part) for part in batch[:3])
    logits = network(features[:, :split], labels[:, :split], features[:, split:])
    # A network that takes any number of classes knows only of those in the context.
    unseen = max(batch.most_classes - logits.shape[-1], 0)
    logits = functional.pad(logits, (0, unseen), value=-math.log(split))
    absent = torch.arange(logits.shape[-1], device=device) >= classes[:, None, None]
    logits = logits.float().masked_fill(absent, -torch.inf)
    return functional.cross_entropy(logits.flatten(0, 1), labels[:, split:].flatten())


def _check_fit(network: nn.Module, batch: Batch, recipe: Recipe, *, is_first: bool) -> None:
    """Check that a user's prior and network suit each other."""
    prior = getattr(recipe.prior, "path", recipe.prior.kind)
    if not recipe.network.takes(width := batch.features.shape[-1], batch.most_classes):
        raise TabsymError(
            f"The prior {prior} drew {width} features and labels up to {batch.most_classes - 1}, "
            "which is more than the network takes. Draw fewer, or raise its limits."
        )
    if not (is_first and (own := recipe.network.own_code)):
        return
    device, split = next(network.parameters()).device, batch.context_rows
    features, labels = batch.features.to(device), batch.labels[:, :split].to(device)
    with torch.no_grad():
        logits = network.eval()(features[:, :split], labels, features[:, split:])
    network.train()
    if logits.isnan().any() or logits.isposinf().any():
        raise TabsymError(f"{own.path} computed NaN or infinity on its first batch, untrained.")
    if logits.shape[-1] <= labels.max():
        raise TabsymError(
            f"{own.path} returned logits for {logits.shape[-1]} classes, but the prior {prior} "
            f"drew labels up to {int(labels.max())}. Return more, or lower its `max_classes`."
        )


def prepare(network: nn.Module, recipe: Recipe) -> None:
    for block in network.modules() if recipe.trainer.compile_blocks else ():
        if isinstance(block, Block):
            # Padding is the likely cause of a crash in Mamba's backward pass on CUDA (unconfirmed).
            block.compile(dynamic=True, options={"shape_padding": False})
    # glibc would hand each step's tensors back to the system, and fault them in again.
    if platform.libc_ver()[0] == "glibc":
        for option, size in ((M_TRIM_THRESHOLD, 2**30), (M_MMAP_THRESHOLD, 2**25)):
            ctypes.CDLL(None).mallopt(option, size)
