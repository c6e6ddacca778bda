"""Jobs that measure something other than cells. Each writes rows of one measured table."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from tabsym.settings.models import ModelDefinition
from tabsym.settings.recipes import MixturePrior, RowNetwork
from tabsym.settings.schema import Floors, OrbitCheck, StumpRisk, Timing
from tabsym.studies.jobs import Job, Weights

if TYPE_CHECKING:
    import pandas as pd


class Probe(Job):
    table_name: ClassVar[str]

    @abstractmethod
    def measure(self) -> "pd.DataFrame": ...

    def run(self) -> None:
        from tabsym.tables import save_table

        settings = self.model_dump(mode="json", exclude={"output"})
        save_table(self.measure(), self.output, {"settings": settings})


class Time(Probe):
    command = "time"
    table_name = "timings"
    model: str
    network: RowNetwork
    full_attention: bool
    timing: Timing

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
