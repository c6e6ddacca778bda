"""What the rotation study computes."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

from tabsym.evaluation.protocols import Cell
from tabsym.repeats import seed_of
from tabsym.studies.rotation.settings import RotationSettings
from tabsym.workflow.study import Study

if TYPE_CHECKING:
    from tabsym.reporting.analysis import Analysis


class Rotation(Study[RotationSettings]):
    name = "rotation"
    takes_seeds = True
    settings_class = RotationSettings
    takes_own = True

    @staticmethod
    def analysis() -> "Analysis":
        from tabsym.studies.rotation.analysis import ANALYSIS

        return ANALYSIS

    @property
    def member_seed(self) -> int:
        return self.section.subcontext_seed

    def cells(self, model: str) -> Iterator[Cell]:
        settings = self.section
        protocols, seeds = ["coupled", "zero_rotation"], settings.seeds
        if self.settings.definitions[model].subcontexts:
            protocols.append("fixed_subcontext")
            if not seed_of(model):  # a further pretraining seed is a repeat already
                seeds = tuple(dict.fromkeys(seeds + settings.crossed_seeds))
        for seed, draw, protocol in product(seeds, range(settings.draws + 1), protocols):
            yield Cell(0, "rotation", protocol, draw, seed)

    def members(self, model: str) -> tuple[int, ...]:
        has_members = self.settings.definitions[model].subcontexts is not None
        return self.section.sweep if has_members else (1,)
