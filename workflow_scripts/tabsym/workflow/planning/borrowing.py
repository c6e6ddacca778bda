"""Looking a study's results up in the baselines."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.models.catalogue import Model
from tabsym.provenance import REFERENCE_OF_THE_PACKAGE, Header
from tabsym.results.folder import Folder
from tabsym.results.layout import all_scores
from tabsym.results.records import differences, meaning, models_of, protocol_of
from tabsym.settings.recipes import Recipe
from tabsym.tables import table_header
from tabsym.workflow.planning.loan import Loan
from tabsym.workflow.planning.materials import describe
from tabsym.workflow.planning.selection import Selection
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.sources import download_job
from tabsym.workflow.planning.study import AnyStudy

LACKING = "The baselines lack it there. To compute it, name it in `models`."
OTHER_DATA = "The baselines have other data. To compute it, name it in `models`."


def open_baselines(settings: Settings) -> Folder | None:
    if settings.baselines is None:
        return None
    is_reference = settings.baselines == Path("reference")
    folder = Folder(REFERENCE_OF_THE_PACKAGE if is_reference else settings.baselines)
    if not folder.studies:
        raise TabsymError(
            f"baselines: there is no {all_scores(folder.results)}. Give `reference`, or a folder "
            "that a run has finished in."
        )
    if folder.results.resolve() == settings.results.resolve():
        raise TabsymError(
            f"`baselines` and `results` are both {settings.results}, and a run never writes to its "
            "baselines. Give `results` another folder."
        )
    return folder


def is_same_table(checksum: str, header: Header) -> bool:
    """`header` is that of a table in `data`. Format 1 knew a table by its exact values."""
    return checksum in (header["checksum"], header.get("content"))


class Lookup:
    """One study of the baselines, beside this run's."""

    def __init__(self, folder: Folder, study: AnyStudy) -> None:
        self.folder, self.study, self.settings = folder, study, study.settings
        self.record = folder.studies[study.name]
        self.theirs, self.stored = study.as_recorded(self.record), models_of(self.record)
        ours = self.record | {"settings": self.settings.portable()}
        self.other_settings = list(differences(protocol_of(ours), protocol_of(self.record)))
        self.other_code = [
            f"this version of tabsym computes the {name} differently"
            for name, revision in study.revisions().items()
            if self.record["revisions"].get(name, 1) != revision
        ]

    def why_not(self, stored: Model, selected: Collection[str]) -> list[str]:
        """Explain why a model's rows cannot be borrowed. Nothing means that they can."""
        ours, causes = stored, list[str]()  # a model that only the baselines define is as they say
        if stored.name in self.settings.generated:
            ours = self.settings.model(stored.name)
            here, there = describe(ours, self.settings), self.record["descriptions"][stored.name]
            if "imports" not in there:  # format 1 recorded none
                here.pop("imports", None)
            causes = [f"its {cause}" for cause in differences(meaning(here), meaning(there))][:3]
        if not causes and self.study.design(ours) != self.theirs.design(stored):
            causes = self.other_settings
            # Other cells under the same settings, as with permutations, matter only if we run it.
            if not causes and stored.is_among(selected):
                causes = ["it has other cells there"]
        # Seeds are pooled, so a further one goes with the first.
        if not causes and stored.pretraining_seed and stored.first_seed in self.stored:
            causes = self.why_not(self.stored[stored.first_seed], selected)
        return causes or self.other_code

    def loan(self, selection: Selection) -> Loan:
        """Until a table is downloaded, it is taken to be the one that the baselines have."""
        offered, by_cause = self._offered(), defaultdict(list)
        selected = {model.name: model for model in selection.models}
        for theirs in offered:
            by_cause["; ".join(self.why_not(theirs, selected))].append(theirs.name)
        models = by_cause.pop("", [])
        notes = [f"nothing is borrowed for {', '.join(m)}: {c}." for c, m in by_cause.items()]
        if self.other_settings and self.record["revisions"].keys() & {"timings", "theory"}:
            causes = "; ".join(self.other_settings)
            notes.append(f"the baselines' timings and probes are left out, because {causes}.")

        tables = {task.name: download_job(task, self.settings).output for task in selection.tasks}
        headers = {task: table_header(path) for task, path in tables.items() if path.exists()}
        known = self.record["data_checksums"]
        other = [t for t in headers if t in known and not is_same_table(known[t], headers[t])]
        stored = {key[:2] for key in self.folder.keys(self.study.name) if key.task not in other}
        pairs, lacking = [], []
        for task, model in ((task, model) for model in models for task in tables):
            if (task, model) in stored:
                pairs.append((task, model))
            elif model not in selected:
                lacking.append((task, model, OTHER_DATA if task in other else LACKING))
            # Unasked, a changed copy of a paper's table must not start hours of pretraining.
            elif task in set(other) - set(self.settings.tables) and not self.settings.asks_for(
                selected[model]
            ):
                lacking.append((task, model, OTHER_DATA))
        has_probes = not (self.other_settings or self.other_code)
        return Loan(
            folder=self.folder.results,
            study=self.study.name,
            plan=self.record["plan"],
            models=models,
            pairs=pairs,
            lacking=lacking,
            other_data=other,
            recipes=self._recipes(offered, models),
            has_probes=has_probes and self.study.section.borrow_only is None,
            notes=notes,
            is_marked=self.settings.mark_borrowed,
        )

    def _offered(self) -> list[Model]:
        skipped, only = self.settings.skip_models, self.study.section.borrow_only
        offered = [model for model in self.stored.values() if not model.is_among(skipped)]
        offered = [model for model in offered if only is None or model.is_among(only)]
        fits = (self.study.design(model) == self.theirs.design(model) for model in offered)
        if offered and self.other_settings and not any(fits):
            raise TabsymError(
                f"The {self.study.name} study cannot borrow from {self.settings.baselines} (preset "
                f"{self.record['preset']}): {'; '.join(self.other_settings)}. Use the same preset "
                "and settings, or leave out `baselines`."
            )
        return offered

    def _recipes(self, offered: list[Model], borrowed: list[str]) -> list[str]:
        """Name those whose curves are borrowed: a borrowed model's, and the experiments'."""
        used = {self.stored[model].recipe_name for model in borrowed}
        of_models = {model.recipe_name for model in offered}
        takes_others, ours = self.study.section.borrow_only is None, self.settings.every_recipe
        return [
            name
            for name, checkpoint in self.record["checkpoints"].items()
            if name in used or (takes_others and name not in of_models)
            if name not in self.settings.skip_models
            if name not in ours or ours[name] == Recipe.model_validate(checkpoint["recipe"])
        ]
