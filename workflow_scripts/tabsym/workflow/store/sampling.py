"""The jobs of `verify`: for each model of each study, one cell of one task, chosen by a seed."""

import random
from collections.abc import Mapping
from pathlib import Path

from tabsym.data.catalogue import all_tasks, find_task
from tabsym.models.catalogue import Model
from tabsym.models.kinds import FoundationModel, PerTaskNetwork
from tabsym.networks.checkpoints import load_header, published_checkpoint
from tabsym.provenance import Header, code_digest
from tabsym.results.folder import Folder
from tabsym.results.records import models_of
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.evaluate import Evaluate
from tabsym.workflow.planning.left_out import HasExtra, lacking_extra
from tabsym.workflow.planning.materials import Materials
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.sources import lacks_copy
from tabsym.workflow.planning.study import AnyStudy
from tabsym.workflow.store.verify import TOLERANCE, TRAINED_TOLERANCE, Sample


class SamplePlan:
    def __init__(
        self,
        settings: Settings,
        registry: Mapping[str, type[AnyStudy]],
        folder: Folder,
        has_extra: HasExtra,
    ) -> None:
        self.folder = folder
        self.jobs: dict[Path, Job] = {}
        self.samples: list[Sample] = []
        self.reasons: list[tuple[str, str, str]] = []
        for name, record in folder.studies.items():
            shipped = tuple(r for r, stored in record["checkpoints"].items() if _ships(r, stored))
            study = registry[name](settings.model_copy(update={"published": shipped}))
            for model in models_of(record).values():
                if reason := _obstacle(model, shipped, has_extra):
                    self.reasons.append((name, model.name, reason))
                else:
                    self._sample(study.as_recorded(record), model, record)

    def _sample(self, study: AnyStudy, model: Model, record: Header) -> None:
        settings, owner, name = study.settings, study.owner(model), model.name
        left_out = {row["task"] for row in record["not_run"] if row["model"] == name}
        tasks = [t for t in record["data_checksums"] if t in all_tasks() and t not in left_out]
        tasks = [task for task in tasks if not lacks_copy(task, settings)] or tasks
        if not tasks or not (cells := list(owner.cells(model))):
            return
        # Whether a study shared a model's jobs depends on that run. Its own cells it always has.
        if (own := list(study.cells(model))) and set(own) <= set(cells):
            owner, cells = study, own
        chance = random.Random(f"{settings.verify_seed} {study.name} {name}")
        task, cell = chance.choice(tasks), chance.choice(cells)
        cells = list(dict.fromkeys([cell._replace(draw=0), cell]))  # changes are from draw 0
        materials = Materials(settings, [find_task(task)], [model])
        # With the code in the key, no prediction of an earlier version is reused.
        key = materials.key(task, name, owner.design(model) | {"cells": cells, "": code_digest()})
        stem = f"seed{cell.seed}-split{cell.split}-draw{cell.draw}-{key}"
        job = Evaluate(
            **materials.model_fields("verify", task, name, stem),
            split=owner.split,
            members=owner.members(model),
            member_seed=owner.member_seed,
            cells=tuple(cells),
        )
        self.jobs |= materials.jobs | {job.output: job}
        is_trained = isinstance(job.definition, PerTaskNetwork)
        self.samples.append(Sample(study.name, job, TRAINED_TOLERANCE if is_trained else TOLERANCE))


def _ships(recipe: str, stored: Header) -> bool:
    if not published_checkpoint(recipe).exists():
        return False
    shipped = load_header(published_checkpoint(recipe))
    return stored == {key: value for key, value in shipped.items() if key != "curve"}


def _obstacle(model: Model, shipped: tuple[str, ...], has_extra: HasExtra) -> str | None:
    if model.runs_own_code or isinstance(model.definition, FoundationModel):
        return "the code or weights are someone else's"
    if model.recipe and model.is_trained and model.recipe_name not in shipped:
        return "the package does not ship those weights"
    if extra := lacking_extra(model.definition, has_extra):
        return f"tabsym's `{extra}` extra is not installed"
    return None
