"""Rotating or flipping the numerical columns of a table that has others too."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabsym.symmetries import Codes, Element, Table

ON_NUMBERS = ("rotation", "sign_flip")


@dataclass(frozen=True, eq=False)
class OnColumns(Element):
    """An element that acts on some columns, and leaves all of them their names and places."""

    element: Element
    positions: Codes
    fill: Table | None = None  # for the gaps, which a rotation would spread over their rows

    def features(self, table: Table) -> Table:
        cells = getattr(table, "iloc", table)[:, self.positions]
        numbers = pd.DataFrame(cells).to_numpy(np.float64, na_value=np.nan)
        if self.fill is not None:
            numbers = np.where(np.isfinite(numbers), numbers, self.fill)
        changed: Table = with_columns(table, self.positions, self.element.features(numbers))
        return changed


def with_columns(table: Any, positions: Codes, values: Table) -> Any:
    if not isinstance(table, pd.DataFrame):
        changed = table.astype(np.result_type(table, values))
        changed[:, positions] = values
        return changed
    others = np.setdiff1d(np.arange(table.shape[1]), positions)
    parts = [pd.DataFrame(values), table.iloc[:, others].reset_index(drop=True)]
    joined = pd.concat(parts, axis=1).iloc[:, np.argsort(np.concatenate([positions, others]))]
    return joined.set_axis(table.index).set_axis(table.columns, axis=1)
