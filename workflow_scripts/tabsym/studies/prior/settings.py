"""The section `prior` of config.yaml."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import (
    Field,
    PositiveInt,
)

from tabsym.settings.lineup import Lineup
from tabsym.settings.section import Section
from tabsym.settings.values import Counts, Names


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


class PriorSettings(Lineup):
    experiments: Experiments
    geometries: Annotated[dict[str, str], Field(min_length=1)]
    floors: Floors
    stump_risk: StumpRisk
    orbit: OrbitCheck

    def recipes_named(self) -> Iterable[str]:
        return *self.geometries.values(), *(name for _, names in self.experiments for name in names)
