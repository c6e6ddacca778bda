"""rank_pfn as an estimator, which reads missing cells itself."""

from pathlib import Path

import numpy as np

from tabsym.data.encoding import Intake
from tabsym.models.pfn import PFNClassifier, network_from, probabilities_of
from tabsym.networks.rank import RankPFN
from tabsym.symmetries import Codes, Table


class RankPFNClassifier(PFNClassifier):
    """Invariant under monotone warps of the columns, and under every order and name.

    It takes any number of features and classes, and needs no scaling.
    """

    intake = Intake(scaled=False, filled=False, by_level=True)

    def __init__(self, *, checkpoint: str | Path, encode: bool = True) -> None:
        self.checkpoint = checkpoint
        self.encode = encode

    def _fit(self, context: Table, labels: Codes) -> None:
        self.network_ = network_from(self.checkpoint, RankPFN)
        self.incomplete_ = ~np.isfinite(context).all(axis=0)
        self.memory_ = self.network_.remember(
            self._tensor(self._with_gaps(context))[None], self._tensor(labels)[None]
        )

    def _predict_proba(self, queries: Table) -> Table:
        rows = self._tensor(self._with_gaps(queries))[None]
        return probabilities_of(self.network_.read(self.memory_, rows)[0])

    def _with_gaps(self, table: Table) -> Table:
        """That a cell is missing may tell the class, so it gets a column of its own."""
        return np.hstack([table, ~np.isfinite(table[:, self.incomplete_])])
