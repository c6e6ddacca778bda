"""Estimate the hours and memory that `paper` would take on this GPU."""

import time
from collections.abc import Callable, Iterator
from math import ceil

import numpy as np
import torch

from tabsym.doctor.checks import Check
from tabsym.doctor.machine import GIGABYTE
from tabsym.models.catalogue import Catalogue
from tabsym.models.kinds import build_network
from tabsym.priors.sampling import sample_batch
from tabsym.settings.recipes import Recipe
from tabsym.training.pretraining import query_loss
from tabsym.wording import counted

# Beside the weights and their gradients: two moments and the chosen weights, in float32.
BYTES_OF_STATE = 12


def cost_of(catalogue: Catalogue, gpu: torch.device) -> Iterator[Check]:
    """Time one micro-batch of each recipe's longest tasks, once for recipes of equal cost."""
    measured: dict[str, tuple[float, float]] = {}
    total = 0.0
    for name, recipe in catalogue.recipes.items():
        trainer = recipe.trainer
        key = str([recipe.network, recipe.prior, trainer.batch_size // trainer.micro_batches])
        try:
            seconds, memory = measured[key] = measured.get(key) or _micro_batch(recipe, gpu)
        except torch.OutOfMemoryError:
            remedy = f"Raise recipes.{name}.trainer.micro_batches."
            yield Check("note", name, "does not fit this GPU's memory.", remedy)
        except Exception as error:  # the networks' own checks say what is wrong
            yield Check("note", name, f"could not be timed: {error}")
        else:
            total += (hours := seconds * trainer.micro_batches * trainer.steps / 3600)
            lasts = f"{hours:,.1f} hours" if hours >= 1 else counted(ceil(60 * hours), "minute")
            yield Check("ok", name, f"about {lasts} and {memory / GIGABYTE:.1f} GiB.")
    yield Check("ok", "Pretraining of those", f"about {total:,.0f} GPU-hours, for each seed.")


def _micro_batch(recipe: Recipe, device: torch.device) -> tuple[float, float]:
    network, trainer = build_network(recipe.network, seed=0).to(device).train(), recipe.trainer
    rows = recipe.prior.rows.model_copy(
        update={"sizes": (max(recipe.prior.rows.sizes),), "weights": (1,)}
    )
    longest = recipe.prior.model_copy(update={"rows": rows})
    batch = sample_batch(longest, recipe.tasks_at_once, np.random.default_rng(0), str(device))

    def forward_and_backward() -> float:
        with torch.autocast(device.type, torch.bfloat16, enabled=trainer.mixed_precision):
            loss = query_loss(network, batch)
        loss.backward()
        return loss.item()  # waits for the GPU

    torch.cuda.reset_peak_memory_stats(device)
    seconds = _seconds(forward_and_backward)
    state = BYTES_OF_STATE * sum(parameter.numel() for parameter in network.parameters())
    return seconds, torch.cuda.max_memory_allocated(device) + state


def _seconds(call: Callable[[], object]) -> float:
    call()  # compiles
    started = time.perf_counter()
    call()
    return time.perf_counter() - started
