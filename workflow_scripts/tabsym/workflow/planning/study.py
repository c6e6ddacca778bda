"""The base class of studies, which declare their cells. Their rule files declare the rest."""

from collections.abc import Iterator
from itertools import product
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from tabsym.evaluation.protocols import Cell
from tabsym.models.catalogue import Model
from tabsym.provenance import Header
from tabsym.settings.lineup import Lineup
from tabsym.settings.loading import validated
from tabsym.settings.splits import SplitDesign
from tabsym.workflow.jobs.evaluate import Probe
from tabsym.workflow.planning.materials import EVALUATOR_REVISION, PROBE_REVISION, Materials
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.sources import DATA_REVISION

OwnSettings = TypeVar("OwnSettings", bound=Lineup)


class PlannedTable(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


class Study(Generic[OwnSettings]):
    """Its name is its target and its section of the settings."""

    name: ClassVar[str]
    settings_class: ClassVar[type[Lineup]]
    probe_kinds: ClassVar[tuple[type[Probe], ...]] = ()
    planned: ClassVar[tuple[str, ...]] = ()  # the names of its other `planned_tables`
    # Users' own tables and models join it unasked.
    takes_own: ClassVar[bool] = False
    # Its statistics pool the pretraining seeds. Other studies run only seed 0.
    takes_seeds: ClassVar[bool] = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.section: OwnSettings = getattr(settings, self.name)

    @classmethod
    def own_tables(cls) -> list[str]:
        """Name the tables that it measures beside those of every study."""
        return [*cls.planned, *(kind.table_name for kind in cls.probe_kinds)]

    @classmethod
    def revisions(cls) -> dict[str, int]:
        """Return those of the code behind all its rows."""
        found = {"tables": DATA_REVISION, "cells": EVALUATOR_REVISION}
        for kind in cls.probe_kinds:
            found |= {"probes": PROBE_REVISION, kind.table_name: kind.revision}
        return found

    def as_recorded(self, record: Header) -> Self:
        """Return the study with the settings of a stored run of it."""
        sections = {
            part.name: validated(part.settings_class, record["settings"][part.name])
            for part in (self.protocol_source, self)
        }
        return type(self)(self.settings.model_copy(update=sections))

    def tasks(self) -> list[str]:
        return [*self.section.tasks, *(self.settings.tables if self.takes_own else ())]

    def models(self) -> list[Model]:
        """Return those that it runs unasked."""
        listed = map(self.settings.model, self.section.models)
        return [*listed, *(self.settings.own_models() if self.takes_own else ())]

    def takes(self, model: Model) -> bool:
        """Whether a model joins it when the run's `models` names it."""
        return bool(self.section.models)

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

    def cells(self, model: Model) -> Iterator[Cell]:
        """Yield the cells of `model` on any one task."""
        return iter(())

    def members(self, model: Model) -> tuple[int, ...]:
        """Return the numbers of members at which the model's averages are recorded."""
        return (1,)

    def design(self, model: Model) -> Header:
        """Return all the study's settings that the model's rows on a task depend on."""
        if options := getattr(self.section, "options", None):
            return {"options": options.plain(), "revisions": self.revisions()}
        return {
            "cells": list(self.cells(model)),
            "members": self.members(model),
            "split": self.split.plain(),
            "member_seed": self.member_seed,
            "revision": EVALUATOR_REVISION,
        }

    def owner(self, model: Model) -> "AnyStudy":
        """Return the study whose jobs compute the cells of `model`. Two studies can share them."""
        return self

    def snapshots(self, model: Model) -> tuple[int, ...]:
        """Return the steps of pretraining at which the model runs its cells too."""
        return ()

    def recipes(self) -> list[str]:
        """Name the recipes that the study wants for their curves, beside those of its models."""
        return []

    def probes(self, materials: Materials) -> Iterator[Probe]:
        """By default, each kind for each model on each task, with the section's `options`."""
        for kind, model, task in product(self.probe_kinds, materials.models, materials.tables):
            key = materials.key(task, model, self.design(materials.models[model]))
            fields = materials.model_fields(self.name, task, model, f"{kind.step}-{key}")
            yield kind.model_validate(fields | {"options": self.section.options})  # type: ignore[attr-defined]

    def planned_tables(self, materials: Materials) -> dict[str, PlannedTable]:
        """Return measured tables that follow from the settings, or stand in where no probe runs."""
        return {}


AnyStudy = Study[Any]
