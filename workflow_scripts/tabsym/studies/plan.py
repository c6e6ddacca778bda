"""From settings to the jobs that compute, and the files that they write.

A file's name holds a digest of everything that its numbers depend on. So a changed setting asks
for a new file, whatever Snakemake remembers, and an unchanged one finds its old file.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from tabsym.data.catalogue import Task, find_task
from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.files import checksum, digest
from tabsym.importing import source_digest
from tabsym.models.hub import HUB_FILES
from tabsym.models.registry import KINDS
from tabsym.networks.checkpoints import load_header, published_checkpoint
from tabsym.settings.models import FoundationModel, Imported, Pretrained
from tabsym.settings.schema import Settings
from tabsym.settings.section import Section
from tabsym.settings.studies import Lineup
from tabsym.studies.downloads import download_job, size_of
from tabsym.studies.jobs import Evaluate, FetchWeights, Job, Pretrain, Weights
from tabsym.studies.probes import Probe
from tabsym.studies.selection import STUDIES, Selection

# Raise these when predictions or a probe's rows come out differently.
EVALUATOR_REVISION = 1
PROBE_REVISION = 1

AnyJob = TypeVar("AnyJob", bound=Job)


class StudyPlan:
    """The jobs of one study. `jobs` has them all, by the file that each writes."""

    def __init__(self, settings: Settings, name: str, selection: Selection) -> None:
        self.settings, self.study = settings, STUDIES[name](settings)
        self.jobs: dict[Path, Job] = {}
        self.tables = {task.name: self._table(task) for task in selection.tasks}
        self._keys = {task.name: task.key for task in selection.tasks}
        self._sizes = {task.name: size_of(task, settings) for task in selection.tasks}
        self.weights = {model: self._weights(model) for model in selection.models}
        self.evaluations = [job for model in selection.models for job in self._evaluations(model)]
        definitions = (settings.definitions[model] for model in selection.models)
        recipes = [d.recipe for d in definitions if isinstance(d, Pretrained)]
        self.checkpoints = {
            recipe: self._checkpoint(recipe).path for recipe in recipes + self.study.recipes()
        }
        self.probes = [self._add(probe) for probe in self.study.probes(self)]

    def meanings(self) -> dict[str, str]:
        """What each name stands for. Studies that disagree on one must not share a table."""
        models = {f"model {model}": digest(self._model_identity(model)) for model in self.weights}
        tasks = {f"table {task}": path.name for task, path in self.tables.items()}
        section = self.study.protocol_section
        protocol = getattr(self.settings, section).model_dump(exclude=set(Lineup.model_fields))
        return (
            {"preset": self.settings.preset, f"{section} protocol": digest(protocol)}
            | models
            | tasks
        )

    def probe(self, kind: type[Probe], **fields: Any) -> Probe:
        """A probe whose file is named after all its fields, with weights by their identity."""
        probe = kind(output=Path(), **fields)
        described = probe.model_dump(mode="json", exclude_defaults=True, exclude={"trained"})
        weights = {name: weights.identity for name, weights in fields.get("trained", {}).items()}
        name = f"{kind.command}-{digest(described, weights, PROBE_REVISION)}.parquet"
        return probe.model_copy(update={"output": self.settings.results / "jobs" / "probes" / name})

    def model_probe(
        self, kind: type[Probe], task: str, model: str, settings: Section, **fields: Any
    ) -> Probe:
        """A probe of one model on one task. Its rows depend on those two and on `settings`."""
        name = digest(
            self._model_identity(model), self.tables[task].name, settings.plain(), PROBE_REVISION
        )
        folder = self.settings.results / "jobs" / self.study.name / task / model
        output = folder / f"{kind.command}-{name}.parquet"
        return kind(output=output, **self._model_fields(task, model), **fields)

    def _add(self, job: AnyJob) -> AnyJob:
        self.jobs[job.output] = job
        return job

    def _table(self, task: Task) -> Path:
        return self._add(download_job(task, self.settings)).output

    def _model_fields(self, task: str, model: str) -> dict[str, Any]:
        definition, weights = self.settings.definitions[model], self.weights[model]
        backbone = self.settings.backbone_of(model)
        return {
            "task": task,
            "task_key": self._keys[task],
            "table": self.tables[task],
            "table_values": self._sizes[task],
            "model": model,
            "definition": definition,
            "backbone": backbone and backbone.path,
            "weights": weights and weights.path,
            "weights_are_made": bool(weights and weights.is_made),
            "gpu": model in self.settings.gpu_models or getattr(definition, "gpu", False),
        }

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
            path = self._pretraining(recipe).output
            return Weights(path, path.name, is_made=True)
        path = published_checkpoint(recipe)
        if not path.exists():
            raise TabsymError(
                f"The package has no checkpoint of {recipe}. Take it out of `published`, and the "
                "run trains one."
            )
        header, wanted = load_header(path), self.settings.recipes[recipe]
        revision = KINDS[wanted.model_kind].training_revision
        if header["recipe"] != wanted.plain() or header.get("training_revision", 1) != revision:
            raise TabsymError(
                f"The package's checkpoint of {recipe} was not trained with this run's recipe and "
                "training revision. Take it out of `published`, and the run trains one."
            )
        return Weights(path, checksum(path), is_made=False)

    def _pretraining(self, name: str) -> Pretrain:
        recipe, validation, tables = self.settings.recipes[name], None, {}
        revision = KINDS[recipe.model_kind].training_revision
        identity: list[object] = [recipe.plain(), revision, self.settings.pretraining_threads]
        if backbone := getattr(recipe.network, "backbone", None):
            identity.append(source_digest(backbone.path))
        if recipe.trainer.select == "validation_auroc":
            validation = self.settings.validation
            tasks = (find_task(name, self.settings.tables) for name in validation.tasks)
            tables = {task.name: self._table(task) for task in tasks}
            identity += [validation.plain(), [path.name for path in tables.values()]]
        job = Pretrain(
            output=self.settings.results / "checkpoints" / f"{name}-{digest(identity)}.safetensors",
            name=name,
            recipe=recipe,
            require_cuda=self.settings.require_cuda,
            validation=validation,
            validation_tables=tables,
        )
        return self._add(job)

    def _model_identity(self, model: str) -> list[object]:
        """The weights enter by their content or recipe, so moving them reruns nothing."""
        definition, weights = self.settings.definitions[model], self.weights[model]
        described = definition.model_dump(
            mode="json", exclude_defaults=True, exclude={"weights", "recipe", "gpu"}
        )
        if isinstance(definition, Imported):
            described["source"] = source_digest(definition.path)
            if definition.conda and Path(definition.conda).is_file():
                described["conda"] = checksum(Path(definition.conda))
        return [described, KINDS[definition.kind].revision, weights and weights.identity]

    def _evaluations(self, model: str) -> Iterator[Evaluate]:
        study, snapshots = self.study.owner(model), self.study.snapshots(model)
        if not (folded := self._fold(study.cells(model))):
            return
        members, split = study.members(model), study.split
        identity = digest(
            self._model_identity(model),
            [split.plain(), members, study.member_seed, EVALUATOR_REVISION, *snapshots],
        )
        for (seed, split_number, draw), cells in folded.items():
            for task, table in self.tables.items():
                name = f"seed{seed}-split{split_number}-draw{draw}"
                folder = self.settings.results / "jobs" / study.name / task / model
                job = Evaluate(
                    output=folder / f"{name}-{digest(identity, table.name, cells)}.parquet",
                    **self._model_fields(task, model),
                    split=split,
                    members=members,
                    member_seed=study.member_seed,
                    cells=tuple(cells),
                    snapshots=snapshots,
                )
                yield self._add(job)

    def _fold(self, cells: Iterator[Cell]) -> dict[tuple[int, int, int], list[Cell]]:
        """The cells of each job, by its seed, first split and first draw."""
        splits, draws = self.settings.splits_per_job, self.settings.draws_per_job
        folded = defaultdict(list)
        for cell in cells:
            folded[cell.seed, cell.split // splits * splits, cell.draw // draws * draws].append(
                cell
            )
        return folded
