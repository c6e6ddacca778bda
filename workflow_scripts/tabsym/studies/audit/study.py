"""What the audit study computes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabsym.studies.audit.probes import RunAudit
from tabsym.studies.audit.settings import AuditSettings
from tabsym.workflow.materials import Materials
from tabsym.workflow.probes import Probe
from tabsym.workflow.study import Study

if TYPE_CHECKING:
    from tabsym.reporting.analysis import Analysis


class Audit(Study[AuditSettings]):
    name = "audit"
    settings_class = AuditSettings
    takes_own = True
    measured_tables = (*Study.measured_tables, "verdicts")

    @staticmethod
    def analysis() -> "Analysis":
        from tabsym.studies.audit.analysis import ANALYSIS

        return ANALYSIS

    def probes(self, materials: Materials) -> Iterator[Probe]:
        options = self.section.options
        for model in materials.weights:
            for task in materials.tables:
                own = self.settings.tables.get(task)
                yield materials.model_probe(
                    RunAudit, self.name, task, model, options, own_table=own
                )
