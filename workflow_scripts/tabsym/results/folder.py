"""Reading a results folder's measured tables, without its jobs, data or checkpoints."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tabsym.errors import TabsymError
from tabsym.provenance import Header
from tabsym.results import migrations
from tabsym.results.keys import Key, keys_table, read_keys
from tabsym.results.layout import all_scores, table_of
from tabsym.results.records import tables_of
from tabsym.tables import load_table, table_header

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Folder:
    """A study's own scores file is the truth. scores.parquet stands in where that is missing, as
    in the reference and in earlier formats."""

    results: Path

    @cached_property
    def studies(self) -> dict[str, Header]:
        """The record of each study, the most recent first."""
        return {
            study: migrations.study_record(study, header)
            for study, (_, header) in self._sources.items()
        }

    @cached_property
    def _sources(self) -> dict[str, tuple[Path, Header]]:
        own = (self.results / "tables").glob("*_scores.parquet")
        paths = sorted(own, key=lambda path: -path.stat().st_mtime_ns)
        sources: dict[str, tuple[Path, Header]] = {}
        for path in filter(Path.exists, [*paths, all_scores(self.results)]):
            header = table_header(path)
            for study in header.get("studies", ()):
                sources.setdefault(study, (path, header))
        return sources

    @property
    def preset(self) -> str:
        return str(next(iter(self.studies.values()))["preset"])

    def measured(self, study: str) -> dict[str, "pd.DataFrame"]:
        """Return the study's scores and its other measured tables."""
        tables = {"scores": self.scores(study), "keys": keys_table(self.keys(study))}
        tables |= tables_of(self.studies[study], set(tables["scores"].model.unique()))
        for name, path in self.files(study).items():
            rows = migrations.load_migrated(path, self._sources[study][1])
            tables[name] = rows.drop(columns="preset")
        return tables

    def scores(self, study: str) -> "pd.DataFrame":
        path, header = self._sources[study]
        if path not in self._read:
            self._read[path] = migrations.migrated(load_table(path)[0], path, header, header)
        rows = self._read[path]
        return rows[rows.study == study].drop(columns="preset").reset_index(drop=True)

    def all_scores(self) -> "pd.DataFrame":
        import pandas as pd

        parts = [
            self.scores(s).assign(preset=self.studies[s]["preset"]) for s in sorted(self.studies)
        ]
        scores = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
        return scores.assign(borrowed=scores.borrowed.eq(True)) if "borrowed" in scores else scores

    def keys(self, study: str) -> list[Key]:
        header, path = self._sources[study][1], table_of(self.results, study, "keys")
        if header["format_version"] == 1:
            return migrations.keys_of(study, header)
        return migrations.renamed_keys(read_keys(self._checked(study, path)), path, header)

    def files(self, study: str) -> dict[str, Path]:
        """Return the measured tables that do not follow from the record. Each must be there."""
        names = ["datasets", "curves", *self.studies[study]["measured"]]
        return {name: self._checked(study, table_of(self.results, study, name)) for name in names}

    def _checked(self, study: str, path: Path) -> Path:
        if not path.exists():
            raise TabsymError(
                f"{path} is missing, and the {study} study needs it. Copy the whole `tables` "
                "folder, or run the study again."
            )
        if table_header(path).get("plan") != self.studies[study]["plan"]:
            raise TabsymError(
                f"{path} comes from another run than the scores. Run the {study} study again."
            )
        return path

    @cached_property
    def _read(self) -> dict[Path, "pd.DataFrame"]:
        return {}
