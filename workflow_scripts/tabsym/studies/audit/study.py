"""What the audit study runs: its section of config.yaml and its jobs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, NonNegativeInt

from tabsym.errors import BeyondLimitsError
from tabsym.progress import say
from tabsym.settings.lineup import Lineup
from tabsym.settings.section import Section
from tabsym.settings.sources import OwnTable
from tabsym.workflow.jobs.evaluate import ModelProbe, Probe
from tabsym.workflow.planning.materials import Materials
from tabsym.workflow.planning.study import Study

if TYPE_CHECKING:
    import pandas as pd


class AuditOptions(Section):
    """Arguments of `tabsym.audit`."""

    draws: Annotated[int, Field(ge=6)]  # fewer could never reject among so many symmetries
    seed: NonNegativeInt
    tolerance: Annotated[float, Field(ge=0, lt=1)]
    max_rows: Annotated[int, Field(ge=4)] | None


class AuditSettings(Lineup):
    options: AuditOptions


class RunAudit(ModelProbe):
    step = "audit"
    table_name = "verdicts"
    revision = 4
    options: AuditOptions
    own_table: OwnTable | None = None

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
            summary, audited_as = summarise({"symmetry": s} | left_out for s in SYMMETRIES), name
        else:
            say(str(result))
            summary, audited_as = result.summary, result.model
        return self.named(summary.assign(audited_as=audited_as.removesuffix(f" on {self.task}")))

    def _table(self) -> tuple["pd.DataFrame", "pd.Series"]:
        """Return a user's file as it came but for a row number, or else the stored table."""
        from tabsym.data.own_tables import as_frame
        from tabsym.data.reading import read_table
        from tabsym.data.store import load_dataset

        stored = load_dataset(self.table)
        if (own := self.own_table) and own.path and own.target:
            X, y = read_table(own.path, own.target, **own.reading)
            return X.loc[:, X.columns.astype(str).isin(stored.feature_names)], y
        return as_frame(stored)


class Audit(Study[AuditSettings]):
    """Which model keeps which symmetry? Each is audited as `make_model` gives it."""

    name = "audit"
    settings_class = AuditSettings
    takes_own = True
    probe_kinds = (RunAudit,)

    def probes(self, materials: Materials) -> Iterator[Probe]:
        for probe in super().probes(materials):
            own = self.settings.tables.get(task := probe.subject[0])
            files = materials.jobs[materials.tables[task]].own_files if own else {}
            yield probe.model_copy(update={"own_table": own, "own_files": files})
