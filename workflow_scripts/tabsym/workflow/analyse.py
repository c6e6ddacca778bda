"""A study's jobs that read tables and nothing else: its statistics and its figures.

Their `output` is the folder that they write to, which a cached redraw may set apart from `results`.
"""

from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ImportString

from tabsym.files import write_text
from tabsym.settings.figures import Figures
from tabsym.tables import Tables, load_table, save_table
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.store.folder import Folder
from tabsym.workflow.store.layout import findings_of, table_of

if TYPE_CHECKING:
    import pandas as pd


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
        from tabsym.reporting.style import paper_style
        from tabsym.workflow.sheets import Sheets

        folder, measured, derived, has_results = self.read()
        study, analysis, preset = self.study, self.study.analysis(), folder.preset
        tables, sheets = {**measured, **derived}, Sheets(self.output, preset)
        shown, figures = analysis.narrowed(
            measured, derived, self.figures.renamed(folder.renamed())
        )
        sheets.clear(*map(study.file_stem, (*study.figures, *study.typeset)))
        # That no model takes any task must not hold up the other studies or the report.
        findings = Findings(f"The {study.name} study, preset {preset}", _nothing(), [])
        with paper_style(figures):
            if has_results:
                for draw in analysis.figures:
                    sheets.draw(study.file_stem(draw.__name__), draw, shown)
                for typeset in analysis.typeset:
                    sheets.typeset(study.file_stem(typeset.__name__), typeset(shown))
                findings = analysis.findings(tables, preset)
            text = findings.with_origins(tables).text()
        sheets.close(study.name)
        write_text(findings_of(self.output, study.name), text)


def _nothing() -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({"status": "not_run"}, ["every model"])
