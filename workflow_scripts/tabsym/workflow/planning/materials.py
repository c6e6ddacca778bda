"""The tables and weights that a study works on, the jobs that make them, and their digests.

A file's name holds a digest of everything that its numbers depend on. So a changed setting asks
for a new file, whatever Snakemake remembers, and an unchanged one finds its old file.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tabsym.data.catalogue import Task, find_task
from tabsym.errors import TabsymError
from tabsym.files import checksum, digest
from tabsym.models.hub import HUB_FILES
from tabsym.models.kinds import FoundationModel, Imported, Pretrained, kind_of
from tabsym.networks.checkpoints import load_header, published_checkpoint
from tabsym.provenance import version_of
from tabsym.repeats import is_among
from tabsym.settings.recipes import Recipe
from tabsym.settings.section import Section
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.download import FetchWeights
from tabsym.workflow.jobs.evaluate import ModelProbe, Probe
from tabsym.workflow.jobs.own_code import OwnCode
from tabsym.workflow.jobs.pretrain import Pretrain
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.sources import download_job, size_of

# Raise this when a probe's rows come out differently.
PROBE_REVISION = 1
# Raise this when predictions come out differently for every model: the splits, the draws, the
# seeds or a wrapper.
EVALUATOR_REVISION = 1

AnyJob = TypeVar("AnyJob", bound=Job)


class Weights(NamedTuple):
    path: Path
    identity: str
    is_made: bool  # by a job of this run


def _revision(kind: type[Probe]) -> int | list[int]:
    return PROBE_REVISION if kind.revision == 1 else [PROBE_REVISION, kind.revision]


class Materials:
    """`jobs` has every job by the file that it writes."""

    def __init__(
        self, settings: Settings, tasks: list[Task], models: list[str], recipes: Iterable[str]
    ) -> None:
        self.settings = settings
        self.jobs: dict[Path, Job] = {}
        self.own_code = cache(self._own_code)
        self.tables = {task.name: self._table(task) for task in tasks}
        self._keys = {task.name: task.key for task in tasks}
        self._sizes = {task.name: size_of(task, settings) for task in tasks}
        self.weights = {model: self._weights(model) for model in models}
        definitions = (settings.definitions[model] for model in models)
        own = [d.recipe for d in definitions if isinstance(d, Pretrained)]
        self.checkpoints = {recipe: self._checkpoint(recipe).path for recipe in [*own, *recipes]}

    def probe(self, kind: type[Probe], **fields: Any) -> Probe:
        """A probe whose file is named after all its fields, and the models in `trained`."""
        probe = kind(output=Path(), **fields)
        described = probe.model_dump(mode="json", exclude_defaults=True, exclude={"trained"})
        trained = {}
        for model, weights in fields.get("trained", {}).items():
            revisions = self.settings.definitions[model].revisions()
            trained[model] = weights.identity if revisions == 1 else [weights.identity, revisions]
        name = f"{kind.step}-{digest(described, trained, _revision(kind))}.parquet"
        return probe.model_copy(update={"output": self.settings.results / "jobs" / "probes" / name})

    def model_probe(
        self,
        kind: type[ModelProbe],
        study: str,
        task: str,
        model: str,
        options: Section,
        **more: Any,
    ) -> Probe:
        """A probe of one model on one task. Its rows depend on those two and on `options`."""
        identity = self.model_identity(model), self.tables[task].name, options.plain()
        output = self.output(
            study, task, model, f"{kind.step}-{digest(*identity, _revision(kind))}"
        )
        fields = self.model_fields(task, model) | {"output": output, "options": options} | more
        return kind.model_validate(fields)

    def output(self, study: str, task: str, model: str, stem: str) -> Path:
        """Of a model's job. Its name ends with the packages behind the model, if there are any."""
        suffix = f"-{digest(packages)[:6]}" if (packages := self.packages(model)) else ""
        return self.settings.results / "jobs" / study / task / model / f"{stem}{suffix}.parquet"

    def packages(self, model: str) -> dict[str, str]:
        definition = self.settings.definitions[model]
        if isinstance(definition, Imported):
            return self.own_code(model)[0].packages
        version = definition.library and version_of(definition.library)
        return {definition.library: version} if definition.library and version else {}

    def _own_code(self, model: str) -> tuple[OwnCode, ...]:
        """What the model runs of a user's when it predicts."""
        definition = self.settings.definitions[model]
        if isinstance(definition, Imported):
            return (OwnCode.of(definition, definition.files),)
        recipe = (
            self.settings.recipes[definition.recipe] if isinstance(definition, Pretrained) else None
        )
        return (OwnCode.of(recipe.network.own_code),) if recipe and recipe.network.own_code else ()

    def model_identity(self, model: str) -> list[object]:
        """The weights enter by their content or recipe, so moving them reruns nothing."""
        definition, weights = self.settings.definitions[model], self.weights[model]
        described = definition.model_dump(
            mode="json", exclude_defaults=True, exclude={"weights", "recipe", "gpu", "files"}
        )
        if isinstance(definition, Imported):
            described["source"] = self.own_code(model)[0].identity
            if definition.conda and Path(definition.conda).is_file():
                described["conda"] = checksum(Path(definition.conda))
        return [described, definition.revisions(), weights and weights.identity]

    def model_fields(self, task: str, model: str) -> dict[str, Any]:
        definition, weights = self.settings.definitions[model], self.weights[model]
        recipe = isinstance(definition, Pretrained) and self.settings.recipes[definition.recipe]
        return {
            "task": task,
            "task_key": self._keys[task],
            "table": self.tables[task],
            "size": self._sizes[task],
            "model": model,
            "definition": definition,
            "network": recipe.network if recipe else None,
            "weights": weights and weights.path,
            "weights_are_made": bool(weights and weights.is_made),
            "packages": self.packages(model),
            "own_code": self.own_code(model),
            "gpu": is_among(model, self.settings.gpu_models) or getattr(definition, "gpu", False),
        }

    def retrained_start(self, model: str, snapshots: tuple[int, ...]) -> Path | None:
        """A shipped checkpoint comes without snapshots, so its recipe is trained again for them."""
        definition = self.settings.definitions[model]
        if not (snapshots and isinstance(definition, Pretrained)):
            return None
        if definition.recipe not in self.settings.published:
            return None
        recipe = self.settings.recipes[definition.recipe]
        if recipe.trainer.schedule == "constant":  # another schedule depends on the last step
            trainer = recipe.trainer.model_copy(update={"steps": max(snapshots)})
            recipe = recipe.model_copy(update={"trainer": trainer})
        return self._pretraining(definition.recipe, recipe).output

    def _add(self, job: AnyJob) -> AnyJob:
        self.jobs[job.output] = job
        return job

    def _table(self, task: Task) -> Path:
        return self._add(download_job(task, self.settings)).output

    def _weights(self, model: str) -> Weights | None:
        definition = self.settings.definitions[model]
        if isinstance(definition, FoundationModel):
            file = HUB_FILES[definition.kind]
            if definition.weights:
                path = file.at(definition.weights)
                return Weights(path, checksum(path), is_made=False)
            output = self.settings.results / "weights" / file.name
            self._add(FetchWeights(output=output, kind=definition.kind))
            return Weights(output, file.name, is_made=True)
        return self._checkpoint(definition.recipe) if isinstance(definition, Pretrained) else None

    def _checkpoint(self, recipe: str) -> Weights:
        if recipe not in self.settings.published:
            path = self._pretraining(recipe, self.settings.recipes[recipe]).output
            return Weights(path, path.name, is_made=True)
        path = published_checkpoint(recipe)
        if not path.exists():
            raise TabsymError(
                f"The package has no checkpoint of {recipe}. Take it out of `published`, and the "
                "run trains one."
            )
        header, wanted = load_header(path), self.settings.recipes[recipe]
        revision = kind_of(wanted.network).training_revision
        if header["recipe"] != wanted.plain() or header.get("training_revision", 1) != revision:
            raise TabsymError(
                f"The package's checkpoint of {recipe} was not trained with this run's recipe and "
                "training revision. Take it out of `published`, and the run trains one."
            )
        return Weights(path, checksum(path), is_made=False)

    def _pretraining(self, name: str, recipe: Recipe) -> Pretrain:
        validation, tables = None, {}
        revision = kind_of(recipe.network).training_revision
        identity: list[object] = [recipe.plain(), revision, self.settings.pretraining_threads]
        own_code = tuple(map(OwnCode.of, recipe.own_code))
        identity += [part for code in own_code for part in code.sources]
        if recipe.trainer.select == "validation_auroc":
            validation = self.settings.validation
            tasks = (find_task(name, self.settings.tables) for name in validation.tasks)
            tables = {task.name: self._table(task) for task in tasks}
            identity += [validation.plain(), [path.name for path in tables.values()]]
        job = Pretrain(
            output=self.settings.results / "checkpoints" / f"{name}-{digest(identity)}.safetensors",
            own_code=own_code,
            recipe_name=name,
            recipe=recipe,
            require_cuda=self.settings.require_cuda,
            workers=self.settings.prior_workers,
            validation=validation,
            validation_tables=tables,
        )
        return self._add(job)
