"""The audit as a study: every model against all six symmetries, on a sample of each task."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabsym.studies.probes import Probe, RunAudit
from tabsym.studies.study import Study

if TYPE_CHECKING:
    from tabsym.studies.plan import StudyPlan


class Audit(Study):
    name = "audit"
    takes_own = True
    measured_tables = (*Study.measured_tables, "verdicts")
    derived_tables = ("summary",)
    typeset_tables = ()
    figures = ("symmetry_map",)

    def probes(self, plan: "StudyPlan") -> Iterator[Probe]:
        options = self.settings.audit.options
        for model in plan.weights:
            for task in plan.tables:
                own = self.settings.tables.get(task)
                yield plan.model_probe(
                    RunAudit, task, model, options, options=options, own_table=own
                )
