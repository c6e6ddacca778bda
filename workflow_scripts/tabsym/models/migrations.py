"""Models that were pickled elsewhere or in an earlier format. They predict as they did."""

from pathlib import Path
from typing import Any

from sklearn.base import clone

from tabsym.data.migrations import Imputer
from tabsym.models.base import Wrapper
from tabsym.models.names import RESIZED
from tabsym.networks.checkpoints import published_checkpoint
from tabsym.symmetries import Codes, Table


def classifier_state(state: dict[str, Any]) -> dict[str, Any]:
    version = state.pop("format_version", 2)
    if state.get("checkpoint"):
        state["checkpoint"] = _in_this_package(state["checkpoint"], version)
    if (means := state.pop("_means", None)) is not None:
        state["_encoder"] = Imputer(means)
    if {"estimators", "weights"} <= state.keys():  # a released foundation model
        state.setdefault("precision", "package")
    return {"encode": True} | state


def _in_this_package(checkpoint: str | Path, version: int) -> str | Path:
    """Return the path here of a shipped checkpoint, so that the model can be fitted again."""
    path = Path(checkpoint)
    if path.parts[-3:] != published_checkpoint(path.stem).parts[-3:]:
        return checkpoint
    recipe = f"{path.stem}_small" if version < 3 and path.stem in RESIZED else path.stem
    ours = published_checkpoint(recipe)
    return ours if ours != path and ours.exists() else checkpoint


class Encoding(Wrapper):
    """In format 1, `make_model` returned this if it was given `encode`."""

    def __init__(self, model: Any, *, encode: bool) -> None:
        self.model = model
        self.encode = encode

    def _fit(self, context: Table, labels: Codes) -> None:
        self.model_ = clone(self.model)
        switches = [name for name in self.model_.get_params() if name.endswith("encode")]
        self.model_.set_params(**dict.fromkeys(switches, False)).fit(context, labels)
