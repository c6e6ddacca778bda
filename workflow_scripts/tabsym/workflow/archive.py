"""Reading a results folder's measured tables, without its jobs, data or checkpoints."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tabsym.errors import TabsymError
from tabsym.provenance import Header
from tabsym.tables import Tables, load_table, table_header
from tabsym.workflow.header_tables import FROM_HEADER
from tabsym.workflow.layout import merged_scores, table_of
from tabsym.workflow.namesakes import namesakes
from tabsym.workflow.study import AnyStudy

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Archive:
    results: Path
    collected: Path | None = None  # one study's scores, to read instead of the merged ones
    tasks: Collection[str] | None = None  # to read only these, of the studies that have any

    @cached_property
    def studies(self) -> dict[str, Header]:
        """The header of each study's scores."""
        if (tasks := self.tasks) is None:
            return self._headers
        return {
            # Without its plan, a later run does not take the narrowed statistics for its own.
            name: header | {"data_checksums": checksums, "plan": None}
            for name, header in self._headers.items()
            if (checksums := {t: c for t, c in header["data_checksums"].items() if t in tasks})
        }

    @cached_property
    def _headers(self) -> dict[str, Header]:
        if self.collected:
            return {self.collected.parent.name: table_header(self.collected)}
        if not (path := merged_scores(self.results)).exists():
            raise TabsymError(
                f"There is no {path}. Set `results` to a folder that a run has finished in, or "
                "leave out cached=true."
            )
        return dict(table_header(path)["studies"])

    @property
    def preset(self) -> str:
        return str(next(iter(self.studies.values()))["preset"])

    def measured(self, study: type[AnyStudy], names: Iterable[str] | None = None) -> Tables:
        """The study's scores and other measured tables, or those of them in `names`."""
        names = ("scores", *study.measured_tables) if names is None else names
        return {name: self._for_analysis(self.stored(study, name), study) for name in names}

    def seconds(self, study: type[AnyStudy]) -> "pd.DataFrame":
        """The CPU time of a fit, by task and model. Folders of version 1 have none."""
        import pandas as pd

        rows = self.studies[study.name].get("seconds", [])
        return self._for_analysis(pd.DataFrame(rows, columns=["task", "model", "seconds"]), study)

    def renamed(self) -> dict[str, str]:
        return {k: v for header in self.studies.values() for k, v in namesakes(header).items()}

    def check(self, study: type[AnyStudy]) -> None:
        """Refuse a folder that lacks a table of the study, without reading any."""
        for name in set(study.measured_tables) - FROM_HEADER.keys():
            self._checked_path(study, name)

    def models(self, study: type[AnyStudy]) -> set[str]:
        """Every name in a `model` column. Only those columns are read."""
        names = set(study.measured_tables) - FROM_HEADER.keys()
        paths = [merged_scores(self.results), *(table_of(self.results, study, n) for n in names)]
        columns = (load_table(path, ["model"])[0].get("model", ()) for path in paths)
        return set(self.studies[study.name].get("models", ())).union(*columns)

    def stored(self, study: type[AnyStudy], name: str) -> "pd.DataFrame":
        if name == "scores":
            return self._scores[self._scores.study == study.name].reset_index(drop=True)
        if name in FROM_HEADER:
            return FROM_HEADER[name](self.studies[study.name])
        return load_table(self._checked_path(study, name))[0]

    def _for_analysis(self, rows: "pd.DataFrame", study: type[AnyStudy]) -> "pd.DataFrame":
        if self.tasks is not None and "task" in rows:
            rows = rows[rows.task.isin(self.tasks)].reset_index(drop=True)
        if "model" in rows and (names := namesakes(self.studies[study.name])):
            rows = rows.assign(model=rows.model.replace(names))
        return rows.drop(columns="borrowed", errors="ignore")

    def _checked_path(self, study: type[AnyStudy], name: str) -> Path:
        if not (path := table_of(self.results, study, name)).exists():
            raise TabsymError(
                f"{path} is missing, and the {study.name} study needs it. Copy the whole `tables` "
                "folder, or run the study again."
            )
        if table_header(path) != self._headers[study.name]:
            raise TabsymError(
                f"{path} comes from another run than scores.parquet. Run the {study.name} study "
                "again."
            )
        return path

    @cached_property
    def _scores(self) -> "pd.DataFrame":
        return load_table(self.collected or merged_scores(self.results))[0]
