"""The job that times a sequence network."""

from typing import TYPE_CHECKING

from tabsym.settings.recipes import RowNetwork
from tabsym.studies.sequence.settings import Timing
from tabsym.workflow.needs import TORCH_PROCESS, Needs
from tabsym.workflow.probes import Probe

if TYPE_CHECKING:
    import pandas as pd


class Time(Probe):
    step = "time"
    table_name = "timings"
    model: str
    network: RowNetwork
    full_attention: bool
    timing: Timing

    @property
    def wants_gpu(self) -> bool:
        return True

    @property
    def needs_own_process(self) -> bool:
        return True

    @property
    def needs(self) -> Needs:
        return Needs(self.timing.max_memory_mb + TORCH_PROCESS, 60)

    def measure(self) -> "pd.DataFrame":
        from tabsym.studies.sequence.timing import time_network

        return time_network(
            self.model, self.network, self.timing, full_attention=self.full_attention
        )
