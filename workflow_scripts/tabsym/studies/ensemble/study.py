"""What the ensemble study computes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabsym.studies.ensemble.probes import MeasureArms
from tabsym.studies.ensemble.settings import EnsembleSettings
from tabsym.workflow.materials import Materials
from tabsym.workflow.probes import Probe
from tabsym.workflow.study import Study

if TYPE_CHECKING:
    from tabsym.reporting.analysis import Analysis


class Ensemble(Study[EnsembleSettings]):
    name = "ensemble"
    takes_seeds = True
    settings_class = EnsembleSettings
    measured_tables = (*Study.measured_tables, "arms")

    @staticmethod
    def analysis() -> "Analysis":
        from tabsym.studies.ensemble.analysis import ANALYSIS

        return ANALYSIS

    def probes(self, materials: Materials) -> Iterator[Probe]:
        for model in materials.weights:
            for task in materials.tables:
                yield materials.model_probe(
                    MeasureArms, self.name, task, model, self.section.options
                )
