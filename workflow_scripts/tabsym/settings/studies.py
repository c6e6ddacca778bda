"""The section of each study."""

from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from tabsym.settings.recipes import Share
from tabsym.settings.section import Section
from tabsym.settings.values import Counts, Names, Seeds, as_list


class SplitDesign(Section):
    context_share: Share
    stratified: bool
    max_context_rows: PositiveInt
    max_query_rows: PositiveInt
    scaling: Literal["zscore", "quantile"]


class Lineup(Section):
    tasks: Names
    models: Names
    on_request: Names


class RotationStudy(Lineup):
    split: SplitDesign
    draws: Annotated[int, Field(ge=2)]
    seeds: Seeds
    crossed_seeds: Annotated[tuple[NonNegativeInt, ...], BeforeValidator(as_list)] = ()
    subcontext_seed: NonNegativeInt
    sweep: Counts


class Floors(Section):
    tasks: PositiveInt
    resamples: PositiveInt


class StumpRisk(Section):
    tasks: Annotated[int, Field(ge=2)]
    features: PositiveInt
    queries: PositiveInt
    context_rows: Counts


class OrbitCheck(Section):
    tasks: Annotated[int, Field(ge=2)]
    members: Counts


class Experiments(Section):
    """The recipes of each pretraining experiment."""

    small: Names
    scaled: Names
    sweep: Names
    capacity: Names


class PriorStudy(Lineup):
    experiments: Experiments
    geometries: Annotated[dict[str, str], Field(min_length=1)]
    floors: Floors
    stump_risk: StumpRisk
    orbit: OrbitCheck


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


class SequenceStudy(Lineup):
    split: SplitDesign
    splits: Annotated[int, Field(ge=2)]
    rcp_models: Names
    rcp_members: Counts
    timing: Timing


class OrderingStudy(Lineup):
    keys: Annotated[int, Field(ge=2)]


class LengthOptions(Section):
    context_rows: Counts
    splits: Annotated[int, Field(ge=2)]
    max_seconds: PositiveFloat
    split: SplitDesign


class LengthStudy(Lineup):
    options: LengthOptions


class AuditOptions(Section):
    """Arguments of `tabsym.audit`."""

    draws: Annotated[int, Field(ge=6)]  # fewer could never reject among six symmetries
    seed: NonNegativeInt
    tolerance: Annotated[float, Field(ge=0, lt=1)]
    max_rows: Annotated[int, Field(ge=4)] | None


class AuditStudy(Lineup):
    options: AuditOptions


class Validation(Section):
    tasks: Annotated[Names, Field(min_length=1)]
    splits: PositiveInt
    split: SplitDesign
