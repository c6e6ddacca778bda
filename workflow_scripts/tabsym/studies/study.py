"""What the workflow needs to know about a study."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from tabsym.evaluation.protocols import Cell
from tabsym.settings.schema import Settings
from tabsym.settings.studies import Lineup, SplitDesign
from tabsym.studies.probes import Probe

if TYPE_CHECKING:
    from tabsym.studies.plan import StudyPlan


class Study:
    """Its tables come from `tabsym.analysis.<name>`, and its figures from `tabsym.reporting`."""

    name: ClassVar[str]
    # Collected beside the scores: a table that `tabulation` makes, or the rows of some probes.
    measured_tables: ClassVar[tuple[str, ...]] = (
        "datasets",
        "models",
        "recipes",
        "curves",
        "not_run",
    )
    derived_tables: ClassVar[tuple[str, ...]]
    # Each figure is the function of that name in `tabsym.reporting.<name>_figures`.
    figures: ClassVar[tuple[str, ...]]
    # Each is a function in `tabsym.reporting.<name>_tables`, saved as CSV, LaTeX and a figure.
    typeset_tables: ClassVar[tuple[str, ...]]
    # Users' own tables and models join it unasked.
    takes_own: ClassVar[bool] = False
    # `figures.models` narrows its figures.
    compares_models: ClassVar[bool] = True

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def lineup(self) -> Lineup:
        """The study's tasks and models, and the user's own if it takes those."""
        lineup: Lineup = getattr(self.settings, self.name)
        if not self.takes_own:
            return lineup
        own = filter(self.settings.is_own, self.settings.definitions)
        models = dict.fromkeys([*lineup.models, *(m for m in own if m not in lineup.on_request)])
        tasks = (*lineup.tasks, *self.settings.tables)
        return lineup.model_copy(update={"tasks": tasks, "models": tuple(models)})

    @property
    def protocol_section(self) -> str:
        """The section of the settings that says how the cells are split, drawn and seeded."""
        return self.name

    @property
    def split(self) -> SplitDesign:
        split: SplitDesign = getattr(self.settings, self.protocol_section).split
        return split

    @property
    def member_seed(self) -> int:
        return 0

    def cells(self, model: str) -> Iterator[Cell]:
        """The cells of `model` on any one task."""
        return iter(())

    def members(self, model: str) -> tuple[int, ...]:
        """The numbers of members at which the model's averages are recorded."""
        return (1,)

    def owner(self, model: str) -> "Study":
        """The study whose jobs compute the cells of `model`. Two studies can share them."""
        return self

    def snapshots(self, model: str) -> tuple[int, ...]:
        """The steps of pretraining at which the model runs its cells too."""
        return ()

    def recipes(self) -> list[str]:
        """The recipes that the study wants for their curves, beside those of its models."""
        return []

    def probes(self, plan: "StudyPlan") -> Iterator[Probe]:
        return iter(())
