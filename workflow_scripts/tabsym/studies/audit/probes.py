"""The job that audits a model on a task."""

from typing import TYPE_CHECKING

from tabsym.errors import BeyondLimitsError
from tabsym.progress import say
from tabsym.settings.sources import OwnTable
from tabsym.studies.audit.settings import AuditOptions
from tabsym.workflow.probes import ModelProbe

if TYPE_CHECKING:
    import pandas as pd


class RunAudit(ModelProbe):
    step = "audit"
    table_name = "verdicts"
    revision = 3
    options: AuditOptions
    own_table: OwnTable | None

    @property
    def rows_used(self) -> tuple[int, int]:
        rows = min(self.size.rows, self.options.max_rows or self.size.rows)
        return rows - rows // 3, rows // 3

    @property
    def fits(self) -> int:
        return 2 * 10 * self.options.draws  # each symmetry's draws, and as many of noise

    def measure(self) -> "pd.DataFrame":
        from tabsym.auditing import audit
        from tabsym.auditing.verdicts import summarise
        from tabsym.auditing.views import MAX_QUERIES, QUERY_SHARE
        from tabsym.symmetries import SYMMETRIES

        name, model = f"{self.model} on {self.task}", self.estimator(self.weights, encode=True)
        say(f"{name}: audit, on {self.backend()}")
        try:
            X, y = self._table()
            rows = min(y.count(), self.options.max_rows or len(y))
            queries = min(round(QUERY_SHARE * rows), MAX_QUERIES)
            self.definition.check_limits(rows - queries, X.shape[1], y.nunique())
            result = audit(model, X, y, symmetries="all", name=name, **self.options.model_dump())
        except BeyondLimitsError as error:
            left_out = {"verdict": "not_run", "note": str(error)}
            summary = summarise({"symmetry": s} | left_out for s in SYMMETRIES)
        else:
            say(str(result))
            summary = result.summary
        return self.named(summary)

    def _table(self) -> tuple["pd.DataFrame", "pd.Series"]:
        """A user's file as it came, and any other table as it is stored."""
        from tabsym.data.own_tables import as_frame
        from tabsym.data.reading import read_table
        from tabsym.data.store import load_dataset

        if (own := self.own_table) and own.path and own.target:
            return read_table(own.path, own.target, **own.reading)
        return as_frame(load_dataset(self.table))
