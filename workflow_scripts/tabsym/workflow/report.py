"""The job that spans the studies: the effects, the leaderboard, the ledger and report.html."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ImportString

from tabsym.files import write_text
from tabsym.settings.figures import Figures
from tabsym.tables import Tables, save_table
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.store.folder import Folder
from tabsym.workflow.store.layout import findings_of
from tabsym.workflow.store.records import other_data

if TYPE_CHECKING:
    import pandas as pd

    from tabsym.reporting.analysis import Analysis
    from tabsym.reporting.typeset import TypesetTable
    from tabsym.workflow.sheets import Sheets

SUMMARY = "summary"  # the findings that a run ends on


class Report(Job):
    """It takes every study that is drawn in `output`."""

    step = "report"
    studies: list[ImportString[Any]]
    results: Path
    figures: Figures
    tasks: list[str] | None = None

    @property
    def name(self) -> str:
        return self.step

    def run(self) -> None:
        from tabsym.reporting import leaderboard
        from tabsym.reporting.ledger import judging
        from tabsym.reporting.page import report_page
        from tabsym.reporting.prose import Findings
        from tabsym.reporting.style import paper_style
        from tabsym.workflow.sheets import Sheets

        folder = Folder(self.results, tasks=self.tasks)
        analyses = {study.name: study.analysis() for study in self.studies}
        records = {name: folder.studies[name] for name in analyses if name in folder.studies}
        studies, sheets = self._tables(folder), Sheets(self.output, folder.preset)
        evidence = {
            f"{study}_{name}": table
            for study, tables in studies.items()
            for name, table in analyses[study].on_the_papers_tasks(tables).items()
        }
        has_papers_tasks = any(analyses[s].has_papers_tasks(studies[s]) for s in studies)

        claims = judging.judge([a.paper for a in analyses.values() if a.paper], evidence)
        _save_parquet(claims, "claims", sheets)
        _save_csv(claims, "claims", sheets)
        ledger = judging.findings(claims, folder.preset)
        write_text(findings_of(self.output, "ledger"), ledger.text())
        with paper_style(self.figures.renamed(folder.renamed())):
            effects = _effects([analyses[study] for study in studies], evidence, sheets)
            board, boards = _leaderboard(studies, sheets)
            summary = list(leaderboard.own_rows(board))
            if has_papers_tasks and effects and not summary:
                title = f"Headline effects, preset {folder.preset}"
                summary = [Findings(title, effects.shown, [effects.caption]), ledger]
            page = report_page(
                analyses,
                studies,
                self.output / "figures",
                claims,
                effects,
                boards,
                _overviews(analyses.values(), evidence, sheets),
                records,
                other_data(records.values()),
                has_papers_tasks,
            )
        sheets.close(self.step)
        write_text(findings_of(self.output, SUMMARY), "\n".join(part.text() for part in summary))
        write_text(self.output / "report.html", page)

    def _tables(self, folder: Folder) -> dict[str, Tables]:
        """With fresh statistics, since another version may have stored an earlier study's."""
        studies: dict[str, Tables] = {}
        for study in self.studies:
            if study.name in folder.studies and findings_of(self.output, study.name).exists():
                measured = folder.measured(study)
                if study.analysis().has_results(measured):
                    derived = study.analysis().derive(measured)
                    studies[study.name] = {**measured, **derived}
        return studies


def _effects(
    analyses: Iterable["Analysis"], evidence: Tables, sheets: "Sheets"
) -> "TypesetTable | None":
    from tabsym.reporting.effects import effects_figure, effects_table, estimates

    effects = estimates(effect for analysis in analyses for effect in analysis.effects(evidence))
    table = effects_table(effects)
    _save_parquet(effects, "effects", sheets)
    sheets.clear("effects")
    sheets.typeset("effects", table)
    sheets.draw("effects", effects_figure, effects)
    return table


def _leaderboard(
    studies: dict[str, Tables], sheets: "Sheets"
) -> tuple["pd.DataFrame", list["TypesetTable"]]:
    from tabsym.reporting import leaderboard

    keys = (studies[name]["keys"] for name in leaderboard.PARTS.keys() & studies)
    borrowed = {m for table in keys for m in table.query("task != '' and borrowed != ''").model}
    board = leaderboard.leaderboard(studies, borrowed)
    tables = leaderboard.leaderboard_tables(board)
    sheets.clear("leaderboard", "leaderboard_rotation", "leaderboard_table")
    if not tables:  # each of them has the whole board as its values
        _save_csv(board, "leaderboard", sheets)
    for stem, table in tables.items():
        sheets.typeset(stem, table)
    sheets.draw("leaderboard", leaderboard.leaderboard_figure, board)
    return board, list(tables.values())


def _overviews(
    analyses: Iterable["Analysis"], evidence: Tables, sheets: "Sheets"
) -> list["TypesetTable"]:
    tables = []
    for name, make, typeset in (one for analysis in analyses for one in analysis.overviews):
        rows = make(evidence)
        tables.append(typeset(rows))
        _save_parquet(rows, name, sheets)
        sheets.clear(typeset.__name__)
        sheets.typeset(typeset.__name__, tables[-1])
    return list(filter(None, tables))


def _save_parquet(table: "pd.DataFrame", name: str, sheets: "Sheets") -> None:
    save_table(table.assign(preset=sheets.preset), sheets.out / "tables" / f"{name}.parquet", {})


def _save_csv(table: "pd.DataFrame", name: str, sheets: "Sheets") -> None:
    text = table.assign(preset=sheets.preset).to_csv(index=False, lineterminator="\n")
    write_text(sheets.out / "tables" / f"{name}.csv", text)
