"""The jobs of `verify`: for each model of each study, one cell of one task, chosen by a seed."""

import random
from collections.abc import Mapping
from pathlib import Path

from tabsym.data.catalogue import all_tasks, find_task
from tabsym.files import digest
from tabsym.models.kinds import Definition, FoundationModel, Imported, PerTaskNetwork, Pretrained
from tabsym.networks.checkpoints import load_header, published_checkpoint
from tabsym.provenance import Header, code_digest
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.evaluate import Evaluate
from tabsym.workflow.planning.left_out import HasExtra, lacking_extra
from tabsym.workflow.planning.materials import Materials
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.sources import lacks_copy
from tabsym.workflow.planning.study import AnyStudy
from tabsym.workflow.store.folder import Folder
from tabsym.workflow.store.verify import TOLERANCE, TRAINED_TOLERANCE, Sample, Verify


class SamplePlan:
    def __init__(
        self,
        settings: Settings,
        registry: Mapping[str, type[AnyStudy]],
        folder: Folder,
        has_extra: HasExtra,
    ) -> None:
        self.jobs: dict[Path, Job] = {}
        samples, reasons = [], {}
        for name, record in folder.studies.items():
            shipped = tuple(r for r, stored in record["checkpoints"].items() if _ships(r, stored))
            own = registry[name](settings.model_copy(update={"published": shipped}))
            study = folder.as_stored(own)
            for model in record["descriptions"]:
                if reason := _obstacle(study.settings.definitions[model], shipped, has_extra):
                    reasons[name, model] = reason
                elif sample := self._sample(study, model, record):
                    samples.append(sample)
        self.check = Verify(
            output=folder.results,
            studies=[study for name, study in registry.items() if name in folder.studies],
            samples=samples,
            reasons=[(*key, reason) for key, reason in reasons.items()],
        )

    def _sample(self, study: AnyStudy, model: str, record: Header) -> Sample | None:
        settings, owner = study.settings, study.owner(model)
        left_out = {row["task"] for row in record["not_run"] if row["model"] == model}
        tasks = [t for t in record["data_checksums"] if t in all_tasks() and t not in left_out]
        tasks = [task for task in tasks if not lacks_copy(task, settings)] or tasks
        if not tasks or not (cells := list(owner.cells(model))):
            return None
        # Whether a study shared a model's jobs depends on that run. Its own cells it always has.
        if (own := list(study.cells(model))) and set(own) <= set(cells):
            owner, cells = study, own
        chance = random.Random(f"{settings.verify_seed} {study.name} {model}")
        task, cell = chance.choice(tasks), chance.choice(cells)
        materials = Materials(settings, [find_task(task)], [model], [])
        table = materials.tables[task]
        # With the code in the name, no prediction of an earlier version is reused.
        name = digest(materials.model_identity(model), table.name, cell, record, code_digest())
        job = Evaluate(
            output=settings.results / "jobs/verify" / task / model / f"{study.name}-{name}.parquet",
            **materials.model_fields(task, model),
            split=owner.split,
            members=owner.members(model),
            member_seed=owner.member_seed,
            cells=tuple(dict.fromkeys([cell._replace(draw=0), cell])),  # changes are from draw 0
        )
        self.jobs |= materials.jobs | {job.output: job}
        is_trained = isinstance(job.definition, PerTaskNetwork)
        return Sample(study.name, job, TRAINED_TOLERANCE if is_trained else TOLERANCE)


def _ships(recipe: str, stored: Header) -> bool:
    if not published_checkpoint(recipe).exists():
        return False
    shipped = load_header(published_checkpoint(recipe))
    return stored == {key: value for key, value in shipped.items() if key != "curve"}


def _obstacle(definition: Definition, shipped: tuple[str, ...], has_extra: HasExtra) -> str | None:
    if isinstance(definition, Imported | FoundationModel):
        return "the code or weights are someone else's"
    if isinstance(definition, Pretrained) and definition.recipe not in shipped:
        return "the package does not ship those weights"
    if extra := lacking_extra(definition, has_extra):
        return f"tabsym's `{extra}` extra is not installed"
    return None
