"""Building networks, filling them from checkpoints, and choosing where they run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor

from tabsym.errors import TabsymError
from tabsym.networks.checkpoints import Arrays, load_checkpoint
from tabsym.networks.column_pfn import ColumnPFN
from tabsym.networks.foundation import PackageNetwork, TabICL, TabPFNv2
from tabsym.networks.gram import GramPFN
from tabsym.networks.row_pfn import RowPFN
from tabsym.settings.recipes import (
    ColumnNetwork,
    GramNetwork,
    Network,
    Recipe,
    RowNetwork,
    TabICLNetwork,
    TabPFNv2Network,
)

PFN = ColumnPFN | RowPFN | GramPFN | PackageNetwork


def build_network(settings: Network, seed: int) -> PFN:
    with seeded(seed):
        if isinstance(settings, GramNetwork):
            return GramPFN(settings)
        if isinstance(settings, TabPFNv2Network):
            return TabPFNv2(settings)
        if isinstance(settings, TabICLNetwork):
            return TabICL(settings)
        return ColumnPFN(settings) if isinstance(settings, ColumnNetwork) else RowPFN(settings)


def load_network(path: Path, device: torch.device, backbone: str | None = None) -> PFN:
    """A checkpoint never chooses what code runs: a user's `backbone` comes from the caller."""
    arrays, header = load_checkpoint(path)
    settings = Recipe.model_validate(header["recipe"]).network
    if isinstance(settings, RowNetwork) and settings.backbone:
        if backbone is None:
            raise TabsymError(
                f"{path} was trained with the backbone {settings.backbone.path}. If you trust that "
                "code, give its import path as `backbone`."
            )
        trusted = settings.backbone.model_copy(update={"path": backbone})
        settings = settings.model_copy(update={"backbone": trusted})
    network = build_network(settings, seed=0)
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

        return f"{device_name(device)} with {describe_scans(device)}"
    return device_name(device)


def to_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def to_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
