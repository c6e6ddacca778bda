"""Jobs that measure something other than cells. Each writes rows of one measured table."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.progress import say
from tabsym.settings.models import ModelDefinition
from tabsym.settings.recipes import MixturePrior, RowNetwork
from tabsym.settings.schema import OwnTable
from tabsym.settings.studies import (
    AuditOptions,
    Floors,
    LengthOptions,
    OrbitCheck,
    StumpRisk,
    Timing,
)
from tabsym.studies.jobs import Job, ModelJob, Weights

if TYPE_CHECKING:
    import pandas as pd


class Probe(Job):
    table_name: ClassVar[str]

    @abstractmethod
    def measure(self) -> "pd.DataFrame": ...

    def run(self) -> None:
        from tabsym.tables import save_table

        settings = self.model_dump(mode="json", exclude={"output"})
        device = {"device": self.backend()} if isinstance(self, ModelJob) else {}
        save_table(self.measure(), self.output, {"settings": settings} | device)


class Time(Probe):
    command = "time"
    table_name = "timings"
    model: str
    network: RowNetwork
    full_attention: bool
    timing: Timing

    @property
    def wants_gpu(self) -> bool:
        return True

    def measure(self) -> "pd.DataFrame":
        from tabsym.evaluation.timing import time_network

        return time_network(
            self.model, self.network, self.timing, full_attention=self.full_attention
        )


class MeasureFloors(Probe):
    command = "floors"
    table_name = "entropies"
    priors: dict[str, MixturePrior]
    floors: Floors

    def measure(self) -> "pd.DataFrame":
        import pandas as pd

        from tabsym.evaluation.floors import oracle_floors

        return pd.concat(
            oracle_floors(prior, self.floors).assign(geometry=geometry)
            for geometry, prior in self.priors.items()
        )


class NetworkProbe(Probe):
    """Looks at trained column networks, by the name of their model."""

    trained: dict[str, Weights]

    @property
    def inputs(self) -> list[Path]:
        return [weights.path for weights in self.trained.values() if weights.is_made]


class MeasureStumpRisk(NetworkProbe):
    command = "stump-risk"
    table_name = "stump_losses"
    stump_risk: StumpRisk

    def measure(self) -> "pd.DataFrame":
        import torch

        from tabsym.evaluation.floors import stump_losses
        from tabsym.networks.loading import load_network

        cpu = torch.device("cpu")
        networks = {name: load_network(weights.path, cpu) for name, weights in self.trained.items()}
        return stump_losses(networks, self.stump_risk)


class RunTheory(NetworkProbe):
    command = "theory"
    table_name = "theory"
    per_task: dict[str, ModelDefinition]
    transformer: RowNetwork
    orbit: OrbitCheck

    def measure(self) -> "pd.DataFrame":
        import pandas as pd

        from tabsym.evaluation.theory.table import theory_checks

        checkpoints = {name: weights.path for name, weights in self.trained.items()}
        return pd.DataFrame(theory_checks(self.per_task, self.transformer, checkpoints, self.orbit))


class ModelProbe(ModelJob, Probe):
    def named(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        return rows.assign(task=self.task, model=self.model)[["task", "model", *rows]]


class MeasureLengths(ModelProbe):
    command = "lengths"
    table_name = "passes"
    options: LengthOptions

    def measure(self) -> "pd.DataFrame":
        import pandas as pd

        from tabsym.data.store import load_dataset
        from tabsym.evaluation.lengths import LENGTH_COLUMNS, measure_lengths

        dataset, label = load_dataset(self.table).used_rows(), f"{self.model} on {self.task}"
        model = self.estimator(self.weights, dataset.feature_names)
        on_gpu = self.backend().startswith("cuda")
        try:
            passes = measure_lengths(
                model, dataset, self.task_key, self.options, label=label, on_gpu=on_gpu
            )
        except BeyondLimitsError as error:
            say(f"{label} is not_run. {error}")
            passes = pd.DataFrame([{"rows": 0, "status": "not_run"}], columns=LENGTH_COLUMNS)
        return self.named(passes)


class RunAudit(ModelProbe):
    command = "audit"
    table_name = "verdicts"
    options: AuditOptions
    own_table: OwnTable | None

    def measure(self) -> "pd.DataFrame":
        from tabsym.evaluation.auditing import audit
        from tabsym.evaluation.auditing.verdicts import summarise
        from tabsym.symmetries import SYMMETRIES

        name, model = f"{self.model} on {self.task}", self.estimator(self.weights)
        say(f"{name}: audit, on {self.backend()}")
        try:
            result = audit(model, *self._table(), name=name, **self.options.model_dump())
        except TabsymError as error:
            # The audit wraps the model's own error twice.
            cause = error.__cause__ and error.__cause__.__cause__
            if not isinstance(cause, BeyondLimitsError):
                raise
            rows = ({"symmetry": s, "verdict": "not_run", "note": str(cause)} for s in SYMMETRIES)
            summary = summarise(rows)
        else:
            say(str(result))
            summary = result.summary
        return self.named(summary)

    def _table(self) -> tuple["pd.DataFrame", "pd.Series"]:
        """A user's file as it came, and any other table as it is stored."""
        from tabsym.data.own_tables import as_frame
        from tabsym.data.reading import read_table
        from tabsym.data.store import load_dataset

        if self.own_table and self.own_table.path and self.own_table.target:
            return read_table(self.own_table.path, self.own_table.target)
        return as_frame(load_dataset(self.table))
