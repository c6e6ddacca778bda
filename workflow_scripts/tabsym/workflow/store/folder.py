"""Reading a results folder's measured tables, without its jobs, data or checkpoints.

The header of the scores has a record of each study: its settings, tables, checkpoints and models.
Every other table names the plan that made it, and no more.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tabsym.errors import TabsymError
from tabsym.models.catalogue import Catalogue
from tabsym.provenance import Header
from tabsym.settings.loading import validated
from tabsym.tables import Tables, table_header
from tabsym.workflow.planning.study import AnyStudy
from tabsym.workflow.store import migrations
from tabsym.workflow.store.keys import Key, keys_table, read_keys
from tabsym.workflow.store.layout import merged_scores, table_of
from tabsym.workflow.store.records import FROM_RECORD, namesakes

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Folder:
    results: Path
    collected: Path | None = None  # one study's scores, to read instead of the merged ones
    tasks: Collection[str] | None = None  # to read only these, of the studies that have any

    @cached_property
    def studies(self) -> dict[str, Header]:
        """The record of each study."""
        if (tasks := self.tasks) is None:
            return self._records
        return {
            # Without its plan, a later run does not take the narrowed statistics for its own.
            name: record | {"data_checksums": checksums, "plan": None}
            for name, record in self._records.items()
            if (checksums := {t: c for t, c in record["data_checksums"].items() if t in tasks})
        }

    @cached_property
    def _records(self) -> dict[str, Header]:
        if not (path := self.collected or merged_scores(self.results)).exists():
            raise TabsymError(
                f"There is no {path}. Set `results` to a folder that a run has finished in, or "
                "leave out cached=true."
            )
        header = table_header(path)
        stored = header.get("studies", {path.parent.name: header})
        return {name: migrations.study_record(name, record) for name, record in stored.items()}

    @property
    def preset(self) -> str:
        return str(next(iter(self.studies.values()))["preset"])

    def keys(self, study: type[AnyStudy]) -> list[Key]:
        header = table_header(self._checked_path(study, "datasets"))
        if migrations.is_old(header):
            return migrations.keys_of(header)
        return read_keys(self._checked_path(study, "keys"))

    def measured(self, study: type[AnyStudy]) -> Tables:
        """The study's scores and other measured tables, as its statistics want them."""
        tables, names = {}, namesakes(self.studies[study.name])
        for name in ("scores", *study.measured_tables()):
            rows = self.stored(study, name)
            if self.tasks is not None and "task" in rows:
                rows = rows[rows.task.isin(self.tasks)].reset_index(drop=True)
            if "model" in rows and names:
                rows = rows.assign(model=rows.model.replace(names))
            origins = [] if name == "keys" else ["key", "borrowed"]
            tables[name] = rows.drop(columns=origins, errors="ignore")
        return tables

    def stored(self, study: type[AnyStudy], name: str) -> "pd.DataFrame":
        if name == "scores":
            return self._scores[self._scores.study == study.name].reset_index(drop=True)
        if name == "keys":
            return keys_table(self.keys(study))
        if name in FROM_RECORD:
            return FROM_RECORD[name](self.studies[study.name])
        return migrations.load_migrated(self._checked_path(study, name))[0]

    def files(self, study: type[AnyStudy]) -> list[Path]:
        """Those that hold the study's rows. A folder that lacks one is refused."""
        names: Iterable[str] = sorted(set(study.measured_tables()) - {"keys", *FROM_RECORD})
        return [merged_scores(self.results), *(self._checked_path(study, name) for name in names)]

    def models(self, study: type[AnyStudy]) -> set[str]:
        """Every name in a `model` column. Only those columns are read."""
        tables = (migrations.load_migrated(path, ["model"])[0] for path in self.files(study))
        columns = (table.get("model", ()) for table in tables)
        return set(self.studies[study.name]["descriptions"]).union(*columns)

    def renamed(self) -> dict[str, str]:
        return {k: v for record in self.studies.values() for k, v in namesakes(record).items()}

    def as_stored(self, study: AnyStudy) -> AnyStudy:
        """With the folder's models, recipes and protocol. What belongs to this machine stays."""
        self.files(type(study))
        stored = self.studies[study.name]["settings"]
        catalogue = validated(Catalogue, {key: stored[key] for key in Catalogue.model_fields})
        sections = {
            part.name: validated(part.settings_class, stored[part.name])
            for part in (study.protocol_source, study)
        }
        return type(study)(study.settings.model_copy(update=dict(catalogue) | sections))

    def _checked_path(self, study: type[AnyStudy], name: str) -> Path:
        if not (path := table_of(self.results, study, name)).exists():
            raise TabsymError(
                f"{path} is missing, and the {study.name} study needs it. Copy the whole `tables` "
                "folder, or run the study again."
            )
        if table_header(path).get("plan") != self._records[study.name]["plan"]:
            raise TabsymError(
                f"{path} comes from another run than scores.parquet. Run the {study.name} study "
                "again."
            )
        return path

    @cached_property
    def _scores(self) -> "pd.DataFrame":
        return migrations.load_migrated(self.collected or merged_scores(self.results))[0]
