"""The section `ensemble` of config.yaml."""

from typing import Annotated

from pydantic import Field

from tabsym.settings.lineup import Lineup
from tabsym.settings.section import Section
from tabsym.settings.splits import SplitDesign
from tabsym.settings.values import Counts

# What differs between the members of each arm. Neither package's own ensemble flips signs.
ARMS = {
    "plain": (),
    "permutation": ("permutation",),
    "sign_flips": ("sign_flips",),
    "preprocessing": ("preprocessing",),
    "package": ("permutation", "preprocessing"),
}


class EnsembleOptions(Section):
    members: Counts
    draws: Annotated[int, Field(ge=2)]
    split: SplitDesign


class EnsembleSettings(Lineup):
    options: EnsembleOptions
