"""What the ordering study runs: its section of config.yaml and its jobs."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from tabsym.evaluation.protocols import Cell
from tabsym.models.catalogue import Model
from tabsym.provenance import Header
from tabsym.settings.lineup import Lineup
from tabsym.studies.sequence.study import Sequence
from tabsym.workflow.planning.study import AnyStudy, Study


class OrderingSettings(Lineup):
    keys: Annotated[int, Field(ge=2)]


class Ordering(Study[OrderingSettings]):
    """It uses the sequence study's splits, and shares the jobs of the models that have RCP."""

    name = "ordering"
    settings_class = OrderingSettings

    @property
    def protocol_source(self) -> Sequence:
        return Sequence(self.settings)

    def takes(self, model: Model) -> bool:
        """It takes a model with an order of its own, or with repeated permutations."""
        has_rcp = model.is_among(self.protocol_source.section.rcp_models)
        return super().takes(model) and bool(model.definition.ordering or has_rcp)

    def owner(self, model: Model) -> AnyStudy:
        return self if model.definition.ordering else self.protocol_source

    def design(self, model: Model) -> Header:
        return (
            super().design(model) if self.owner(model) is self else self.owner(model).design(model)
        )

    def cells(self, model: Model) -> Iterator[Cell]:
        ordering = model.definition.ordering
        trials = [("row_order", "single_pass", 2)]
        if ordering in ("random", "canonical"):
            trials.append(("query_batch", "single_pass", 2))
        if ordering == "canonical":
            trials.append(("row_order", "new_key", self.section.keys))
        for split in range(self.protocol_source.section.splits):
            for symmetry, protocol, draws in trials:
                yield from (Cell(split, symmetry, protocol, draw, 0) for draw in range(draws))
