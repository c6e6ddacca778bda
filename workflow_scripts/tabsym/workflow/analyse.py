"""The jobs that read tables and nothing else: a study's statistics and figures, and the report.

Their `output` is the folder that they write to, which a cached redraw may set apart from `results`.
"""

from collections.abc import Callable
from inspect import getdoc
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ImportString

from tabsym.files import write_text
from tabsym.settings.figures import Figures
from tabsym.tables import Tables, load_table, save_table
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.planning.study import AnyStudy
from tabsym.workflow.store.folder import Folder
from tabsym.workflow.store.layout import (
    caption_file,
    figure_files,
    findings_of,
    table_of,
    typeset_files,
)
from tabsym.workflow.store.records import other_data

if TYPE_CHECKING:
    import pandas as pd

    from tabsym.reporting.typeset import TypesetTable

LEDGER, LEADERBOARD = "ledger", "leaderboard"


class StudyStep(Job):
    study: ImportString[Any]
    results: Path
    scores: Path | None  # the study's own, so that another study's failure does not hold it up
    tasks: list[str] | None = None

    def read(self, before: str | None = None) -> tuple[Folder, Tables, Tables, bool]:
        """The folder, the measured tables, those of the steps `before` one or of all, and whether
        any model took any task."""
        folder = Folder(self.results, self.scores, self.tasks)
        measured, derived = folder.measured(self.study), {}
        for step in takewhile(lambda step: step.name != before, self.study.steps):
            for name in step.writes:
                table = load_table(table_of(self.output, self.study, name))[0]
                derived[name] = table.drop(columns="preset")
        return folder, measured, derived, self.study.analysis().has_results(measured)


class Statistics(StudyStep):
    step = "statistics"
    function: str

    @property
    def name(self) -> str:
        return f"{self.step} {self.study.name} {self.function}"

    def run(self) -> None:
        folder, measured, derived, has_results = self.read(before=self.function)
        at = [step.name for step in self.study.steps].index(self.function)
        compute, writes = self.study.analysis().statistics[at], self.study.steps[at].writes
        tables = (
            compute({**measured, **derived}) if has_results else dict.fromkeys(writes, _nothing())
        )
        for name in writes:
            table, path = (
                tables[name].assign(preset=folder.preset),
                table_of(self.output, self.study, name),
            )
            save_table(table, path, {"plan": folder.studies[self.study.name]["plan"]})


class Draw(StudyStep):
    """A study's figures, typeset tables and findings."""

    step = "figures"
    figures: Figures

    @property
    def name(self) -> str:
        return f"{self.step} {self.study.name}"

    def run(self) -> None:
        from tabsym.reporting.prose import Findings
        from tabsym.reporting.saving import save_figure
        from tabsym.reporting.style import not_run, paper_style
        from tabsym.reporting.typeset import TypesetTable

        folder, measured, derived, has_results = self.read()
        analysis, preset = self.study.analysis(), folder.preset
        # That no model takes any task must not hold up the other studies or the report.
        no_table = TypesetTable("No model takes any of the tasks.", _nothing(), _nothing())
        no_findings = Findings(f"The {self.study.name} study, preset {preset}", _nothing(), [])
        chosen = self.figures.renamed(folder.renamed())
        shown, figures = analysis.narrowed(measured, derived, chosen)
        with paper_style(figures):
            for draw in analysis.figures:
                figure = draw(shown) if has_results else not_run("a model that takes a task")
                stem = self.study.file_stem(draw.__name__)
                save_figure(figure, figure_files(self.output, stem), preset)
                _save_caption(draw, self.output, stem)
            for typeset in analysis.typeset:
                table = typeset(shown) if has_results else no_table
                _save_typeset(
                    table, typeset, self.output, self.study.file_stem(typeset.__name__), preset
                )
            tables = {**measured, **derived}
            findings = analysis.findings(tables, preset) if has_results else no_findings
            text = findings.with_origins(tables).text()
        write_text(findings_of(self.output, self.study.name), text)


