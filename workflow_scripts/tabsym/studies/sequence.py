"""The state-space study: scores over many splits, and dependence on the order of the rows."""

from collections.abc import Iterator

from tabsym.evaluation.protocols import Cell
from tabsym.studies.study import Study


class Sequence(Study):
    name = "sequence"
    derived_tables = ("summary", "means", "tests", "rcp", "rcp_tasks", "speed")
    typeset_tables = ("auroc_table", "accuracy_table", "means_table", "datasets_table")
    figures = ("timing", "differences", "permutations", "divergence", "ranks", "pretraining")
    has_timings = True

    def cells(self, model: str) -> Iterator[Cell]:
        settings = self.settings.sequence
        for split in range(settings.splits):
            yield Cell(split, "row_order", "single_pass", 0, 0)
            if model in settings.rcp_models:
                # Two independently shuffled predictions, whose divergence measures the dependence.
                yield from (Cell(split, "row_order", "rcp", draw, 0) for draw in (0, 1))

    def members(self, model: str) -> tuple[int, ...]:
        settings = self.settings.sequence
        return settings.rcp_members if model in settings.rcp_models else (1,)
