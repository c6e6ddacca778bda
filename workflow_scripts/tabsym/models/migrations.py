"""Models that were pickled in format 1. They predict as they did."""

from typing import Any

import numpy as np
from sklearn.base import clone

from tabsym.data.migrations import Imputer
from tabsym.models.base import Wrapper
from tabsym.symmetries import Codes, Table


def classifier_state(state: dict[str, Any]) -> dict[str, Any]:
    if (means := state.pop("_means", None)) is not None:
        state["_encoder"] = Imputer(means)
    return {"encode": True} | state


class Encoding(Wrapper):
    """What `make_model` returned if it was given `encode`."""

    def __init__(self, model: Any, *, encode: bool) -> None:
        self.model = model
        self.encode = encode

    def _fit(self, context: Table, labels: Codes) -> None:
        self.model_ = clone(self.model)
        switches = [name for name in self.model_.get_params() if name.endswith("encode")]
        self.model_.set_params(**dict.fromkeys(switches, False)).fit(context, labels)

    def _predict_proba(self, queries: Table) -> Table:
        return np.asarray(self.model_.predict_proba(queries))
