"""What the ordering study runs: its section of config.yaml, its jobs and its steps."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from tabsym.evaluation.protocols import Cell
from tabsym.settings.lineup import Lineup
from tabsym.studies.sequence.study import Sequence
from tabsym.workflow.planning.study import AnyStudy, Step, Study


class OrderingSettings(Lineup):
    keys: Annotated[int, Field(ge=2)]


class Ordering(Study[OrderingSettings]):
    """It uses the sequence study's splits, and shares the jobs of the models that have RCP."""

    name = "ordering"
    settings_class = OrderingSettings
    steps = (
        Step("summary", "Summarise the orderings", ("summary",)),
        Step("wilcoxon", "Wilcoxon tests of the ordering study", ("tests",)),
    )
    figures = ("cost", "dependence")
    typeset = ("summary_table",)

    @property
    def protocol_source(self) -> Sequence:
        return Sequence(self.settings)

    def owner(self, model: str) -> AnyStudy:
        return self if self.settings.definitions[model].ordering else self.protocol_source

    def design(self, model: str) -> object:
        return (
            super().design(model) if self.owner(model) is self else self.owner(model).design(model)
        )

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
