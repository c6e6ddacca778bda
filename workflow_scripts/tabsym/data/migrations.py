"""Encoders that were pickled in format 1."""

from typing import Any

import numpy as np
import pandas as pd

from tabsym.data.columns import TypedColumn
from tabsym.data.encoding import Encoder, Intake, Scale
from tabsym.data.levels import LevelColumns
from tabsym.symmetries import Table


def encoder_state(state: dict[str, Any]) -> dict[str, Any]:
    if "kinds" not in state:
        return state
    columns = [
        TypedColumn(kind, state["levels"].get(at, pd.Index([])))
        for at, kind in enumerate(state["kinds"])
    ]
    steps: list[Any] = [Scale() if "common" in state else Scale(unit=np.inf)] * len(columns)
    for at, common in state.get("common", {}).items():
        steps[at] = object.__new__(LevelColumns)
        vars(steps[at]).update(common=common, has_shares=False)
    for number, at in enumerate(np.flatnonzero(state.get("varying", ()))):
        steps[at] = Scale(state["means"][number], state["stds"][number])
    return {"intake": Intake(filled="common" not in state), "columns": columns, "steps": steps}


class Imputer(Encoder):
    """The encoder of a model that was fitted to plain numbers. It only fills a query's gaps."""

    def __init__(self, means: Table) -> None:
        self.columns, self.means = [TypedColumn("number", pd.Index([]))] * len(means), means

    def __call__(self, frame: pd.DataFrame) -> Table:
        numbers = np.column_stack(self.numbers(frame))
        return np.where(np.isnan(numbers), self.means, numbers)
