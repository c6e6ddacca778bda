"""What the workflow needs to know about a study."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from tabsym.evaluation.protocols import Cell
from tabsym.repeats import seed_of
from tabsym.settings.lineup import Lineup
from tabsym.settings.splits import SplitDesign
from tabsym.workflow.materials import Materials
from tabsym.workflow.probes import Probe
from tabsym.workflow.settings import Settings

if TYPE_CHECKING:
    from tabsym.reporting.analysis import Analysis

OwnSettings = TypeVar("OwnSettings", bound=Lineup)


class PlannedTable(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


class Study(ABC, Generic[OwnSettings]):
    """Its name is that of its target, its section of the settings and its file in `rules`."""

    name: ClassVar[str]
    settings_class: ClassVar[type[Lineup]]
    # Collected beside the scores. A study adds the tables of its probes and its planned tables.
    measured_tables: ClassVar[tuple[str, ...]] = (
        *("datasets", "models", "recipes", "curves", "not_run"),
    )
    # Users' own tables and models join it unasked.
    takes_own: ClassVar[bool] = False
    # Users' own models join it if `models` names them.
    offers_own: ClassVar[bool] = False
    # Its statistics pool the pretraining seeds. Other studies run only seed 0.
    takes_seeds: ClassVar[bool] = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.section: OwnSettings = getattr(settings, self.name)

    @staticmethod
    @abstractmethod
    def analysis() -> "Analysis":
        """Import it in here, so that planning loads neither pandas nor matplotlib."""

    @classmethod
    def file_stem(cls, table: str) -> str:
        return f"{cls.name}_{table}"

    @property
    def lineup(self) -> Lineup:
        """The study's tasks and models, and the user's own if it takes those."""
        lineup = self.section
        own = [m for m in self.settings.definitions if self.settings.is_own(m) and not seed_of(m)]
        if self.offers_own:
            return lineup.model_copy(update={"on_request": (*lineup.on_request, *own)})
        if not self.takes_own:
            return lineup
        models = dict.fromkeys([*lineup.models, *(m for m in own if m not in lineup.on_request)])
        tasks = (*lineup.tasks, *self.settings.tables)
        return lineup.model_copy(update={"tasks": tasks, "models": tuple(models)})

    @property
    def protocol_source(self) -> "AnyStudy":
        """The study whose settings say how the cells are split, drawn and seeded."""
        return self

    @property
    def split(self) -> SplitDesign:
        split: SplitDesign = self.protocol_source.section.split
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

    def owner(self, model: str) -> "AnyStudy":
        """The study whose jobs compute the cells of `model`. Two studies can share them."""
        return self

    def snapshots(self, model: str) -> tuple[int, ...]:
        """The steps of pretraining at which the model runs its cells too."""
        return ()

    def recipes(self) -> list[str]:
        """The recipes that the study wants for their curves, beside those of its models."""
        return []

    def probes(self, materials: Materials) -> Iterator[Probe]:
        return iter(())

    def planned_tables(self, materials: Materials) -> dict[str, PlannedTable]:
        """Measured tables that follow from the settings, or stand in where no probe runs."""
        return {}


AnyStudy = Study[Any]
