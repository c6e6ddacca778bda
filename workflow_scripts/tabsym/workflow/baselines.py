"""Which scores a run may borrow from another folder. This reads headers alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tabsym.data.catalogue import Task
from tabsym.errors import TabsymError
from tabsym.files import digest
from tabsym.models.kinds import Pretrained, kind_of
from tabsym.provenance import REFERENCE_OF_THE_PACKAGE, Header
from tabsym.repeats import first_seed
from tabsym.settings.lineup import Lineup
from tabsym.tables import table_header
from tabsym.workflow.archive import Archive
from tabsym.workflow.borrowing import Loan
from tabsym.workflow.downloads import download_job
from tabsym.workflow.layout import merged_scores
from tabsym.workflow.materials import Materials
from tabsym.workflow.revisions import revisions_of
from tabsym.workflow.settings import Settings
from tabsym.workflow.stored_study import as_stored
from tabsym.workflow.study import AnyStudy


def open_baselines(settings: Settings) -> Archive | None:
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
    return Archive(folder)


class Terms:
    """How one study of the baselines compares with this run's."""

    def __init__(self, archive: Archive, study: AnyStudy) -> None:
        self.archive, self.study, self.settings = archive, study, study.settings
        self.header, self.theirs = archive.studies[study.name], as_stored(study, archive)
        # A model that only the baselines define is taken as they define it.
        every = {"definitions": self.theirs.settings.definitions | self.settings.definitions}
        self.ours = type(study)(self.settings.model_copy(update=every))
        self.changed_settings = [
            found
            for name in dict.fromkeys([study.protocol_source.name, study.name])
            for found in differences(name, _protocol(study, name), _protocol(self.theirs, name))
        ]

    def loan(self, tasks: list[Task]) -> tuple[Loan, list[str]]:
        """The loan, and a notice of everything that it leaves out."""
        skipped = self.settings.skip_models
        offered = [m for m in self.header["models"] if not {m, first_seed(m)} & set(skipped)]
        recipes, only = list(self.header["checkpoints"]), self.study.section.borrow_only
        if only is not None:
            offered = [model for model in offered if {model, first_seed(model)} & set(only)]
            definitions = (self.theirs.settings.definitions[model] for model in offered)
            theirs = {d.recipe for d in definitions if isinstance(d, Pretrained)}
            recipes = [recipe for recipe in recipes if recipe in theirs]
        if offered and not any(map(self._has_our_design, offered)):
            raise TabsymError(
                f"The {self.study.name} study cannot borrow from {self.settings.baselines} (preset "
                f"{self.header['preset']}): {'; '.join(self.changed_settings)}. Use the same "
                "preset and settings, or leave out `baselines`."
            )
        models_by_cause = defaultdict(list)
        for model in offered:
            # Seeds are pooled, so a further one goes with the first.
            seeds = (seed for seed in dict.fromkeys([model, first_seed(model)]) if seed in offered)
            models_by_cause["; ".join(c for s in seeds for c in self._what_differs(s))].append(
                model
            )
        models = models_by_cause.pop("", [])
        notices = [
            f"nothing is borrowed for {', '.join(left_out)}: {cause}."
            for cause, left_out in models_by_cause.items()
        ]
        shared = [task for task in tasks if task.name in self.header["data_checksums"]]
        if other_data := [task.name for task in shared if self._has_other_data(task)]:
            notices.append(f"nothing is borrowed on {', '.join(other_data)}: the data differ.")
        if self.changed_settings:
            changed = "; ".join(self.changed_settings)
            notices.append(f"only the rows of single tasks are borrowed: {changed}.")

        postponed = {
            (r["task"], r["model"]) for r in self.header.get("not_run", ()) if "postponed" in r
        }
        pairs = [(t.name, m) for m in models for t in shared if t.name not in other_data]
        recipes = [r for r in recipes if r not in skipped and not any(self._recipe_differences(r))]
        is_unchanged = not self.changed_settings and not any(self._revision_differences(None))
        loan = Loan(
            folder=self.archive.results,
            source=str(self.settings.baselines.name if self.settings.baselines else ""),
            study=type(self.study),
            identity=digest(self.header),
            models=models,
            pairs=[pair for pair in pairs if pair not in postponed],
            recipes=recipes,
            has_probes=is_unchanged and only is None,
        )
        return loan, notices

    def _has_our_design(self, model: str) -> bool:
        return _design(self.ours, model) == _design(self.theirs, model)

    def _what_differs(self, model: str) -> Iterator[str]:
        ours, theirs = (s.settings.definitions[model] for s in (self.ours, self.theirs))
        unused = {"weights", "conda", "gpu"}
        described = (d.model_dump(mode="json", exclude=unused) for d in (ours, theirs))
        if ours.kind != theirs.kind:
            yield f"its kind is {ours.kind} here and {theirs.kind} there"
        elif found := list(differences(f"definitions.{model}", *described)):
            yield from found
        elif not self._has_our_design(model):
            yield from self.changed_settings
        elif found := list(self._revision_differences(model)):
            yield from found
        elif isinstance(ours, Pretrained):
            # A recipe stands for its weights, be they shipped or trained by the other run.
            yield from self._recipe_differences(ours.recipe)
        elif model in self.settings.definitions:
            identity = Materials(self.settings, [], [model], []).model_identity(model)
            if digest(identity) != self.header["meanings"][f"model {model}"]:
                yield "its code, files or weights differ"

    def _recipe_differences(self, name: str) -> Iterator[str]:
        if (recipe := self.settings.recipes.get(name)) is None:
            return
        checkpoint = self.header["checkpoints"][name]
        yield from differences(f"recipes.{name}", recipe.plain(), checkpoint["recipe"])
        if checkpoint.get("training_revision", 1) != kind_of(recipe.network).training_revision:
            yield f"another version of tabsym trained {name}"
        if recipe.own_code and not self._has_our_backbone(name):
            yield f"the code of {name}'s backbone differs"

    def _has_our_backbone(self, recipe: str) -> bool:
        """A user's network is known by its code too, which only the digests record."""
        definitions, meanings = self.settings.definitions, self.header["meanings"]
        return all(
            digest(Materials(self.settings, [], [model], []).model_identity(model)) == meaning
            for model, definition in definitions.items()
            if getattr(definition, "recipe", None) == recipe
            and (meaning := meanings.get(f"model {model}"))
        )

    def _revision_differences(self, model: str | None) -> Iterator[str]:
        stored: Header = self.header.get("revisions", {})  # those of version 1 were all 1
        for name, revision in revisions_of(self.ours, [model] if model else []).items():
            if stored.get(name, 1) != revision:
                yield f"this version of tabsym computes the {name} differently"

    def _has_other_data(self, task: Task) -> bool:
        """Known only once the table is stored. Until then the collecting job checks it."""
        table, theirs = download_job(task, self.settings).output, self.header["data_checksums"]
        return table.exists() and table_header(table)["checksum"] != theirs[task.name]


def differences(place: str, ours: Any, theirs: Any) -> Iterator[str]:
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        for key in {**ours, **theirs}:
            yield from differences(f"{place}.{key}", ours.get(key), theirs.get(key))
    elif ours != theirs:
        yield f"{place} is {ours} here and {theirs} there"


def _protocol(study: AnyStudy, name: str) -> dict[str, Any]:
    section: Lineup = getattr(study.settings, name)
    return section.model_dump(mode="json", exclude=set(Lineup.model_fields))


def _design(study: AnyStudy, model: str) -> list[object]:
    """All the study's settings that the model's rows on a task depend on."""
    if options := getattr(study.section, "options", None):
        return [options]
    return [list(study.cells(model)), study.members(model), study.split, study.member_seed]
