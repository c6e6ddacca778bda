"""The jobs that compute. Each is described in full by its JSON, and imports what it uses."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from tabsym.data.catalogue import BundledTask, OwnTask, find_task
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.models.hub import HUB_FILES
from tabsym.models.registry import KINDS, build_model
from tabsym.networks.checkpoints import load_header, snapshot_of
from tabsym.progress import say
from tabsym.settings.models import ModelDefinition
from tabsym.settings.recipes import Recipe
from tabsym.settings.schema import OpenML, OwnTable
from tabsym.settings.section import Section
from tabsym.settings.studies import SplitDesign, Validation


class Weights(NamedTuple):
    path: Path
    identity: str
    is_made: bool  # by a job of this run


class Job(Section):
    command: ClassVar[str]
    output: Path

    @property
    def wants_gpu(self) -> bool:
        return False

    @property
    def inputs(self) -> list[Path]:
        """The files that other jobs must have made first."""
        return []

    @abstractmethod
    def run(self) -> None: ...


class Download(Job):
    command = "download"
    task: str
    copy_of_table: Path | None
    openml: OpenML
    own: OwnTable | None = None

    def run(self) -> None:
        from tabsym.data import bundled, openml_source
        from tabsym.data.own_tables import store_own_table
        from tabsym.data.store import store_dataset

        if self.own:
            store_own_table(self.task, self.own, self.copy_of_table, self.openml, self.output)
            return
        task = find_task(self.task)
        assert not isinstance(task, OwnTask)
        if isinstance(task, BundledTask):
            table, source = bundled.load_bundled(task), f"{task.library}'s {task.name}"
        elif self.copy_of_table:
            table = openml_source.read_copy(task, self.copy_of_table)
            source = f"{self.copy_of_table.name} in data_dir"
        else:
            table, source = openml_source.download(task, self.openml), f"OpenML {task.data_id}"
        store_dataset(task.name, *table, self.output, source=source)


class FetchWeights(Job):
    command = "fetch-weights"
    kind: str

    def run(self) -> None:
        HUB_FILES[self.kind].copy_to(self.output)


class Pretrain(Job):
    command = "pretrain"
    name: str
    recipe: Recipe
    require_cuda: bool
    validation: Validation | None
    validation_tables: dict[str, Path]

    @property
    def wants_gpu(self) -> bool:
        return True

    @property
    def inputs(self) -> list[Path]:
        return list(self.validation_tables.values())

    def run(self) -> None:
        from tabsym.networks.loading import best_device, describe_backend
        from tabsym.studies.validation import ValidationTables
        from tabsym.training.pretraining import pretrain

        device = best_device()
        if self.require_cuda and device.type != "cuda":
            raise TabsymError(
                f"This preset pretrains {self.name} at the paper's size, which needs CUDA, and "
                "torch finds no GPU. Use --config preset=standard, or require_cuda=false to go on."
            )
        say(f"pretrain {self.name}: on {describe_backend(self.recipe.network, device)}")
        tables = self.validation and ValidationTables(self.validation, self.validation_tables)
        revision = KINDS[self.recipe.model_kind].training_revision
        pretrain(
            self.recipe,
            self.output,
            device=device,
            label=f"pretrain {self.name}",
            validate=tables.score if tables else None,
            details={"training_revision": revision}
            | ({"validation_checksums": tables.checksums} if tables else {}),
        )


class ModelJob(Job):
    """One model on one task."""

    task: str
    task_key: int
    table: Path
    table_values: int  # roughly its rows times its columns, for the scheduler
    model: str
    definition: ModelDefinition
    backbone: str | None
    weights: Path | None
    weights_are_made: bool
    gpu: bool

    @property
    def wants_gpu(self) -> bool:
        return self.gpu

    @property
    def inputs(self) -> list[Path]:
        return [self.table, *([self.weights] if self.weights and self.weights_are_made else [])]

    def estimator(self, weights: Path | None, columns: list[str] | None = None) -> Any:
        own = {"backbone": self.backbone} if self.backbone else {}
        return build_model(self.definition, weights, columns=columns, **own)

    def backend(self) -> str:
        if not KINDS[self.definition.kind].uses_torch:
            return "the model's own device" if self.gpu else "cpu"
        from tabsym.networks.loading import best_device, describe_backend

        network = None
        if self.weights and self.definition.kind == "row_pfn":
            network = Recipe.model_validate(load_header(self.weights)["recipe"]).network
        return describe_backend(network, best_device())


class Evaluate(ModelJob):
    command = "evaluate"
    split: SplitDesign
    members: tuple[int, ...]
    member_seed: int
    cells: tuple[Cell, ...]
    snapshots: tuple[int, ...] = ()

    def run(self) -> None:
        import pandas as pd

        from tabsym.data.store import load_dataset
        from tabsym.evaluation.cells import Evaluator
        from tabsym.tables import save_table

        backend, dataset = self.backend(), load_dataset(self.table).used_rows()
        details = {
            "settings": self.model_dump(mode="json", include={"task", "model", "split"}),
            "data_checksum": dataset.checksum,
            "device": backend,
        }

        def predict(model: str, weights: Path | None) -> pd.DataFrame:
            label = f"{model} on {self.task}"
            say(f"{label}: {len(self.cells)} cells, on {backend}")
            evaluator = Evaluator(
                model=self.estimator(weights, dataset.feature_names),
                dataset=dataset,
                task_key=self.task_key,
                design=self.split,
                members=self.members,
                member_seed=self.member_seed,
            )
            return evaluator.predict(self.cells, label).assign(model=model)

        try:
            predictions = pd.concat(predict(*variant) for variant in self._variants().items())
        except BeyondLimitsError as error:
            say(f"{self.model} on {self.task} is not_run. {error}")
            predictions, details["not_run"] = pd.DataFrame(), str(error)
        save_table(predictions, self.output, details)

    def _variants(self) -> dict[str, Path | None]:
        """The model and its snapshots, which share a job because they share a process start."""
        if self.weights is None:
            return {self.model: None}
        early = {f"{self.model}@{step}": snapshot_of(self.weights, step) for step in self.snapshots}
        for path in early.values():
            if not path.exists():
                raise TabsymError(
                    f"The snapshot {path} is missing. Delete {self.weights} too, and the next run "
                    "trains both again."
                )
        return {**early, self.model: self.weights}
