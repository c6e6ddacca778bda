"""The jobs that run one model on one task, and the probes, which measure anything but cells."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.files import checksum
from tabsym.memory import MEGABYTE
from tabsym.models.kinds import FoundationModel, Imported, ModelDefinition
from tabsym.models.names import at_step
from tabsym.models.registry import build_model
from tabsym.networks.checkpoints import snapshot_of
from tabsym.progress import say
from tabsym.provenance import Header, cpu_time
from tabsym.settings.recipes import AnyNetwork, ImportedNetwork
from tabsym.settings.splits import SplitDesign
from tabsym.tables import save_table
from tabsym.workflow.jobs.base import (
    BYTES_PER_ACTIVATION,
    CUDA_CONTEXT,
    PLAIN_PROCESS,
    TORCH_PROCESS,
    UNKNOWN_PROCESS,
    Job,
    Needs,
)

if TYPE_CHECKING:
    import pandas as pd

    from tabsym.data.store import Dataset

START_MINUTES = 10
# A fit to 10,000 rows takes a few seconds, or minutes if we know nothing of the model.
OUR_SECONDS, OTHERS_SECONDS = 15, 120
# TabPFN v2 takes about an hour of one core for 8 members, 10 features, 10,000 context rows and
# 5,000 queries. That is extrapolated from smaller tables.
WORK_PER_HOUR = 8 * 10 * 10_000 * 15_000
LEAST_GPU_SPEED_UP = 20  # assumed
MEGABYTES_PER_CELL = 0.008  # of the table that one member of TabICL sees
BYTES_PER_VALUE = 100  # of a table: its copies, rotated and standardised
# Loading holds the file, its arrays, their tensors and the module.
BYTES_PER_LOADED_PARAMETER = 16


class Size(NamedTuple):
    rows: int
    features: int


class ModelJob(Job):
    task: str
    task_key: int
    table: Path
    size: Size  # roughly, for the scheduler
    model: str
    definition: ModelDefinition
    network: AnyNetwork | None
    weights: Path | None
    gpu: bool

    @property
    def identifier(self) -> str:
        return self.output.stem.rpartition("-")[2]

    @property
    def subject(self) -> tuple[str, str]:
        return self.task, self.model

    @property
    @abstractmethod
    def fits(self) -> int:
        """About how often the model is fitted."""

    @property
    @abstractmethod
    def rows_used(self) -> tuple[int, int]:
        """About how many context rows and queries its largest fit has."""

    @property
    def released_model_hours(self) -> float:
        """The core-hours of the released TabPFN v2 or TabICL, and 0 for any other model."""
        if not isinstance(self.definition, FoundationModel):
            return 0
        context, queries = self.rows_used
        work = self.definition.estimators * self.size.features * context * (context + queries)
        return self.fits * work / WORK_PER_HOUR

    @property
    def needs(self) -> Needs:
        process = TORCH_PROCESS if self.definition.uses_torch else PLAIN_PROCESS
        seconds = OUR_SECONDS
        if isinstance(self.definition, FoundationModel | Imported):
            process, seconds = UNKNOWN_PROCESS, OTHERS_SECONDS
        if self.gpu:
            process += CUDA_CONTEXT
        size = self.size.rows * self.size.features * BYTES_PER_VALUE
        if self.network:
            tokens = self.network.tokens(sum(self.rows_used), self.size.features)
            size += self.network.parameter_count() * BYTES_PER_LOADED_PARAMETER
            size += tokens * self.network.width * BYTES_PER_ACTIVATION
        memory = process + size / MEGABYTE
        if hours := self.released_model_hours:
            memory += sum(self.rows_used) * self.size.features * MEGABYTES_PER_CELL
            on_gpu = START_MINUTES + 60 * hours / LEAST_GPU_SPEED_UP
            return Needs(memory, START_MINUTES + 60 * hours, on_gpu)
        # 10,000 rows of 20 features count as one; wider tables take longer, smaller ones less.
        scale = min(max(self.size.rows * self.size.features / 200_000, 0.1), 5)
        return Needs(memory, START_MINUTES + self.fits * scale * seconds / 60)

    @property
    def wants_gpu(self) -> bool:
        return self.gpu

    @property
    def tables(self) -> list[Path]:
        return [self.table]

    @property
    def checkpoints(self) -> list[Path]:
        return [self.weights] if self.weights else []

    def estimator(
        self, weights: Path | None, columns: list[str] | None = None, *, encode: bool = False
    ) -> Any:
        source = self.network and self.network.own_code
        own = (
            {"network" if isinstance(source, ImportedNetwork) else "backbone": source.path}
            if source
            else {}
        )
        return build_model(self.definition, weights, encode=encode, columns=columns, **own)

    def check_limits(self, dataset: "Dataset", split: SplitDesign) -> None:
        from tabsym.data.splits import make_split

        if self.definition.limits:
            rows, features = make_split(dataset, split, self.task_key, 0).context.shape
            self.definition.check_limits(rows, features, dataset.classes)

    def origin(self) -> Header:
        """A hub may replace a file under its name, so a job records the one that it read."""
        origin = {"device": self.backend()}
        if isinstance(self.definition, FoundationModel) and self.weights:
            origin["weights"] = checksum(self.weights)
        return origin

    def backend(self) -> str:
        if not self.definition.uses_torch:
            return "the model's own device" if self.gpu else "cpu"
        from tabsym.networks.loading import best_device, describe_backend

        return describe_backend(self.network, best_device())


class Evaluate(ModelJob):
    step = "evaluate"
    split: SplitDesign
    members: tuple[int, ...]
    member_seed: int
    cells: tuple[Cell, ...]
    snapshots: tuple[int, ...] = ()
    retrained_start: Path | None = None  # the checkpoint that has them, if `weights` is shipped

    @property
    def checkpoints(self) -> list[Path]:
        return [*super().checkpoints, *([self.retrained_start] if self.retrained_start else [])]

    @property
    def fits(self) -> int:
        return len(self.cells) * (1 + len(self.snapshots))

    @property
    def rows_used(self) -> tuple[int, int]:
        return self.split.sizes(self.size.rows)

    def run(self) -> None:
        from tabsym.data.store import content_checksum, load_dataset

        whole = load_dataset(self.table)
        details: dict[str, Any] = {
            "settings": self.model_dump(mode="json", include={"task", "model", "split"}),
            "data_checksum": whole.checksum,
            "data_content": content_checksum(whole.features, whole.labels),
            "checkpoints": [checksum(path) for path in self.checkpoints],
            **self.origin(),
        }
        say(f"{self.model} on {self.task}: {len(self.cells)} cells, on {details['device']}")
        try:
            predictions, details["seconds"] = self.predict(whole.used_rows())
        except BeyondLimitsError as error:
            import pandas as pd

            say(f"{self.model} on {self.task} is not_run. {error}")
            predictions, details["not_run"] = pd.DataFrame(), str(error)
        save_table(predictions, self.output, details | cpu_time())

    def predict(self, dataset: "Dataset") -> tuple["pd.DataFrame", list[float]]:
        """The predictions, and the time of each fit of the model itself."""
        import pandas as pd

        from tabsym.evaluation.cells import Evaluator

        self.check_limits(dataset, self.split)
        parts = []
        for model, weights in self._variants().items():
            estimator = self.estimator(weights, dataset.feature_names)
            evaluator = Evaluator(
                estimator, dataset, self.task_key, self.split, self.members, self.member_seed
            )
            parts.append(
                evaluator.predict(self.cells, f"{model} on {self.task}").assign(model=model)
            )
        return pd.concat(parts), evaluator.seconds

    def _variants(self) -> dict[str, Path | None]:
        """The model and its snapshots, which share a job because they share a process start."""
        if self.weights is None:
            return {self.model: None}
        trained = self.retrained_start or self.weights
        early = {at_step(self.model, step): snapshot_of(trained, step) for step in self.snapshots}
        for path in early.values():
            if not path.exists():
                raise TabsymError(
                    f"The snapshot {path} is missing. Delete {trained} too, and the next run "
                    "trains both again."
                )
        return {**early, self.model: self.weights}


class Probe(Job):
    # Raise this when only this probe's rows come out differently.
    revision: ClassVar[int] = 1

    @property
    def subject(self) -> tuple[str, str]:
        return "", getattr(self, "model", self.table_name)

    @abstractmethod
    def measure(self) -> "pd.DataFrame": ...

    def details(self) -> Header:
        return {
            "settings": self.model_dump(mode="json", exclude={"output", "own_code", "own_files"})
        }

    def run(self) -> None:
        save_table(self.measure(), self.output, self.details() | cpu_time())


class ModelProbe(ModelJob, Probe):
    def details(self) -> Header:
        return super().details() | self.origin()

    def named(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        return rows.assign(task=self.task, model=self.model)[["task", "model", *rows]]
