"""What the sequence study runs: its section of config.yaml and its jobs."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.files import digest
from tabsym.models.catalogue import Model, matching_transformer
from tabsym.models.kinds import ColumnModel, RowModel
from tabsym.models.names import with_full_attention
from tabsym.settings.lineup import Lineup
from tabsym.settings.recipes import RowNetwork
from tabsym.settings.section import Section
from tabsym.settings.splits import SplitDesign
from tabsym.settings.values import Counts, Names
from tabsym.workflow.jobs.base import TORCH_PROCESS, Needs
from tabsym.workflow.jobs.evaluate import Probe
from tabsym.workflow.jobs.own_code import OwnCode
from tabsym.workflow.planning.materials import Materials
from tabsym.workflow.planning.study import PlannedTable, Study

if TYPE_CHECKING:
    import pandas as pd

TIMING_COLUMNS = ["model", "rows", "repeat", "seconds", "peak_mb", "device", "status"]


class Timing(Section):
    columns: PositiveInt
    queries: PositiveInt
    min_log2_rows: PositiveInt
    max_log2_rows: PositiveInt
    repeats: PositiveInt
    min_repeats: PositiveInt
    seconds_per_size: PositiveFloat
    max_seconds: PositiveFloat
    max_memory_mb: PositiveInt
    threads: PositiveInt

    @model_validator(mode="after")
    def _has_a_size(self) -> Self:
        if self.min_log2_rows > self.max_log2_rows:
            raise ValueError("min_log2_rows is above max_log2_rows, which leaves nothing to time")
        return self


class SequenceSettings(Lineup):
    split: SplitDesign
    splits: Annotated[int, Field(ge=2)]
    rcp_models: Names
    rcp_members: Counts
    timing: Timing
    untimed: Names = ()

    def models_named(self) -> Iterable[str]:
        return *self.rcp_models, *super().models_named()

    def recipes_named(self) -> Iterable[str]:
        return self.untimed


class Time(Probe):
    step = "time"
    table_name = "timings"
    model: str
    network: RowNetwork
    full_attention: bool
    timing: Timing

    @property
    def wants_gpu(self) -> bool:
        return True

    @property
    def needs_own_process(self) -> bool:
        return True

    @property
    def needs(self) -> Needs:
        return Needs(self.timing.max_memory_mb + TORCH_PROCESS, 60)

    def measure(self) -> "pd.DataFrame":
        from tabsym.studies.sequence.timing import time_network

        rows = time_network(
            self.model, self.network, self.timing, full_attention=self.full_attention
        )
        return rows.reindex(columns=TIMING_COLUMNS).astype({"seconds": float, "peak_mb": float})


class Sequence(Study[SequenceSettings]):
    """The state-space paper: each model in a single pass, and some with RCP, on many splits."""

    name = "sequence"
    takes_seeds = True
    settings_class = SequenceSettings
    takes_own = True
    probe_kinds = (Time,)

    def models(self) -> list[Model]:
        """A user's network brings the Transformer that it is compared with."""
        models, transformers = super().models(), self.settings.transformers()
        rivals = {
            matching_transformer(m.recipe, transformers) for m in models if m.is_own and m.recipe
        }
        names = (
            name for name in transformers if name in rivals and name in self.settings.generated
        )
        return models + list(map(self.settings.model, names))

    def takes(self, model: Model) -> bool:
        """Most of its tasks have more than the column models' two classes."""
        return super().takes(model) and not isinstance(model.definition, ColumnModel)

    def planned_tables(self, materials: Materials) -> dict[str, PlannedTable]:
        return {"timings": PlannedTable(TIMING_COLUMNS, [])}

    def cells(self, model: Model) -> Iterator[Cell]:
        settings = self.section
        for split in range(settings.splits):
            yield Cell(split, "row_order", "single_pass", 0, 0)
            if model.is_among(settings.rcp_models):
                # Two independently shuffled predictions, whose divergence measures the dependence.
                yield from (Cell(split, "row_order", "rcp", draw, 0) for draw in (0, 1))

    def members(self, model: Model) -> tuple[int, ...]:
        settings = self.section
        return settings.rcp_members if model.is_among(settings.rcp_models) else (1,)

    def probes(self, materials: Materials) -> Iterator[Time]:
        timing, folder = self.section.timing, self.settings.results / "jobs" / "timing"
        networks = {
            model.recipe_name: model.recipe.network
            for model in materials.models.values()
            if model.recipe and isinstance(model.definition, RowModel)
            if not (model.pretraining_seed or model.recipe_name in self.section.untimed)
        }
        for recipe, network in networks.items():
            assert isinstance(network, RowNetwork)
            if timing.columns > network.max_features:
                raise TabsymError(
                    f"sequence.timing.columns is {timing.columns}, but {recipe} takes at most "
                    f"{network.max_features} features. Lower it."
                )
            own_code = (OwnCode.of(network.backbone),) if network.backbone else ()
            source = own_code[0].sources if own_code else []
            identity = digest(
                network.plain(), timing.plain(), RowModel.prediction_revision, *source
            )
            for full in (False, True) if network.mixer == "attention" else (False,):
                model = with_full_attention(recipe) if full else recipe
                yield Time(
                    output=folder / f"{model}-{identity}.parquet",
                    own_code=own_code,
                    model=model,
                    network=network,
                    full_attention=full,
                    timing=timing,
                )
