"""Filling networks from checkpoints, and choosing where they run."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import torch
from torch import Tensor, nn

from tabsym.errors import TabsymError
from tabsym.networks.checkpoints import Arrays, load_checkpoint
from tabsym.settings.recipes import Network, Recipe, RowNetwork

Module = TypeVar("Module", bound=nn.Module)
_ONE_THREAD = threading.RLock()


def load_network(
    path: Path,
    network_class: type[Module],
    device: torch.device,
    own_code: str | None = None,
    *,
    trained: bool = True,
) -> Module:
    """A checkpoint never chooses what code runs: the class and the import path of a user's
    `own_code` come from the caller. Not `trained`, it has the weights that its recipe starts from.
    """
    arrays, header = load_checkpoint(path)
    recipe = Recipe.model_validate(header["recipe"])
    settings: Any = recipe.network
    if type(settings) is not get_type_hints(network_class.__init__)["settings"]:
        raise TabsymError(
            f"{path} holds a {settings.kind} network; this model needs a {network_class.__name__}."
        )
    if source := settings.own_code:
        argument = "network" if source is settings else "backbone"
        if own_code is None:
            raise TabsymError(
                f"{path} was trained with the {argument} {source.path}. If you trust that code, "
                f"give its import path as `{argument}`."
            )
        trusted = source.model_copy(update={"path": own_code})
        settings = (
            trusted if source is settings else settings.model_copy(update={argument: trusted})
        )
    with exclusive_torch(), seeded(recipe.seed):
        network = network_class(settings)
    if trained:
        network.load_state_dict(to_tensors(arrays))
    return network.to(device).eval().requires_grad_(False)


@contextmanager
def default_modes() -> Iterator[None]:
    """Undo the caller's `no_grad`, `inference_mode` and `autocast` in this thread."""
    full_precision = torch.autocast(best_device().type, enabled=False)
    with torch.inference_mode(False), torch.enable_grad(), full_precision:
        yield


@contextmanager
def exclusive_torch() -> Iterator[None]:
    """Let one thread at a time use state that all share, with float32 as the default type."""
    with _ONE_THREAD, default_modes():
        callers_type = torch.get_default_dtype()
        torch.set_default_dtype(torch.float32)
        try:
            yield
        finally:
            torch.set_default_dtype(callers_type)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch on the CPU and on `device`, and leave the caller's random state as it was."""
    gpus = [device] if device and device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name(device: torch.device) -> str:
    return f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "cpu"


def describe_backend(network: Network | None, device: torch.device) -> str:
    """The device and, for a state-space model, whose scans run there."""
    if isinstance(network, RowNetwork) and network.is_state_space:
        from tabsym.networks.scans import describe_scans

        return f"{device_name(device)} with {describe_scans(network.mixer, device)}"
    return device_name(device)


def to_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def to_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
