"""Changing some columns of a table that has others too."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabsym.symmetries import SYMMETRIES, Codes, Element, Table, by_position

ON_NUMBERS = tuple(name for name, one in SYMMETRIES.items() if one.acts_on == "numbers")


@dataclass(frozen=True, eq=False)
class OnColumns(Element):
    """An element that acts on some columns, and leaves all of them their names and places."""

    element: Element
    positions: Codes
    fill: Table | None = None  # for the gaps, which a rotation would spread over their rows

    def cells(self, table: Any) -> Any:
        """Return the chosen columns: levels as a DataFrame, and anything else as floats."""
        cells = pd.DataFrame(by_position(table)[:, self.positions])
        if getattr(self.element, "acts_on", None) == "levels":
            return cells.reset_index(drop=True)
        numbers = cells.to_numpy(np.float64, na_value=np.nan, copy=True)
        return numbers if self.fill is None else np.where(np.isfinite(numbers), numbers, self.fill)

    def features(self, X: Any) -> Any:
        values = self.element.features(self.cells(X))
        if not isinstance(X, pd.DataFrame):
            changed = X.astype(np.result_type(X, np.asarray(values)))
            changed[:, self.positions] = values
            return changed
        others = np.setdiff1d(np.arange(X.shape[1]), self.positions)
        joined = pd.concat([pd.DataFrame(values), X.iloc[:, others].reset_index(drop=True)], axis=1)
        joined = joined.iloc[:, np.argsort(np.concatenate([self.positions, others]))]
        return joined.set_axis(X.index).set_axis(X.columns, axis=1)

    def target(self, y: Any) -> Any:
        return self.element.target(y)

    def restore(self, predictions: Table) -> Table:
        return self.element.restore(predictions)
