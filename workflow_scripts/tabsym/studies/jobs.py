"""The jobs that compute. Each is described in full by its JSON, and imports what it uses."""

import os
from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

from tabsym.data.catalogue import BundledTask, find_task
from tabsym.errors import TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.models.registry import KINDS, build_model
from tabsym.progress import say
from tabsym.settings.models import ModelDefinition
from tabsym.settings.recipes import Recipe, RowNetwork
from tabsym.settings.schema import OpenML, SplitDesign, Timing, Validation
from tabsym.settings.section import Section


class Job(Section):
    command: ClassVar[str]
    output: Path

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

    def run(self) -> None:
        from tabsym.data import bundled, openml_source
        from tabsym.data.store import store_dataset

        task = find_task(self.task)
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

    def run(self) -> None:
        from tabsym.models.tabpfn_v2 import fetch_weights

        fetch_weights(self.output)


class Pretrain(Job):
    command = "pretrain"
    name: str
    recipe: Recipe
    require_cuda: bool
    validation: Validation | None
    validation_tables: dict[str, Path]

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
        pretrain(
            self.recipe,
            self.output,
            device=device,
            label=f"pretrain {self.name}",
            validate=tables.score if tables else None,
            details={"validation_checksums": tables.checksums} if tables else None,
        )


class Evaluate(Job):
    command = "evaluate"
    task: str
    table: Path
    model: str
    definition: ModelDefinition
    weights: Path | None
    weights_are_made: bool
    gpu: bool
    split: SplitDesign
    members: tuple[int, ...]
    member_seed: int
    cells: tuple[Cell, ...]

    @property
    def inputs(self) -> list[Path]:
        return [self.table, *([self.weights] if self.weights and self.weights_are_made else [])]

    def run(self) -> None:
        if not self.gpu:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""  # the scheduler gave this job no GPU
        from tabsym.data.store import load_dataset
        from tabsym.evaluation.cells import Evaluator
        from tabsym.tables import save_table

        label, backend = f"{self.model} on {self.task}", self._backend()
        say(f"{label}: {len(self.cells)} cells, on {backend}")
        dataset = load_dataset(self.table).complete_rows()
        evaluator = Evaluator(
            model=build_model(self.definition, self.weights),
            dataset=dataset,
            task_key=find_task(self.task).key,
            design=self.split,
            members=self.members,
            member_seed=self.member_seed,
        )
        details = {
            "settings": self.model_dump(mode="json", include={"task", "model", "split"}),
            "data_checksum": dataset.checksum,
            "device": backend,
        }
        save_table(evaluator.predict(self.cells, label), self.output, details)

    def _backend(self) -> str:
        if not KINDS[self.definition.kind].uses_torch:
            return "cpu"
        from tabsym.networks.checkpoints import load_header
        from tabsym.networks.loading import best_device, describe_backend

        network = None
        if self.weights and self.definition.kind == "row_pfn":
            network = Recipe.model_validate(load_header(self.weights)["recipe"]).network
        return describe_backend(network, best_device())


class Time(Job):
    command = "time"
    model: str
    network: RowNetwork
    full_attention: bool
    timing: Timing

    def run(self) -> None:
        from tabsym.evaluation.timing import time_network
        from tabsym.tables import save_table

        timings = time_network(
            self.model, self.network, self.timing, full_attention=self.full_attention
        )
        save_table(
            timings, self.output, {"settings": self.model_dump(mode="json", exclude={"output"})}
        )
