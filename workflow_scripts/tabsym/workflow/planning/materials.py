"""The tables and weights that a study works on, the jobs that make them, and the key of a result.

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
from tabsym.models.catalogue import Model, matching_transformer
from tabsym.models.hub import HUB_FILES
from tabsym.models.kinds import FoundationModel, Imported, kind_of
from tabsym.networks.checkpoints import load_header, published_checkpoint, ships, snapshot_of
from tabsym.provenance import Header, version_of
from tabsym.results.migrations import earlier_recipes
from tabsym.results.records import CODE, REVISIONS
from tabsym.settings.recipes import Recipe
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.download import FetchWeights
from tabsym.workflow.jobs.evaluate import Probe
from tabsym.workflow.jobs.own_code import OwnCode
from tabsym.workflow.jobs.pretrain import Initialise, Pretrain
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.sources import download_job, size_of, source_name

# Raise this when a probe's rows come out differently.
PROBE_REVISION = 1
# Raise this when predictions come out differently for every model: the splits, the draws, the
# seeds or a wrapper.
EVALUATOR_REVISION = 1
# A smaller network has scored a table on a CPU before a job could start on a GPU.
PARAMETERS_FOR_A_GPU = 10_000_000

AnyJob = TypeVar("AnyJob", bound=Job)


class Weights(NamedTuple):
    path: Path
    identity: str  # their content or their recipe, so that moving them reruns nothing


class Materials:
    """`jobs` has every job by the file that it writes."""

    def __init__(
        self,
        settings: Settings,
        tasks: list[Task],
        models: list[Model],
        recipes: Iterable[str] = (),
    ) -> None:
        self.settings, self.models = settings, {model.name: model for model in models}
        self.jobs: dict[Path, Job] = {}
        self.own_code = cache(self._own_code)
        self.tables = {task.name: self._table(task) for task in tasks}
        self._keys = {task.name: task.key for task in tasks}
        self._sizes = {task.name: size_of(task, settings) for task in tasks}
        self.weights = {model.name: self._weights(model) for model in models}
        trained = {m.recipe_name: m.recipe for m in models if m.recipe and m.is_trained}
        trained |= {name: settings.recipes[name] for name in recipes}
        self.checkpoints = {name: self._checkpoint(name, trained[name]).path for name in trained}

    def key(self, task: str, model: str, design: Header) -> str:
        """Identify one model's result on one task. `design` has the study's settings for it. With
        only one job's share of the cells, this names that job's file."""
        made_of = self.identity(model), self.packages(model), self.tables[task].name
        return digest(task, model, made_of, design)

    def identity(self, model: str) -> list[object]:
        definition, weights = self.models[model].definition, self.weights[model]
        described = definition.model_dump(
            mode="json", exclude_defaults=True, exclude={"weights", "recipe", "gpu", "files"}
        )
        if isinstance(definition, Imported):
            described["source"] = self.own_code(model)[0].identity
            if definition.conda and Path(definition.conda).is_file():
                described["conda"] = checksum(Path(definition.conda))
        return [described, definition.revisions(), weights and weights.identity]

    def packages(self, model: str) -> dict[str, str]:
        """Return the versions of the libraries behind the model."""
        definition = self.models[model].definition
        if isinstance(definition, Imported):
            return self.own_code(model)[0].packages
        version = definition.library and version_of(definition.library)
        return {definition.library: version} if definition.library and version else {}

    def probe(self, kind: type[Probe], **fields: Any) -> Probe:
        """Return a probe of no task. Its file is named after its fields, and the models in
        `trained`."""
        probe = kind(output=Path(), **fields)
        described = probe.model_dump(mode="json", exclude_defaults=True, exclude={"trained"})
        trained = {model: self.identity(model) for model in fields.get("trained", ())}
        key = digest(described, trained, PROBE_REVISION, kind.revision)
        output = self.settings.results / "jobs" / "probes" / f"{kind.step}-{key}.parquet"
        return probe.model_copy(update={"output": output})

    def model_fields(self, study: str, task: str, name: str, stem: str) -> dict[str, Any]:
        """Return what every job of a model on a task has."""
        model, weights = self.models[name], self.weights[name]
        network = model.recipe and model.recipe.network
        wants_gpu = (
            isinstance(model.definition, FoundationModel)
            or getattr(model.definition, "gpu", False)
            or bool(network and network.parameter_count() > PARAMETERS_FOR_A_GPU)
            or model.is_among(self.settings.gpu_models)
        )
        return {
            "output": self.settings.results / "jobs" / study / task / name / f"{stem}.parquet",
            "task": task,
            "task_key": self._keys[task],
            "table": self.tables[task],
            "size": self._sizes[task],
            "model": name,
            "definition": model.definition,
            "network": network,
            "weights": weights and weights.path,
            "own_code": self.own_code(name),
            "gpu": wants_gpu,
        }

    def retrained_start(self, model: Model, snapshots: tuple[int, ...]) -> Weights | None:
        """A shipped checkpoint comes without snapshots, so its recipe is trained again for them."""
        recipe = model.recipe
        if not (snapshots and recipe and model.recipe_name in self.settings.published):
            return None
        if recipe.trainer.schedule == "constant":  # another schedule depends on the last step
            trainer = recipe.trainer.model_copy(update={"steps": max(snapshots)})
            recipe = recipe.model_copy(update={"trainer": trainer})
        return self._pretrained(model.recipe_name, recipe)

    def add(self, job: AnyJob) -> AnyJob:
        self.jobs[job.output] = job
        return job

    def _own_code(self, name: str) -> tuple[OwnCode, ...]:
        """Return the user's code that the model runs when it predicts."""
        model = self.models[name]
        if isinstance(model.definition, Imported):
            return (OwnCode.of(model.definition, model.definition.files),)
        source = model.recipe and model.recipe.network.own_code
        return (OwnCode.of(source),) if source else ()

    def _table(self, task: Task) -> Path:
        return self.add(download_job(task, self.settings)).output

    def _weights(self, model: Model) -> Weights | None:
        definition = model.definition
        if isinstance(definition, FoundationModel):
            file = HUB_FILES[definition.kind]
            if definition.weights:
                path = file.at(definition.weights)
                return Weights(path, checksum(path))
            output = self.settings.results / "weights" / file.name
            self.add(FetchWeights(output=output, kind=definition.kind))
            return Weights(output, file.name)
        if model.recipe is None:
            return None
        if model.is_trained or model.recipe_name in self.settings.published:
            return self._checkpoint(model.recipe_name, model.recipe)
        own_code = tuple(map(OwnCode.of, model.recipe.own_code))
        identity = digest(model.recipe.plain(), *_code_behind(model.recipe, own_code))
        name = f"{model.recipe_name}-{identity}.safetensors"
        output = snapshot_of(self.settings.results / "checkpoints" / name, 0)
        self.add(Initialise(output=output, recipe=model.recipe, own_code=own_code))
        return Weights(output, output.name)

    def _checkpoint(self, name: str, recipe: Recipe) -> Weights:
        if name not in self.settings.published:
            return self._pretrained(name, recipe)
        path = published_checkpoint(name)
        if not path.exists():
            raise TabsymError(
                f"The package has no checkpoint of {name}. Take it out of `published`, and the "
                "run trains one."
            )
        revision = load_header(path).get("training_revision", 1)
        if not ships(name, recipe) or revision != kind_of(recipe.network).training_revision:
            raise TabsymError(
                f"The package's checkpoint of {name} was not trained with this run's recipe and "
                "training revision. Take it out of `published`, and the run trains one."
            )
        return Weights(path, checksum(path))

    def _pretrained(self, name: str, recipe: Recipe) -> Weights:
        settings, validation, tables = self.settings, None, {}
        own_code = tuple(map(OwnCode.of, recipe.own_code))
        revision, *sources = _code_behind(recipe, own_code)
        identity = [revision, settings.pretraining_threads, *sources]
        if recipe.trainer.select == "validation_auroc":
            validation = settings.validation
            tasks = [find_task(task, settings.tables) for task in validation.tasks]
            tables = {task.name: self._table(task) for task in tasks}
            names = {task.name: f"{source_name(task, settings)}.parquet" for task in tasks}
            identity += [validation.plain(), list(names.values())]
        keys = [digest([form, *identity]) for form in (recipe.plain(), *earlier_recipes(recipe))]
        planned = settings.results / "checkpoints" / f"{name}-{keys[0]}.safetensors"
        transformers = settings.transformers()
        rival = matching_transformer(recipe, transformers)
        job = Pretrain(
            output=_begun_before(planned, keys),
            own_code=own_code,
            recipe_name=name,
            recipe=recipe,
            rival=(rival, transformers[rival]) if rival and rival != name else None,
            require_cuda=settings.require_cuda,
            workers=settings.prior_workers,
            validation=validation,
            validation_tables=tables,
        )
        return Weights(self.add(job).output, planned.name)