class Report(Job):
    """The ledger, the leaderboard and report.html, from every study drawn in `output`."""

    step = "report"
    studies: list[ImportString[Any]]
    results: Path
    figures: Figures
    tasks: list[str] | None = None

    @property
    def name(self) -> str:
        return self.step

    def run(self) -> None:
        from tabsym.reporting.ledger import judging
        from tabsym.reporting.page import report_page
        from tabsym.reporting.style import paper_style

        folder = Folder(self.results, tasks=self.tasks)
        analyses = {study.name: study.analysis() for study in self.studies}
        records = {name: folder.studies[name] for name in analyses if name in folder.studies}
        studies, preset = self._tables(folder), folder.preset
        evidence = {
            f"{study}_{name}": table
            for study, tables in studies.items()
            for name, table in analyses[study].on_the_papers_tasks(tables).items()
        }

        def saved(table: "pd.DataFrame", name: str) -> "pd.DataFrame":
            path = self.output / "tables" / f"{name}.parquet"
            save_table(table.assign(preset=preset), path, {})
            return table

        claims = saved(
            judging.judge([a.paper for a in analyses.values() if a.paper], evidence), "claims"
        )
        claims_csv = claims.assign(preset=preset).to_csv(index=False)
        write_text(self.output / "tables" / "claims.csv", claims_csv)
        with paper_style(self.figures.renamed(folder.renamed())):
            write_text(findings_of(self.output, LEDGER), judging.findings(claims, preset).text())
            overviews = []
            for name, make, typeset in (o for one in analyses.values() for o in one.overviews):
                overviews.append(typeset(saved(make(evidence), name)))
                _save_typeset(overviews[-1], typeset, self.output, typeset.__name__, preset)
            board = self._leaderboard(folder, studies)
            page = report_page(
                analyses,
                studies,
                self.output / "figures",
                claims,
                board,
                overviews,
                records,
                other_data(records.values()),
            )
        write_text(self.output / "report.html", page)

    def _leaderboard(self, folder: Folder, studies: dict[str, Tables]) -> "TypesetTable":
        from tabsym.reporting import leaderboard
        from tabsym.reporting.saving import save_figure

        keys = (studies[name]["keys"] for name in leaderboard.PARTS.keys() & studies)
        borrowed = {
            model for table in keys for model in table.query("task != '' and borrowed != ''").model
        }
        board, preset = leaderboard.leaderboard(studies, borrowed), folder.preset
        table = leaderboard.leaderboard_table(board)
        table.save(
            typeset_files(self.output, LEADERBOARD),
            figure_files(self.output, f"{LEADERBOARD}_table"),
            preset,
        )
        _save_caption(leaderboard.leaderboard_table, self.output, f"{LEADERBOARD}_table")
        figure = leaderboard.leaderboard_figure(board)
        save_figure(figure, figure_files(self.output, LEADERBOARD), preset)
        _save_caption(leaderboard.leaderboard_figure, self.output, LEADERBOARD)
        return table

    def _tables(self, folder: Folder) -> dict[str, Tables]:
        """With fresh statistics, since another version may have stored an earlier study's."""
        studies: dict[str, Tables] = {}
        study: type[AnyStudy]
        for study in self.studies:
            if study.name in folder.studies and findings_of(self.output, study.name).exists():
                measured = folder.measured(study)
                if study.analysis().has_results(measured):
                    derived = study.analysis().derive(measured)
                    studies[study.name] = {**measured, **derived}
        return studies


def _nothing() -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({"status": "not_run"}, ["every model"])


def _save_typeset(
    table: "TypesetTable", function: Callable[..., object], out: Path, stem: str, preset: str
) -> None:
    table.save(typeset_files(out, stem), figure_files(out, stem), preset)
    _save_caption(function, out, stem)


def _save_caption(function: Callable[..., object], out: Path, stem: str) -> None:
    """For Snakemake's own report."""
    write_text(caption_file(out, stem), f"{getdoc(function)}\n")
