"""What the rotation study runs: its section of config.yaml and its jobs."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated

from pydantic import BeforeValidator, Field, NonNegativeInt

from tabsym.evaluation.protocols import Cell
from tabsym.models.catalogue import Model
from tabsym.settings.lineup import Lineup
from tabsym.settings.splits import SplitDesign
from tabsym.settings.values import Counts, Seeds, as_list
from tabsym.workflow.planning.study import Study


class RotationSettings(Lineup):
    split: SplitDesign
    draws: Annotated[int, Field(ge=2)]
    seeds: Seeds
    crossed_seeds: Annotated[tuple[NonNegativeInt, ...], BeforeValidator(as_list)] = ()
    subcontext_seed: NonNegativeInt
    sweep: Counts


class Rotation(Study[RotationSettings]):
    """The rotation paper: how much does AUROC vary when the features are rotated?

    Each model runs under the paper's protocol, `coupled`, where each rotation comes with new
    sub-contexts, and under two controls: `fixed_subcontext`, which is rotation alone, and
    `zero_rotation`, which is new sub-contexts or a new seed alone.
    """

    name = "rotation"
    takes_seeds = True
    settings_class = RotationSettings
    takes_own = True

    def cells(self, model: Model) -> Iterator[Cell]:
        settings = self.section
        protocols, seeds = ["coupled", "zero_rotation"], settings.seeds
        if model.definition.subcontexts:
            protocols.append("fixed_subcontext")
            if not model.pretraining_seed:  # a further pretraining seed is a repeat already
                seeds = tuple(dict.fromkeys(seeds + settings.crossed_seeds))
        for seed, draw, protocol in product(seeds, range(settings.draws + 1), protocols):
            yield Cell(0, "rotation", protocol, draw, seed)

    def members(self, model: Model) -> tuple[int, ...]:
        has_members = model.definition.subcontexts is not None
        return self.section.sweep if has_members else (1,)
