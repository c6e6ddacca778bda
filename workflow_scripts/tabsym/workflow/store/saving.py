"""Writing a study's measured tables: from its jobs, from a stored run, and all scores in one."""

from pathlib import Path

from tabsym.provenance import Header
from tabsym.results.folder import Folder
from tabsym.results.layout import table_of
from tabsym.tables import Tables, save_table
from tabsym.workflow.jobs.base import Job


def save_study(results: Path, study: str, tables: Tables, record: Header) -> None:
    """The scores come last, so that a study whose scores are current is whole."""
    has_results = any(
        (rows.status == "ok").any() if "status" in rows else len(rows)
        for name, rows in tables.items()
        if name in ("scores", *record["measured"]) and "task" in rows
    )
    header = {key: record[key] for key in ("plan", "preset")}
    header |= {"study": study, "has_results": has_results}
    for name in sorted(tables, key="scores".__eq__):
        details = header | {"studies": {study: record}} if name == "scores" else header
        rows = tables[name].assign(preset=record["preset"])
        save_table(rows, table_of(results, study, name), details)


class CopyStudy(Job):
    """Take a study as a folder has it, in this release's format."""

    step = "copy"
    study: str
    source: Path
    tasks: list[str] | None = None

    def run(self) -> None:
        folder = Folder(self.source)
        record, tables = folder.studies[self.study], folder.measured(self.study)
        if self.tasks is not None:
            checksums = {t: c for t, c in record["data_checksums"].items() if t in self.tasks}
            record = record | {"data_checksums": checksums}
            tables = {
                n: t[t.task.isin(self.tasks)] if "task" in t else t for n, t in tables.items()
            }
        save_study(self.output.parents[1], self.study, tables, record)


class MergeScores(Job):
    step = "merge"

    def run(self) -> None:
        folder = Folder(self.output.parents[1])
        save_table(
            folder.all_scores(), self.output, {"studies": dict(sorted(folder.studies.items()))}
        )
