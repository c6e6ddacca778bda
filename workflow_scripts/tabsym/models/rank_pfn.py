"""rank_pfn as an estimator, which reads missing cells itself."""

import numpy as np

from tabsym.models.pfn import GramPFNClassifier, SolverClassifier, network_from
from tabsym.networks.rank import RankPFN
from tabsym.symmetries import Codes, Table


class RankPFNClassifier(SolverClassifier):
    """Invariant under monotone warps of the columns, and under every order and name.

    It takes any number of features and classes, and needs no scaling.
    """

    intake = GramPFNClassifier.intake._replace(scaled=False, filled=False)

    def _fit(self, context: Table, labels: Codes) -> None:
        self.network_ = network_from(self.checkpoint, RankPFN)
        self.incomplete_ = ~np.isfinite(context).all(axis=0)
        self._solve(self._with_gaps(context), labels)

    def _predict_proba(self, queries: Table) -> Table:
        return super()._predict_proba(self._with_gaps(queries))

    def _with_gaps(self, table: Table) -> Table:
        """Add a column that marks missing cells, since they may tell the class."""
        return np.hstack([table, ~np.isfinite(table[:, self.incomplete_])])
