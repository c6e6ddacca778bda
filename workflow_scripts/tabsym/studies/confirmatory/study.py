"""What the confirmatory study runs. docs/methods.md has its hypotheses."""

from collections.abc import Iterator

from tabsym.data.catalogue import OF_NO_PAPER
from tabsym.evaluation.protocols import Cell
from tabsym.settings.lineup import Lineup
from tabsym.settings.values import Names
from tabsym.studies.rotation.study import Rotation
from tabsym.workflow.planning.sources import lacks_copy
from tabsym.workflow.planning.study import Step, Study


class ConfirmatorySettings(Lineup):
    tasks: Names = ()
    models: Names = ()
    on_request: Names = ()


class Confirmatory(Study[ConfirmatorySettings]):
    """The rotation study's cells, on tables where its comparison had not been made."""

    name = "confirmatory"
    takes_seeds = True
    settings_class = ConfirmatorySettings
    steps = (
        Step("controls", "Compare rotation_std within each new task", ("summary", "ratios")),
        Step("wilcoxon", "Wilcoxon tests of the confirmatory study", ("tests",)),
    )
    figures = ("ratios",)
    typeset = ("std_table", "controls_table")

    @property
    def lineup(self) -> Lineup:
        """The hypotheses are about these tables: neither a suite's nor a user's stand in."""
        settings = self.settings
        absent = {t for t in OF_NO_PAPER if t in settings.tables or lacks_copy(t, settings)}
        tasks = () if settings.suite else tuple(t for t in self.section.tasks if t not in absent)
        return self.section.model_copy(update={"tasks": tasks})

    @property
    def protocol_source(self) -> Rotation:
        return Rotation(self.settings)

    def cells(self, model: str) -> Iterator[Cell]:
        return self.protocol_source.cells(model)

    def members(self, model: str) -> tuple[int, ...]:
        return (max(self.protocol_source.members(model)),)
