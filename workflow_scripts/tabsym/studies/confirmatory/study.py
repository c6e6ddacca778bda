"""What the confirmatory study runs. docs/methods.md has its hypotheses."""

from collections.abc import Iterator

from tabsym.data.catalogue import OF_NO_PAPER
from tabsym.evaluation.protocols import Cell
from tabsym.models.catalogue import Model
from tabsym.settings.lineup import Lineup
from tabsym.settings.values import Names
from tabsym.studies.rotation.study import Rotation
from tabsym.workflow.planning.sources import lacks_copy
from tabsym.workflow.planning.study import Study


class ConfirmatorySettings(Lineup):
    tasks: Names = ()
    models: Names = ()


class Confirmatory(Study[ConfirmatorySettings]):
    """The rotation study's cells, on tables where its comparison had not been made."""

    name = "confirmatory"
    takes_seeds = True
    settings_class = ConfirmatorySettings

    def tasks(self) -> list[str]:
        """The hypotheses are about these tables: neither a suite's nor a user's stand in."""
        settings = self.settings
        absent = {t for t in OF_NO_PAPER if t in settings.tables or lacks_copy(t, settings)}
        return [] if settings.suite else [task for task in self.section.tasks if task not in absent]

    def takes(self, model: Model) -> bool:
        """Its hypotheses are about the paper's models, and it lists all of those but one."""
        return super().takes(model) and model.base == "tabpfn_v2"

    @property
    def protocol_source(self) -> Rotation:
        return Rotation(self.settings)

    def cells(self, model: Model) -> Iterator[Cell]:
        return self.protocol_source.cells(model)

    def members(self, model: Model) -> tuple[int, ...]:
        return (max(self.protocol_source.members(model)),)
