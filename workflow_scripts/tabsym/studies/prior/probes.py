"""The jobs that measure the floors and the stump's Bayes risk, and check the theory."""

from pathlib import Path
from typing import TYPE_CHECKING

from tabsym.models.kinds import ModelDefinition
from tabsym.settings.recipes import MixturePrior, RowNetwork
from tabsym.studies.prior.settings import Floors, OrbitCheck, StumpRisk
from tabsym.workflow.materials import Weights
from tabsym.workflow.probes import Probe

if TYPE_CHECKING:
    import pandas as pd


class MeasureFloors(Probe):
    step = "floors"
    table_name = "entropies"
    priors: dict[str, MixturePrior]
    floors: Floors

    def measure(self) -> "pd.DataFrame":
        import pandas as pd

        from tabsym.studies.prior.floors import oracle_floors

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
    step = "stump-risk"
    table_name = "stump_losses"
    stump_risk: StumpRisk

    def measure(self) -> "pd.DataFrame":
        import torch

        from tabsym.networks.column_pfn import ColumnPFN
        from tabsym.networks.loading import load_network
        from tabsym.studies.prior.floors import stump_losses

        cpu = torch.device("cpu")
        networks = {
            name: load_network(weights.path, ColumnPFN, cpu)
            for name, weights in self.trained.items()
        }
        return stump_losses(networks, self.stump_risk)


class RunTheory(NetworkProbe):
    step = "theory"
    table_name = "theory"
    per_task: dict[str, ModelDefinition]
    transformer: RowNetwork
    orbit: OrbitCheck

    def measure(self) -> "pd.DataFrame":
        import pandas as pd

        from tabsym.studies.prior.theory.table import theory_checks

        checkpoints = {name: weights.path for name, weights in self.trained.items()}
        return pd.DataFrame(theory_checks(self.per_task, self.transformer, checkpoints, self.orbit))
