"""Check the installed versions, devices, optional packages and weights."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import psutil
import torch

from tabsym.doctor.checks import Check, attempted
from tabsym.errors import TabsymError
from tabsym.models.hub import HUB_FILES, HubFile
from tabsym.networks.checkpoints import load_checkpoint
from tabsym.provenance import PACKAGE, versions
from tabsym.workflow.machine.gpus import devices
from tabsym.workflow.planning.resources import usable_cpus

GIGABYTE = 2**30
REINSTALL = "Install tabsym again; in a clone, delete .venv and restore the files with git."
OTHER_TORCH = "Install a build of torch for this driver and card, as docs/clusters.md describes."
EXTRAS = {"tabpfn": "tabpfn_v2 and tabpfn_v2_small", "tabicl": "tabicl and tabicl_small"}


def installed() -> Iterator[Check]:
    found = versions()
    yield Check("ok", "Versions", ", ".join(f"{name} {found[name]}" for name in found) + ".")
    if {"xgboost", "xgboost-cpu"} <= found.keys():
        remedy = "Uninstall both, and install one of them."
        yield Check("note", "xgboost", "xgboost and xgboost-cpu overwrite each other.", remedy)
    for extra, models in EXTRAS.items():
        if not find_spec(extra):
            remedy = f"For {models}, install tabsym's `{extra}` extra."
            yield Check("note", extra, "not installed.", remedy)
    if not find_spec("mamba_ssm"):
        remedy = "It only speeds up scans on a GPU; docs/clusters.md says how to build it."
        yield Check("note" if gpus() else "ok", "mamba-ssm", "not installed.", remedy)


def gpus() -> list[torch.device]:
    return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]


def hardware() -> Iterator[Check]:
    memory = psutil.virtual_memory().total / GIGABYTE
    yield Check("ok", "CPU", f"{usable_cpus()} cores, {memory:.0f} GiB.")
    for gpu in gpus():
        yield attempted(str(gpu), partial(_describe, gpu), OTHER_TORCH)
    build = (
        f"torch is built for CUDA {torch.version.cuda}"
        if torch.version.cuda
        else "torch is a CPU build"
    )
    if devices() and not gpus():
        yield Check("note", "GPU", f"the driver lists one, but {build} and sees none.", OTHER_TORCH)
    elif not gpus():
        yield Check("ok", "GPU", f"none, and {build}. quick and standard need none; paper does.")


def _describe(gpu: torch.device) -> str:
    card = torch.cuda.get_device_properties(gpu)
    torch.ones(2, device=gpu).sum().item()  # fails if this build has no code for the card
    return f"{card.name}, {card.total_memory / GIGABYTE:.0f} GiB, CUDA {torch.version.cuda}."


def weights(*, download: bool) -> Iterator[Check]:
    yield attempted("Shipped checkpoints", _verify_checkpoints, REINSTALL)
    for file in HUB_FILES.values():
        try:
            path = file.find(None) if download else _in_cache(file)
        except TabsymError as error:
            yield Check("note", f"Weights of {file.model}", str(error))
            continue
        if path:
            yield Check("ok", f"Weights of {file.model}", f"{path}.")
        else:
            remedy = f"Add --download, or set definitions.{file.model}.weights."
            yield Check("note", f"Weights of {file.model}", "not in Hugging Face's cache.", remedy)


def _verify_checkpoints() -> str:
    paths = sorted(PACKAGE.glob("weights/*.safetensors"))
    for path in paths:
        load_checkpoint(path)
    return f"all {len(paths)} match their checksums."


def _in_cache(file: HubFile) -> Path | None:
    if not find_spec("huggingface_hub"):
        return None
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(file.repository, file.name)
    return Path(found) if isinstance(found, str) else None
