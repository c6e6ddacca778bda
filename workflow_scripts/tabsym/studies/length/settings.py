"""The section `length` of config.yaml."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from tabsym.settings.lineup import Lineup
from tabsym.settings.section import Section
from tabsym.settings.splits import SplitDesign
from tabsym.settings.values import Counts


class LengthOptions(Section):
    context_rows: Counts
    splits: Annotated[int, Field(ge=2)]
    max_seconds: PositiveFloat
    split: SplitDesign


class LengthSettings(Lineup):
    options: LengthOptions
