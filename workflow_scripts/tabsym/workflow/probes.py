"""Jobs that measure something other than cells. Each writes rows of one measured table."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from tabsym.provenance import Header, cpu_time
from tabsym.tables import save_table
from tabsym.workflow.jobs import Job
from tabsym.workflow.model_jobs import ModelJob

if TYPE_CHECKING:
    import pandas as pd


class Probe(Job):
    table_name: ClassVar[str]
    # Raise this when only this probe's rows come out differently.
    revision: ClassVar[int] = 1

    @abstractmethod
    def measure(self) -> "pd.DataFrame": ...

    def details(self) -> Header:
        return {"settings": self.model_dump(mode="json", exclude={"output"})}

    def run(self) -> None:
        save_table(self.measure(), self.output, self.details() | cpu_time())


class ModelProbe(ModelJob, Probe):
    def details(self) -> Header:
        return super().details() | {"device": self.backend()}

    def named(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        return rows.assign(task=self.task, model=self.model)[["task", "model", *rows]]