def _code_behind(recipe: Recipe, own_code: Iterable[OwnCode]) -> list[object]:
    revision = kind_of(recipe.network).training_revision
    return [revision, *(part for code in own_code for part in code.sources)]


def _begun_before(planned: Path, keys: list[str]) -> Path:
    """Find the same pretraining under any name, since a recipe may have been renamed."""
    for ending in ("safetensors", "resume"):
        patterns = (f"{name}.{ending}" for name in (planned.stem, *(f"*-{key}" for key in keys)))
        for found in (
            path for pattern in patterns for path in sorted(planned.parent.glob(pattern))
        ):
            return found.with_suffix(".safetensors")
    return planned


def describe(model: Model, settings: Settings) -> Header:
    """Return what a results folder records of a model, without the paths of this machine."""
    definition = model.definition
    local = {"definition": {"weights", "conda", "files"}}
    described = model.model_dump(mode="json", exclude_defaults=True, exclude=local)
    revision = kind_of(model.recipe.network).training_revision if model.recipe else 1
    described |= {REVISIONS: [definition.revisions(), revision], CODE: None}
    if model.runs_own_code or isinstance(definition, FoundationModel):
        materials = Materials(settings, [], [model])
        described[CODE] = digest(materials.identity(model.name))
        if isinstance(definition, Imported):
            described["imports"] = materials.packages(model.name)
    return described
