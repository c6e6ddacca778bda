"""The section `sequence` of config.yaml."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from tabsym.settings.lineup import Lineup
from tabsym.settings.section import Section
from tabsym.settings.splits import SplitDesign
from tabsym.settings.values import Counts, Names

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

    def models_named(self) -> Iterable[str]:
        return *self.rcp_models, *super().models_named()
