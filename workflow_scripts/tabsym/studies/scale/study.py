"""What the control on the inputs' scale runs. docs/methods.md has its hypotheses."""

from collections.abc import Iterator
from itertools import product

from tabsym.evaluation.protocols import SCALES, Cell
from tabsym.models.catalogue import Model
from tabsym.studies.confirmatory.study import Confirmatory


class Scale(Confirmatory):
    """The rotation paper's protocol with one seed, on inputs of several scales."""

    name = "scale"
    takes_seeds = False

    def cells(self, model: Model) -> Iterator[Cell]:
        settings = self.protocol_source.section
        for protocol, draw in product(SCALES, range(settings.draws + 1)):
            yield Cell(0, "rotation", protocol, draw, settings.seeds[0])
