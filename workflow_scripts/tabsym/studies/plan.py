"""From settings to the jobs that compute, and the files that they write.

A file's name holds a digest of everything that its numbers depend on. So a changed setting asks
for a new file, whatever Snakemake remembers, and an unchanged one finds its old file.
"""

from collections import defaultdict
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple, TypeVar

from tabsym.data.catalogue import BundledTask, Task, find_task
from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.files import checksum, digest
from tabsym.models.registry import KINDS, TABPFN_FILE, existing_tabpfn_weights
from tabsym.networks.checkpoints import load_header, published_checkpoint
from tabsym.settings.models import Pretrained, RowModel, TabPFN
from tabsym.settings.recipes import RowNetwork
from tabsym.settings.schema import Settings
from tabsym.studies.jobs import Download, Evaluate, FetchWeights, Job, Pretrain, Time
from tabsym.studies.selection import STUDIES, Selection
from tabsym.studies.study import Study

# Raise these when stored tables, or the evaluator's predictions, come out differently.
DATA_REVISION = 1
EVALUATOR_REVISION = 1

AnyJob = TypeVar("AnyJob", bound=Job)


class Weights(NamedTuple):
    path: Path
    identity: str
    is_made: bool


class StudyPlan:
    """The jobs of one study. `jobs` has them all, by the file that each writes."""

    def __init__(self, settings: Settings, name: str, selection: Selection) -> None:
        self.settings, self.study = settings, STUDIES[name](settings)
        self.jobs: dict[Path, Job] = {}
        self.tables = {task.name: self._table(task) for task in selection.tasks}
        self.weights = {model: self._weights(model) for model in selection.models}
        self.evaluations = [
            job for model in selection.models for job in self._evaluations(self.study, model)
        ]
        self.checkpoints = {
            definition.recipe: weights.path
            for model, weights in self.weights.items()
            if weights and isinstance(definition := settings.definitions[model], Pretrained)
        }
        self.timings = list(self._timings(selection.models)) if self.study.has_timings else []

    def _add(self, job: AnyJob) -> AnyJob:
        self.jobs[job.output] = job
        return job

    def _table(self, task: Task) -> Path:
        copy, data_dir = None, self.settings.data_dir
        if isinstance(task, BundledTask):
            identity = f"{task.library} {metadata.version(task.library)}"
        elif data_dir is None:
            identity = f"OpenML {task.data_id}"  # a data id's content never changes
        else:
            copy = data_dir / f"{task.data_id}.parquet"
            if not copy.is_file():
                raise TabsymError(
                    f"data_dir has no {copy} for the task {task.name}. Add the file, or choose "
                    "other tasks with --config tasks=..."
                )
            identity = checksum(copy)
        name = f"{task.name}-{digest(identity, DATA_REVISION)}.parquet"
        output = self.settings.results / "data" / name
        job = Download(
            output=output, task=task.name, copy_of_table=copy, openml=self.settings.openml
        )
        return self._add(job).output

    def _weights(self, model: str) -> Weights | None:
        definition = self.settings.definitions[model]
        if isinstance(definition, TabPFN):
            if definition.weights:
                path = existing_tabpfn_weights(definition.weights)
                return Weights(path, checksum(path), is_made=False)
            fetch = FetchWeights(output=self.settings.results / "weights" / TABPFN_FILE)
            return Weights(self._add(fetch).output, TABPFN_FILE, is_made=True)
        if not isinstance(definition, Pretrained):
            return None
        if definition.recipe not in self.settings.published:
            path = self._pretraining(definition.recipe, KINDS[definition.kind].revision).output
            return Weights(path, path.name, is_made=True)
        path = published_checkpoint(definition.recipe)
        if not path.exists():
            raise TabsymError(
                f"The package has no checkpoint of {definition.recipe}. Take it out of "
                "`published`, and the run trains one."
            )
        if load_header(path)["recipe"] != self.settings.recipes[definition.recipe].plain():
            raise TabsymError(
                f"The package's checkpoint of {definition.recipe} was not trained with this run's "
                "recipe. Take it out of `published`, and the run trains one."
            )
        return Weights(path, checksum(path), is_made=False)

    def _pretraining(self, name: str, revision: int) -> Pretrain:
        recipe, validation, tables = self.settings.recipes[name], None, {}
        identity: list[object] = [recipe.plain(), revision, self.settings.pretraining_threads]
        if recipe.trainer.select == "validation_auroc":
            validation = self.settings.validation
            tables = {task.name: self._table(task) for task in map(find_task, validation.tasks)}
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

    def _evaluations(self, study: Study, model: str) -> Iterator[Evaluate]:
        definition, weights = self.settings.definitions[model], self.weights[model]
        members, split = study.members(model), study.section.split
        # The weights enter by their content or recipe, so moving or renaming them reruns nothing.
        described = definition.model_dump(
            mode="json", exclude_defaults=True, exclude={"weights", "recipe"}
        )
        identity = digest(
            [described, KINDS[definition.kind].revision, weights and weights.identity],
            [split.plain(), members, study.member_seed, EVALUATOR_REVISION],
        )
        for (seed, split_number, draw), cells in self._fold(study.cells(model)).items():
            for task, table in self.tables.items():
                name = f"seed{seed}-split{split_number}-draw{draw}"
                folder = self.settings.results / "jobs" / study.name / task / model
                job = Evaluate(
                    output=folder / f"{name}-{digest(identity, table.name, cells)}.parquet",
                    task=task,
                    table=table,
                    model=model,
                    definition=definition,
                    weights=weights.path if weights else None,
                    weights_are_made=bool(weights and weights.is_made),
                    gpu=model in self.settings.gpu_models,
                    split=split,
                    members=members,
                    member_seed=study.member_seed,
                    cells=tuple(cells),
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

    def _timings(self, models: list[str]) -> Iterator[Time]:
        timing = self.settings.sequence.timing
        definitions = (self.settings.definitions[model] for model in models)
        for recipe in dict.fromkeys(d.recipe for d in definitions if isinstance(d, RowModel)):
            network = self.settings.recipes[recipe].network
            assert isinstance(network, RowNetwork)
            if timing.columns > network.max_features:
                raise TabsymError(
                    f"sequence.timing.columns is {timing.columns}, but {recipe} takes at most "
                    f"{network.max_features} features. Lower it."
                )
            identity = digest(network.plain(), timing.plain(), KINDS["row_pfn"].revision)
            for full in (False, True) if network.mixer == "attention" else (False,):
                model = f"{recipe}_full_attention" if full else recipe
                output = self.settings.results / "jobs" / "timing" / f"{model}-{identity}.parquet"
                yield self._add(
                    Time(
                        output=output,
                        model=model,
                        network=network,
                        full_attention=full,
                        timing=timing,
                    )
                )
