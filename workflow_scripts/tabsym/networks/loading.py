"""Filling networks from checkpoints, and choosing where they run."""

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


def load_network(
    path: Path, network_class: type[Module], device: torch.device, backbone: str | None = None
) -> Module:
    """A checkpoint never chooses what code runs: the class and a user's `backbone` come from the
    caller."""
    arrays, header = load_checkpoint(path)
    settings: Any = Recipe.model_validate(header["recipe"]).network
    if type(settings) is not get_type_hints(network_class.__init__)["settings"]:
        raise TabsymError(
            f"{path} holds a {settings.kind} network; this model needs a {network_class.__name__}."
        )
    if isinstance(settings, RowNetwork) and settings.backbone:
        if backbone is None:
            raise TabsymError(
                f"{path} was trained with the backbone {settings.backbone.path}. If you trust that "
                "code, give its import path as `backbone`."
            )
        trusted = settings.backbone.model_copy(update={"path": backbone})
        settings = settings.model_copy(update={"backbone": trusted})
    with seeded(0):
        network = network_class(settings)
    network.load_state_dict(to_tensors(arrays))
    return network.to(device).eval().requires_grad_(False)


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
