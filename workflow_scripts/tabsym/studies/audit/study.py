"""What the audit study runs: its section of config.yaml, its jobs and its steps."""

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
from tabsym.workflow.planning.study import Step, Study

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
            summary, audited_as = summarise({"symmetry": s} | left_out for s in SYMMETRIES), name
        else:
            say(str(result))
            summary, audited_as = result.summary, result.model
        return self.named(summary.assign(audited_as=audited_as.removesuffix(f" on {self.task}")))

    def _table(self) -> tuple["pd.DataFrame", "pd.Series"]:
        """A user's file as it came, and any other table as it is stored."""
        from tabsym.data.own_tables import as_frame
        from tabsym.data.reading import read_table
        from tabsym.data.store import load_dataset

        if (own := self.own_table) and own.path and own.target:
            return read_table(own.path, own.target, **own.reading)
        return as_frame(load_dataset(self.table))


class Audit(Study[AuditSettings]):
    """Which model keeps which symmetry? Each is audited as `make_model` gives it."""

    name = "audit"
    settings_class = AuditSettings
    takes_own = True
    probe_kinds = (RunAudit,)
    steps = (Step("summary", "Gather the audits' verdicts", ("summary",)),)
    figures = ("symmetry_map",)
    results = "verdicts"

    def probes(self, materials: Materials) -> Iterator[Probe]:
        options = self.section.options
        for model in materials.weights:
            for task in materials.tables:
                own = self.settings.tables.get(task)
                files = materials.jobs[materials.tables[task]].own_files if own else {}
                yield materials.model_probe(
                    RunAudit, self.name, task, model, options, own_table=own, own_files=files
                )
