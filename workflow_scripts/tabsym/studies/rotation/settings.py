"""The section `rotation` of config.yaml."""

from typing import Annotated

from pydantic import BeforeValidator, Field, NonNegativeInt

from tabsym.settings.lineup import Lineup
from tabsym.settings.splits import SplitDesign
from tabsym.settings.values import Counts, Seeds, as_list


class RotationSettings(Lineup):
    split: SplitDesign
    draws: Annotated[int, Field(ge=2)]
    seeds: Seeds
    crossed_seeds: Annotated[tuple[NonNegativeInt, ...], BeforeValidator(as_list)] = ()
    subcontext_seed: NonNegativeInt
    sweep: Counts
