"""Row orders for state-space PFNs: are some better, and can one remove the dependence?"""

from collections.abc import Iterator

from tabsym.evaluation.protocols import Cell
from tabsym.studies.sequence import Sequence
from tabsym.studies.study import Study


class Ordering(Study):
    """It uses the sequence study's splits, and shares the jobs of the models that have RCP."""

    name = "ordering"
    derived_tables = ("summary", "tests")
    typeset_tables = ("summary_table",)
    figures = ("cost", "dependence")

    @property
    def protocol_section(self) -> str:
        return "sequence"

    def owner(self, model: str) -> Study:
        return self if self.settings.definitions[model].ordering else Sequence(self.settings)

    def cells(self, model: str) -> Iterator[Cell]:
        ordering = self.settings.definitions[model].ordering
        trials = [("row_order", "single_pass", 2)]
        if ordering in ("random", "canonical"):
            trials.append(("query_batch", "single_pass", 2))
        if ordering == "canonical":
            trials.append(("row_order", "new_key", self.settings.ordering.keys))
        for split in range(self.settings.sequence.splits):
            for symmetry, protocol, draws in trials:
                yield from (Cell(split, symmetry, protocol, draw, 0) for draw in range(draws))
