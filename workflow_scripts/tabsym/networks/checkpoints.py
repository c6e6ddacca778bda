"""Checkpoint files: safetensors with a provenance header. Reading the header needs no torch."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from tabsym.errors import TabsymError
from tabsym.files import write_bytes
from tabsym.provenance import HEADER_KEY, PACKAGE, Header, decode_header, encode_header
from tabsym.settings.recipes import Recipe

Arrays = dict[str, NDArray[Any]]


def published_checkpoint(name: str) -> Path:
    return PACKAGE / "weights" / f"{name}.safetensors"


def ships(name: str, recipe: Recipe) -> bool:
    """Whether the package has a checkpoint of that name which was trained by `recipe`."""
    path = published_checkpoint(name)
    return path.exists() and Recipe.model_validate(load_header(path)["recipe"]) == recipe


def snapshot_of(checkpoint: Path, step: int) -> Path:
    """Where the run that ends in `checkpoint` keeps its weights of an earlier step."""
    return checkpoint.with_suffix(f".step{step}.safetensors")


def save_checkpoint(arrays: Mapping[str, NDArray[Any]], path: Path, details: Header) -> None:
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = encode_header(details | {"checksum": _checksum(contiguous)})
    write_bytes(path, save(contiguous, metadata={HEADER_KEY: header}))


def load_checkpoint(path: Path) -> tuple[Arrays, Header]:
    with _opened(path) as (file, header):
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if "checksum" in header and header["checksum"] != _checksum(arrays):
        raise TabsymError(f"{path} does not match its checksum. Delete it and run again.")
    return arrays, header


def load_header(path: Path) -> Header:
    with _opened(path) as (_, header):
        return header


def _checksum(arrays: Arrays) -> str:
    content = hashlib.sha256()
    for name in sorted(arrays):
        content.update(name.encode() + arrays[name].tobytes())
    return content.hexdigest()


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Header]]:
    try:
        with safe_open(path, framework="numpy") as file:
            yield file, decode_header((file.metadata() or {}).get(HEADER_KEY), path)
    except (OSError, SafetensorError) as error:
        raise TabsymError(
            f"Cannot read checkpoint {path}: {error}. If it is damaged, delete it and run again."
        ) from error
