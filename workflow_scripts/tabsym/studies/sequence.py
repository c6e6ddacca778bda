"""The state-space study: scores over many splits, and dependence on the order of the rows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.files import digest
from tabsym.importing import source_digest
from tabsym.models.registry import KINDS
from tabsym.settings.models import RowModel
from tabsym.settings.recipes import RowNetwork
from tabsym.studies.probes import Time
from tabsym.studies.study import Study

if TYPE_CHECKING:
    from tabsym.studies.plan import StudyPlan


class Sequence(Study):
    name = "sequence"
    takes_own = True
    measured_tables = (*Study.measured_tables, "timings")
    derived_tables = ("summary", "means", "tests", "rcp", "rcp_tasks", "speed", "paired")
    typeset_tables = (
        *("auroc_table", "accuracy_table", "means_table"),
        *("datasets_table", "paired_table"),
    )
    figures = ("timing", "differences", "permutations", "divergence", "ranks", "pretraining")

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

    def probes(self, plan: "StudyPlan") -> Iterator[Time]:
        timing, folder = self.settings.sequence.timing, self.settings.results / "jobs" / "timing"
        definitions = (self.settings.definitions[model] for model in plan.weights)
        for recipe in dict.fromkeys(d.recipe for d in definitions if isinstance(d, RowModel)):
            network = self.settings.recipes[recipe].network
            assert isinstance(network, RowNetwork)
            if timing.columns > network.max_features:
                raise TabsymError(
                    f"sequence.timing.columns is {timing.columns}, but {recipe} takes at most "
                    f"{network.max_features} features. Lower it."
                )
            source = [source_digest(network.backbone.path)] if network.backbone else []
            identity = digest(network.plain(), timing.plain(), KINDS["row_pfn"].revision, *source)
            for full in (False, True) if network.mixer == "attention" else (False,):
                model = f"{recipe}_full_attention" if full else recipe
                yield Time(
                    output=folder / f"{model}-{identity}.parquet",
                    model=model,
                    network=network,
                    full_attention=full,
                    timing=timing,
                )
