"""Borrowing rows from the baselines: choosing their keys while planning, and joining them later."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ImportString

from tabsym.data.catalogue import Task
from tabsym.errors import TabsymError
from tabsym.files import digest
from tabsym.models.kinds import Pretrained
from tabsym.provenance import REFERENCE_OF_THE_PACKAGE, Header
from tabsym.repeats import first_seed, is_among
from tabsym.settings.section import Section
from tabsym.tables import table_header
from tabsym.workflow.planning.descriptions import describe, differences, protocol_of
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.sources import download_job
from tabsym.workflow.planning.study import AnyStudy
from tabsym.workflow.store.folder import Folder
from tabsym.workflow.store.keys import Key
from tabsym.workflow.store.layout import merged_scores

if TYPE_CHECKING:
    import pandas as pd

# Of a table that has no tasks, a computed row replaces the borrowed ones that agree in these.
SUBJECTS = ("model", "recipe", "experiment", "subject", "geometry")


def open_baselines(settings: Settings) -> Folder | None:
    if settings.baselines is None:
        return None
    is_reference = settings.baselines == Path("reference")
    folder = REFERENCE_OF_THE_PACKAGE if is_reference else settings.baselines
    if not merged_scores(folder).exists():
        raise TabsymError(
            f"baselines: there is no {merged_scores(folder)}. Give `reference`, or a folder that "
            "a run has finished in."
        )
    if folder.resolve() == settings.results.resolve():
        raise TabsymError(
            f"`baselines` and `results` are both {settings.results}, and a run never writes to its "
            "baselines. Give `results` another folder."
        )
    return Folder(folder)


def is_same_table(stored: str, header: Header) -> bool:
    """`header` is that of a table in `data`. Format 1 knew a table by its exact values."""
    return stored in (header["checksum"], header.get("content"))


class Reuse(Section):
    """What a study takes from the baselines."""

    folder: Path
    source: str
    study: ImportString[Any]
    identity: str  # of the study's record in the folder
    models: list[str]
    pairs: list[tuple[str, str]]  # of a task and a model; no job computes these
    recipes: list[str]
    has_probes: bool  # those of no one task

    @cached_property
    def covered(self) -> frozenset[tuple[str, str]]:
        return frozenset(self.pairs)

    @cached_property
    def baselines(self) -> Folder:
        folder = Folder(self.folder)
        if digest(folder.studies[self.study.name]) != self.identity:
            raise TabsymError(f"{self.folder} has changed since this run began. Run again.")
        return folder

    def keys(self, tables: dict[str, Header]) -> list[Key]:
        """Those of the pairs whose table turned out to be ours, and their models' CPU time."""
        stored = self.baselines.keys(self.study)
        kept = [
            k for k in stored if k[:2] in self.covered and is_same_table(k.table, tables[k.task])
        ]
        spent = {k.model for k in kept} | set(self.study.measured_tables() * self.has_probes)
        kept += [key for key in stored if not key.task and key.model in {*spent, *self.recipes}]
        contents = {task: header["content"] for task, header in tables.items()}
        return [k._replace(borrowed=self.source, table=contents.get(k.task, "")) for k in kept]

    def joined(self, name: str, computed: "pd.DataFrame", keys: list[Key]) -> "pd.DataFrame":
        import pandas as pd

        rows = self.baselines.stored(self.study, name).drop(columns="preset")
        theirs = self.baselines.studies[self.study.name]
        if name == "curves":
            rows = rows[rows.model.isin(self.recipes)]
        elif "task" in rows:
            rows = rows[rows.key.isin([key.key for key in keys])] if len(rows) else rows
        else:
            left_out = {*theirs["descriptions"], *theirs["checkpoints"]} - {
                *self.models,
                *self.recipes,
            }
            left_out |= {f"{recipe}_full_attention" for recipe in left_out}  # a timing's other form
            rows = rows[self.has_probes & ~rows.filter(items=SUBJECTS).isin(left_out).any(axis=1)]
        if len(computed) and "task" not in rows:
            ours, stored = (
                pd.MultiIndex.from_frame(t.filter(items=SUBJECTS)) for t in (computed, rows)
            )
            rows = rows[~stored.isin(ours)]
        parts = [rows.assign(borrowed=True), computed.assign(borrowed=False)]
        return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


