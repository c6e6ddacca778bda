"""The rotation study: the paper's protocol and the controls that it left undone."""

from collections.abc import Iterator
from itertools import product

from tabsym.evaluation.protocols import Cell
from tabsym.studies.study import Study


class Rotation(Study):
    name = "rotation"
    takes_own = True
    derived_tables = (
        "summary",
        "medians",
        "variance",
        "separation",
        "tests",
        "invariance",
        "paired",
    )
    typeset_tables = ("std_table", "controls_table", "medians_table", "paired_table")
    figures = ("std", "controls", "variance_split", "sweep", "drop", "invariance", "pretraining")

    @property
    def member_seed(self) -> int:
        return self.settings.rotation.subcontext_seed

    def cells(self, model: str) -> Iterator[Cell]:
        settings = self.settings.rotation
        protocols, seeds = ["coupled", "zero_rotation"], settings.seeds
        if self.settings.definitions[model].subcontexts:
            protocols.append("fixed_subcontext")
            seeds = tuple(dict.fromkeys(seeds + settings.crossed_seeds))
        for seed, draw, protocol in product(seeds, range(settings.draws + 1), protocols):
            yield Cell(0, "rotation", protocol, draw, seed)

    def members(self, model: str) -> tuple[int, ...]:
        has_members = self.settings.definitions[model].subcontexts is not None
        return self.settings.rotation.sweep if has_members else (1,)
