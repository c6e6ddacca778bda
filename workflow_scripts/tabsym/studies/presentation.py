"""The jobs that read measured tables and nothing else: statistics, figures, ledger and report.

Their `output` is the folder that they write to, which a cached redraw may set apart from `results`.
"""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabsym.files import write_text
from tabsym.settings.schema import Figures
from tabsym.studies.jobs import Job
from tabsym.studies.layout import LEDGER, Layout, merged_scores
from tabsym.studies.selection import STUDIES

if TYPE_CHECKING:
    import pandas as pd

    from tabsym.studies.archive import Archive

Tables = Mapping[str, "pd.DataFrame"]


class Presentation(Job):
    results: Path
    figures: Figures
    scores: Path | None = None  # one study's, instead of the merged table

    def archive(self) -> "Archive":
        from tabsym.studies.archive import Archive

        return Archive(self.results, self.output, self.scores)


class Analyse(Presentation):
    """A study's statistics, and then its figures, typeset tables and findings."""

    command = "analyse"
    study: str

    @property
    def inputs(self) -> list[Path]:
        return [
            self.scores or merged_scores(self.results),
            *Layout(self.results, self.study).measured.values(),
        ]

    @property
    def outputs(self) -> list[Path]:
        layout = Layout(self.output, self.study)
        return [*layout.derived.values(), *layout.drawn]

    def run(self) -> None:
        from tabsym.reporting.style import paper_style, save_figure
        from tabsym.tables import save_table

        archive, layout = self.archive(), Layout(self.output, self.study)
        measured, preset = archive.measured(self.study), archive.preset
        details = {"preset": preset, "measured": archive.studies[self.study]}
        if not _has_results(measured):
            self._mark_not_run(measured["not_run"], details)
            return
        tables = measured | _analysed(self.study, measured)
        for name, path in layout.derived.items():
            save_table(tables[name].assign(preset=preset), path, details)

        study, (shown, figures) = STUDIES[self.study], narrowed(self.study, tables, self.figures)
        with paper_style(figures):
            for name in study.figures:
                figure = reporter(self.study, "figures", name)(shown)
                save_figure(figure, layout.figure(name), preset)
            for name in study.typeset_tables:
                table = reporter(self.study, "tables", name)(shown)
                table.save(layout.typeset(name), layout.figure(name), preset)
            write_text(layout.findings, findings_of(self.study, tables, preset).text())

    def _mark_not_run(self, reasons: "pd.DataFrame", details: dict[str, Any]) -> None:
        """No model takes any task. That must not hold up the other studies or the report."""
        import pandas as pd

        from tabsym.reporting.prose import Findings
        from tabsym.reporting.style import not_run, paper_style, save_figure
        from tabsym.reporting.typeset import TypesetTable
        from tabsym.tables import save_table

        layout, study, preset = (
            Layout(self.output, self.study),
            STUDIES[self.study],
            details["preset"],
        )
        nothing = pd.DataFrame({"status": "not_run"}, ["every model"])
        for path in layout.derived.values():
            save_table(nothing, path, details)
        with paper_style(self.figures):
            for name in study.figures:
                save_figure(not_run("a model that takes a task"), layout.figure(name), preset)
            for name in study.typeset_tables:
                table = TypesetTable("No model takes any of the tasks.", nothing, nothing)
                table.save(layout.typeset(name), layout.figure(name), preset)
            findings = Findings(f"The {self.study} study, preset {preset}", nothing, [])
            write_text(layout.findings, findings.with_not_run(reasons).text())


class Report(Presentation):
    """The ledger of claims and report.html, from every study that the folder has."""

    command = "report"

    @property
    def outputs(self) -> list[Path]:
        layout = Layout(self.output, LEDGER)
        return [
            *map(layout.table, ("claims", "taxonomy")),
            layout.typeset("claims")[0],
            *layout.typeset("taxonomy_table"),
            *layout.figure("taxonomy_table"),
            layout.findings,
            self.page,
        ]

    @property
    def page(self) -> Path:
        return self.output / "report.html"

    def run(self) -> None:
        from tabsym.analysis import ledger
        from tabsym.reporting.ledger import findings, taxonomy_table
        from tabsym.reporting.page import report_page
        from tabsym.reporting.style import paper_style
        from tabsym.tables import save_table

        archive, layout = self.archive(), Layout(self.output, LEDGER)
        found = {name: archive.analysed(name) for name in archive.studies}
        studies = {
            name: tables for name, tables in found.items() if tables and _has_results(tables)
        }
        judged = ledger.analyse(
            {
                f"{study}_{name}": tables[name]
                for study, tables in studies.items()
                for name in tables
            }
        )
        preset, headers = archive.preset, archive.studies
        for name, table in judged.items():
            save_table(table.assign(preset=preset), layout.table(name), {"studies": headers})
        claims_csv = judged["claims"].assign(preset=preset).to_csv(index=False)
        write_text(layout.typeset("claims")[0], claims_csv)
        with paper_style(self.figures):
            name, taxonomy = "taxonomy_table", taxonomy_table(judged["taxonomy"])
            taxonomy.save(layout.typeset(name), layout.figure(name), preset)
            write_text(layout.findings, findings(judged["claims"], preset).text())
            chapters = [self._chapter(study, tables, preset) for study, tables in studies.items()]
            page = report_page(studies, chapters, judged["claims"], taxonomy, headers)
        write_text(self.page, page)

    def _chapter(self, name: str, tables: Tables, preset: str) -> Any:
        from tabsym.reporting.page import Chapter, Picture

        study, layout = STUDIES[name], Layout(self.output, name)
        pictures = [
            Picture(layout.figure(figure)[-1], reporter(name, "figures", figure).__doc__)
            for figure in study.figures
        ]
        typeset = [reporter(name, "tables", table)(tables) for table in study.typeset_tables]
        return Chapter(name, findings_of(name, tables, preset), pictures, typeset)


def reporter(study: str, part: str, name: str) -> Any:
    return getattr(import_module(f"tabsym.reporting.{study}_{part}"), name)


def findings_of(study: str, tables: Tables, preset: str) -> Any:
    return reporter(study, "findings", "findings")(tables, preset).with_not_run(tables["not_run"])


def narrowed(study: str, tables: Tables, figures: Figures) -> tuple[Tables, Figures]:
    """The tables of the models that are shown. A study with none of them is drawn whole.

    The statistics are worked out again for the figures, so that ranks are among those models. The
    stored statistics, the findings and the ledger always cover every model.
    """

    def of_shown(table: "pd.DataFrame") -> "pd.DataFrame":
        return table[table.model.map(figures.shows).astype(bool)] if "model" in table else table

    names = {"scores", *STUDIES[study].measured_tables}
    measured = {name: of_shown(tables[name]) for name in names}
    sizes = [
        (len(measured[name]), len(tables[name]))
        for name in names & {"scores", "verdicts", "passes"}
    ]
    if not STUDIES[study].compares_models or sum(kept for kept, _ in sizes) == 0:
        return tables, figures.model_copy(update={"models": None, "skip_models": ()})
    if any(kept < whole for kept, whole in sizes):
        tables = measured | _analysed(study, measured)
    return {name: of_shown(table) for name, table in tables.items()}, figures


def _has_results(measured: Tables) -> bool:
    if "passes" in measured:
        return bool((measured["passes"].status == "ok").any())
    return "verdicts" in measured or not measured["scores"].empty


def _analysed(study: str, measured: Tables) -> dict[str, "pd.DataFrame"]:
    return dict(import_module(f"tabsym.analysis.{study}").analyse(measured))