class Comparison:
    """How one study of the baselines compares with this run's."""

    def __init__(self, folder: Folder, study: AnyStudy) -> None:
        self.folder, self.study, self.settings = folder, study, study.settings
        self.record, self.theirs = folder.studies[study.name], folder.as_stored(study)
        # A model that only the baselines define is taken as they define it.
        every = {"definitions": self.theirs.settings.definitions | self.settings.definitions}
        self.ours = type(study)(self.settings.model_copy(update=every))
        ours = {"settings": self.settings.portable(), "protocol": self.record["protocol"]}
        protocols = protocol_of(ours), protocol_of(self.record)
        self.changed = list(differences(*protocols))
        here, there = map(_without_lists_of_models, protocols)
        self.changed_for_all = list(differences(here, there))
        stored = self.record["revisions"]
        self.revised = [
            f"this version of tabsym computes the {name} differently"
            for name, revision in study.revisions().items()
            if stored.get(name, 1) != revision
        ]

    def reuse(self, tasks: list[Task]) -> tuple[Reuse, list[str]]:
        """What can be borrowed, and a notice of all that cannot."""
        skipped, only = self.settings.skip_models, self.study.section.borrow_only
        offered = [m for m in self.record["descriptions"] if not is_among(m, skipped)]
        offered = [model for model in offered if only is None or is_among(model, only)]
        if offered and not any(map(self._has_our_design, offered)):
            raise TabsymError(
                f"The {self.study.name} study cannot borrow from {self.settings.baselines} (preset "
                f"{self.record['preset']}): {'; '.join(self.changed)}. Use the same preset and "
                "settings, or leave out `baselines`."
            )
        by_cause = defaultdict(list)
        for model in offered:
            # Seeds are pooled, so a further one goes with the first.
            seeds = (seed for seed in dict.fromkeys([model, first_seed(model)]) if seed in offered)
            by_cause["; ".join(c for seed in seeds for c in self._what_differs(seed))].append(model)
        models = by_cause.pop("", [])
        notices = [f"nothing is borrowed for {', '.join(m)}: {c}." for c, m in by_cause.items()]
        if causes := "; ".join(self.changed_for_all):
            notices.append(f"only the rows of single tasks are borrowed: {causes}.")
        tables = {task.name: download_job(task, self.settings).output for task in tasks}
        headers = {task: table_header(path) for task, path in tables.items() if path.exists()}
        keys = (
            k for k in self.folder.keys(type(self.study)) if k.task in tables and k.model in models
        )
        reuse = Reuse(
            folder=self.folder.results,
            source=str(self.settings.baselines.name if self.settings.baselines else ""),
            study=type(self.study),
            identity=digest(self.record),
            models=models,
            pairs=[key[:2] for key in keys if not self._is_computed_again(key, headers)],
            recipes=self._recipes(offered, models),
            has_probes=not (self.changed_for_all or self.revised) and only is None,
        )
        return reuse, notices

    def _is_computed_again(self, key: Key, headers: dict[str, Header]) -> bool:
        """On one of the papers' tables that differs, only if asked: it may need pretraining."""
        if key.task not in headers or is_same_table(key.table, headers[key.task]):
            return False
        is_ours = key.model in self.settings.definitions
        return key.task in self.settings.tables or (is_ours and self.settings.asks_for(key.model))

    def _recipes(self, offered: list[str], models: list[str]) -> list[str]:
        definitions = self.theirs.settings.definitions
        of = {m: d.recipe for m in offered if isinstance(d := definitions[m], Pretrained)}
        unused = set(of.values()) - {of[model] for model in models if model in of}
        ours, is_narrowed = self.settings.recipes, self.study.section.borrow_only is not None
        return [
            name
            for name, checkpoint in self.record["checkpoints"].items()
            if name not in (*unused, *self.settings.skip_models)
            and (name in of.values() or not is_narrowed)
            and (name not in ours or ours[name].plain() == checkpoint["recipe"])
        ]

    def _has_our_design(self, model: str) -> bool:
        return self.ours.design(model) == self.theirs.design(model)

    def _what_differs(self, model: str) -> Iterator[str]:
        found, stored = list[str](), self.record["descriptions"][model]
        if model in self.settings.definitions:
            found = [
                f"its {cause}" for cause in differences(describe(model, self.settings), stored)
            ]
        yield from found[:3] or (self.revised if self._has_our_design(model) else self.changed)


def _without_lists_of_models(protocol: Header) -> Header:
    """A list such as `rcp_models` decides the cells of single models, and nothing else."""
    return {
        name: {key: value for key, value in section.items() if not key.endswith("_models")}
        for name, section in protocol.items()
    }
