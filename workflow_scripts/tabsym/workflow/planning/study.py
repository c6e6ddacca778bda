"""What the workflow needs to know about a study."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from tabsym.evaluation.protocols import Cell
from tabsym.repeats import seed_of
from tabsym.settings.lineup import Lineup
from tabsym.settings.splits import SplitDesign
from tabsym.workflow.jobs.evaluate import ModelProbe, Probe
from tabsym.workflow.planning.materials import EVALUATOR_REVISION, PROBE_REVISION, Materials
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.sources import DATA_REVISION

if TYPE_CHECKING:
    from tabsym.reporting.analysis import Analysis

OwnSettings = TypeVar("OwnSettings", bound=Lineup)


class PlannedTable(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


class Step(NamedTuple):
    """A function of the study's `statistics`, and the rule `<study>_<name>` that runs it."""

    name: str
    message: str
    writes: tuple[str, ...]


class Study(Generic[OwnSettings]):
    """All that the workflow knows of a study. Its name is its target and its section's."""

    name: ClassVar[str]
    settings_class: ClassVar[type[Lineup]]
    probe_kinds: ClassVar[tuple[type[Probe], ...]] = ()
    planned: ClassVar[tuple[str, ...]] = ()  # the names of its other `planned_tables`
    # In order. Each gets the measured tables and those of the steps before it.
    steps: ClassVar[tuple[Step, ...]]
    # Functions of its `presentation`, or of `figures` where it keeps those apart. Their names,
    # after the study's, are those of their files.
    figures: ClassVar[tuple[str, ...]]
    typeset: ClassVar[tuple[str, ...]] = ()
    results: ClassVar[str] = "scores"  # the table that has a row for each thing that a model did
    compares_models: ClassVar[bool] = True  # so `figures.models` narrows its figures
    # Users' own tables and models join it unasked.
    takes_own: ClassVar[bool] = False
    # Users' own models join it if `models` names them.
    offers_own: ClassVar[bool] = False
    # Its statistics pool the pretraining seeds. Other studies run only seed 0.
    takes_seeds: ClassVar[bool] = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.section: OwnSettings = getattr(settings, self.name)

    @classmethod
    def measured_tables(cls) -> tuple[str, ...]:
        """Collected beside the scores."""
        common = "datasets", "models", "recipes", "curves", "not_run", "keys"
        return (*common, *cls.planned, *(kind.table_name for kind in cls.probe_kinds))

    @classmethod
    def analysis(cls) -> "Analysis":
        """Imported only now, so that planning loads neither pandas nor matplotlib."""
        from tabsym.reporting.analysis import Analysis

        home = cls.__module__.rpartition(".")[0]
        statistics, shown = (import_module(f"{home}.{m}") for m in ("statistics", "presentation"))
        drawn = import_module(f"{home}.figures") if find_spec(f"{home}.figures") else shown
        return Analysis(
            statistics=[getattr(statistics, step.name) for step in cls.steps],
            figures=[getattr(drawn, name) for name in cls.figures],
            typeset=[getattr(shown, name) for name in cls.typeset],
            findings=shown.findings,
            effects=getattr(shown, "effects", lambda _: ()),
            paper=getattr(shown, "PAPER", None),
            overviews=getattr(shown, "OVERVIEWS", ()),
            results=cls.results,
            compares_models=cls.compares_models,
        )

    @classmethod
    def revisions(cls) -> dict[str, int]:
        """Of the code behind all its rows."""
        found = {"tables": DATA_REVISION, "cells": EVALUATOR_REVISION}
        for kind in cls.probe_kinds:
            found |= {"probes": PROBE_REVISION, kind.table_name: kind.revision}
        return found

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
        return getattr(self.protocol_source.section, "subcontext_seed", 0)

    def cells(self, model: str) -> Iterator[Cell]:
        """The cells of `model` on any one task."""
        return iter(())

    def members(self, model: str) -> tuple[int, ...]:
        """The numbers of members at which the model's averages are recorded."""
        return (1,)

    def design(self, model: str) -> object:
        """All the study's settings that the model's rows on a task depend on."""
        if options := getattr(self.section, "options", None):
            return options.plain()
        return [list(self.cells(model)), self.members(model), self.split.plain(), self.member_seed]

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
        """By default, each kind for each model on each task, with the section's `options`."""
        for kind, model, task in product(self.probe_kinds, materials.weights, materials.tables):
            assert issubclass(kind, ModelProbe)
            yield materials.model_probe(kind, self.name, task, model, self.section.options)  # type: ignore[attr-defined]

    def planned_tables(self, materials: Materials) -> dict[str, PlannedTable]:
        """Measured tables that follow from the settings, or stand in where no probe runs."""
        return {}


AnyStudy = Study[Any]
