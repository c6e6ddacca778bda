"""Long contexts: do models that were pretrained on short ones get worse on them?"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabsym.studies.probes import MeasureLengths, Probe
from tabsym.studies.study import Study

if TYPE_CHECKING:
    from tabsym.studies.plan import StudyPlan


class Length(Study):
    name = "length"
    measured_tables = (*Study.measured_tables, "passes")
    derived_tables = ("summary", "gains")
    typeset_tables = ("gains_table",)
    figures = ("curves",)

    def probes(self, plan: "StudyPlan") -> Iterator[Probe]:
        options = self.settings.length.options
        for model in plan.weights:
            for task in plan.tables:
                yield plan.model_probe(MeasureLengths, task, model, options, options=options)
