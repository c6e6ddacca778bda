"""The jobs that fetch tables and weights."""

from pathlib import Path

from tabsym.data.catalogue import BundledTask, OwnTask, find_task
from tabsym.models.hub import HUB_FILES
from tabsym.settings.sources import OpenML, OwnTable
from tabsym.workflow.jobs.base import Job


class Download(Job):
    step = "download"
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
        codes = {} if isinstance(task, BundledTask) else task.level_codes
        store_dataset(task.name, *table, self.output, source=source, level_codes=codes)


class FetchWeights(Job):
    step = "fetch_weights"
    kind: str

    @property
    def identifier(self) -> str:
        return self.output.name

    def run(self) -> None:
        HUB_FILES[self.kind].copy_to(self.output)
