"""What the length study computes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabsym.studies.length.probes import MeasureLengths
from tabsym.studies.length.settings import LengthSettings
from tabsym.workflow.materials import Materials
from tabsym.workflow.probes import Probe
from tabsym.workflow.study import Study

if TYPE_CHECKING:
    from tabsym.reporting.analysis import Analysis


class Length(Study[LengthSettings]):
    name = "length"
    settings_class = LengthSettings
    offers_own = True
    measured_tables = (*Study.measured_tables, "passes")

    @staticmethod
    def analysis() -> "Analysis":
        from tabsym.studies.length.analysis import ANALYSIS

        return ANALYSIS

    def probes(self, materials: Materials) -> Iterator[Probe]:
        options = self.section.options
        for model in materials.weights:
            for task in materials.tables:
                yield materials.model_probe(MeasureLengths, self.name, task, model, options)
