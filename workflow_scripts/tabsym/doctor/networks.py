"""Try both scans on each device, and every network through one step of training."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.doctor.checks import Check, attempted
from tabsym.doctor.machine import OTHER_TORCH, REINSTALL
from tabsym.errors import TabsymError
from tabsym.models.catalogue import Catalogue
from tabsym.models.kinds import PerTaskNetwork, kind_of
from tabsym.models.registry import build_model, make_model
from tabsym.networks.checkpoints import published_checkpoint
from tabsym.networks.loading import load_network, seeded
from tabsym.networks.scans import describe_scans, scan
from tabsym.networks.scans.trial import why_it_fails
from tabsym.priors.batch import Batch
from tabsym.settings.recipes import Trainer
from tabsym.training.optimisers import build_optimisers
from tabsym.training.pretraining import query_loss

CPU = torch.device("cpu")
ROWS, CONTEXT_ROWS, FEATURES = 160, 128, 6
# Of the gradient's length. A GPU's scans multiply in TF32, which keeps three digits.
TOLERANCE = 0.02
# Chance is 0.69.
MOST_LOSS_WHEN_TRAINED = 0.55
STEP = Trainer(steps=1, batch_size=1, optimiser="muon", learning_rate=1e-5, evaluate_every=1)


class Trial(NamedTuple):
    build: Callable[[], nn.Module]
    loss: Callable[[nn.Module], Tensor]
    is_trained: bool


def scan_checks(devices: list[torch.device]) -> Iterator[Check]:
    for device in devices:
        for mixer, users in (("mamba", "Mamba"), ("hydra", "Mamba-2 and Hydra")):
            subject = f"Scan of {users} on {device}"
            yield attempted(subject, partial(_try_scan, mixer, device), REINSTALL)


def _try_scan(mixer: str, device: torch.device) -> str:
    if failure := why_it_fails(scan, device, has_heads=mixer != "mamba"):
        raise TabsymError(failure)
    return f"{describe_scans(mixer, device)}."


def networks(catalogue: Catalogue, devices: list[torch.device]) -> Iterator[Check]:
    yield attempted("xgboost", _fit_xgboost, f"On macOS it needs libomp. Otherwise: {REINSTALL}")
    for name, trial in _trials(catalogue):
        for device in devices:
            remedy = REINSTALL if device == CPU else OTHER_TORCH
            yield attempted(f"{name} on {device}", partial(compare, trial, device), remedy)


def compare(trial: Trial, device: torch.device) -> str:
    """Check the gradient against the change in the loss, and a GPU against the CPU."""
    network = trial.build()
    before, gradient, after, predicted = _step(copy.deepcopy(network).to(device), trial)
    if not np.isfinite(before) or (trial.is_trained and before > MOST_LOSS_WHEN_TRAINED):
        raise TabsymError(f"the loss on an easy table is {before:.2f}")
    if not 0.5 < (after - before) / predicted < 2:
        raise TabsymError(
            f"a step changed the loss by {after - before:.1e}; its gradient says {predicted:.1e}"
        )
    found = f"loss {before:.3f}; a step changes it as its gradient says"
    if device == CPU:
        return f"{found}."
    expected, expected_gradient, *_ = _step(network, trial)
    off = (gradient - expected_gradient).norm() / expected_gradient.norm()
    if not (error := max(abs(before / expected - 1), off.item())) < TOLERANCE:
        raise TabsymError(f"the loss or its gradient is {error:.1%} off the CPU's")
    return f"{found}; {error:.0e} off the CPU."


def _step(network: nn.Module, trial: Trial) -> tuple[float, Tensor, float, float]:
    """The loss, its gradient, the loss after a step, and the change that the gradient predicts."""
    parameters = list(network.train().requires_grad_().parameters())
    start = _flat(parameters)
    loss = trial.loss(network)
    loss.backward()
    gradient = _flat([torch.zeros_like(p) if p.grad is None else p.grad for p in parameters])
    for optimiser in build_optimisers(network, STEP):
        optimiser.step()
    with torch.no_grad():
        after = trial.loss(network).item()
    return loss.item(), gradient, after, (gradient @ (_flat(parameters) - start)).item()


def _flat(tensors: list[nn.Parameter] | list[Tensor]) -> Tensor:
    return torch.cat([tensor.detach().flatten() for tensor in tensors]).cpu().double()


def _trials(catalogue: Catalogue) -> Iterator[tuple[str, Trial]]:
    for name in catalogue.definitions:
        if isinstance(definition := catalogue.model(name).definition, PerTaskNetwork):
            yield name, Trial(partial(_new_network, definition), _table_loss, is_trained=False)
    for name, recipe in catalogue.recipes.items():
        path, kind = published_checkpoint(name), kind_of(recipe.network)
        if path.exists() and (kind.extra is None or find_spec(kind.extra)):
            build = partial(load_network, path, kind.network_class(), CPU)
            yield name, Trial(build, partial(query_loss, batch=_easy_task()), is_trained=True)


def _new_network(definition: PerTaskNetwork) -> nn.Module:
    with seeded(0):
        network: nn.Module = build_model(definition, None).new_network(FEATURES, 2)
    return network


def _easy_task() -> Batch:
    """The sign of one column, which every network's prior has tasks like."""
    features = torch.tensor(np.random.default_rng(0).normal(size=(1, ROWS, FEATURES))).float()
    return Batch(features, (features[..., 0] > 0).long(), torch.tensor([2]), CONTEXT_ROWS, 2)


def _table_loss(network: nn.Module) -> Tensor:
    task, device = _easy_task(), next(network.parameters()).device
    rows, labels = (part[0].to(device) for part in (task.features, task.labels))
    return functional.cross_entropy(network(rows), labels)


def _fit_xgboost() -> str:
    task = _easy_task()
    table = task.features[0].numpy(), task.labels[0].numpy()
    if (accuracy := make_model("xgboost", trees=10).fit(*table).score(*table)) < 0.9:
        raise TabsymError(f"its accuracy on an easy table is {accuracy:.2f}")
    return "fits an easy table."
