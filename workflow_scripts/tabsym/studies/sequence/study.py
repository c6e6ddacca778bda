"""What the sequence study computes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.files import digest
from tabsym.models.kinds import RowModel
from tabsym.repeats import first_seed, seed_of
from tabsym.settings.recipes import RowNetwork
from tabsym.studies.sequence.probes import Time
from tabsym.studies.sequence.settings import TIMING_COLUMNS, SequenceSettings
from tabsym.workflow.materials import Materials
from tabsym.workflow.own_code import source_identity
from tabsym.workflow.study import PlannedTable, Study

if TYPE_CHECKING:
    from tabsym.reporting.analysis import Analysis


class Sequence(Study[SequenceSettings]):
    name = "sequence"
    takes_seeds = True
    settings_class = SequenceSettings
    takes_own = True
    measured_tables = (*Study.measured_tables, "timings")

    @staticmethod
    def analysis() -> "Analysis":
        from tabsym.studies.sequence.analysis import ANALYSIS

        return ANALYSIS

    @classmethod
    def file_stem(cls, table: str) -> str:
        return table if table == "timings" else super().file_stem(table)

    def planned_tables(self, materials: Materials) -> dict[str, PlannedTable]:
        return {"timings": PlannedTable(TIMING_COLUMNS, [])}

    def cells(self, model: str) -> Iterator[Cell]:
        settings = self.section
        for split in range(settings.splits):
            yield Cell(split, "row_order", "single_pass", 0, 0)
            if first_seed(model) in settings.rcp_models:
                # Two independently shuffled predictions, whose divergence measures the dependence.
                yield from (Cell(split, "row_order", "rcp", draw, 0) for draw in (0, 1))

    def members(self, model: str) -> tuple[int, ...]:
        settings = self.section
        return settings.rcp_members if first_seed(model) in settings.rcp_models else (1,)

    def probes(self, materials: Materials) -> Iterator[Time]:
        timing, folder = self.section.timing, self.settings.results / "jobs" / "timing"
        definitions = (
            self.settings.definitions[model] for model in materials.weights if not seed_of(model)
        )
        for recipe in dict.fromkeys(d.recipe for d in definitions if isinstance(d, RowModel)):
            network = self.settings.recipes[recipe].network
            assert isinstance(network, RowNetwork)
            if timing.columns > network.max_features:
                raise TabsymError(
                    f"sequence.timing.columns is {timing.columns}, but {recipe} takes at most "
                    f"{network.max_features} features. Lower it."
                )
            own = network.backbone
            source = [source_identity(own.path, own.parameters)] if own else []
            identity = digest(
                network.plain(), timing.plain(), RowModel.prediction_revision, *source
            )
            for full in (False, True) if network.mixer == "attention" else (False,):
                model = f"{recipe}_full_attention" if full else recipe
                yield Time(
                    output=folder / f"{model}-{identity}.parquet",
                    model=model,
                    network=network,
                    full_attention=full,
                    timing=timing,
                )
