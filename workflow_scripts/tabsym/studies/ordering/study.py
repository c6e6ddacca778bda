"""What the ordering study computes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabsym.evaluation.protocols import Cell
from tabsym.studies.ordering.settings import OrderingSettings
from tabsym.studies.sequence.study import Sequence
from tabsym.workflow.study import AnyStudy, Study

if TYPE_CHECKING:
    from tabsym.reporting.analysis import Analysis


class Ordering(Study[OrderingSettings]):
    """It uses the sequence study's splits, and shares the jobs of the models that have RCP."""

    name = "ordering"
    settings_class = OrderingSettings

    @staticmethod
    def analysis() -> "Analysis":
        from tabsym.studies.ordering.analysis import ANALYSIS

        return ANALYSIS

    @property
    def protocol_source(self) -> Sequence:
        return Sequence(self.settings)

    def owner(self, model: str) -> AnyStudy:
        return self if self.settings.definitions[model].ordering else self.protocol_source

    def cells(self, model: str) -> Iterator[Cell]:
        ordering = self.settings.definitions[model].ordering
        trials = [("row_order", "single_pass", 2)]
        if ordering in ("random", "canonical"):
            trials.append(("query_batch", "single_pass", 2))
        if ordering == "canonical":
            trials.append(("row_order", "new_key", self.section.keys))
        for split in range(self.protocol_source.section.splits):
            for symmetry, protocol, draws in trials:
                yield from (Cell(split, symmetry, protocol, draw, 0) for draw in range(draws))
