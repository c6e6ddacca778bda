"""The jobs that follow the computing: collect, analyse and draw."""

from importlib import import_module
from pathlib import Path

from tabsym.files import write_text
from tabsym.settings.schema import Settings
from tabsym.studies.jobs import Job
from tabsym.studies.layout import Layout
from tabsym.studies.plan import StudyPlan
from tabsym.studies.selection import STUDIES, select


class StudyJob(Job):
    """Takes the settings and plans again, as a list of its inputs would not fit a command line."""

    study: str
    settings: Settings

    def _plan(self) -> StudyPlan:
        return StudyPlan(self.settings, self.study, select(self.settings)[self.study])


class Collect(StudyJob):
    command = "collect"

    def run(self) -> None:
        from tabsym.studies.collection import collect

        collect(self._plan(), self.output)


class Tabulate(StudyJob):
    """`output` is the results folder."""

    command = "tabulate"
    scores: Path

    @property
    def inputs(self) -> list[Path]:
        return [self.scores]

    def run(self) -> None:
        from tabsym.studies.tabulation import tabulate

        tabulate(self._plan(), self.scores)


class MergeScores(Job):
    command = "merge-scores"
    results: Path

    def run(self) -> None:
        from tabsym.studies.collection import merge_scores

        merge_scores(self.results, self.output)


class Analyse(Job):
    """`output` is the results folder."""

    command = "analyse"
    study: str
    scores: Path

    @property
    def inputs(self) -> list[Path]:
        return [self.scores, *Layout(self.output, self.study).measured.values()]

    def run(self) -> None:
        from tabsym.tables import load_table, save_table

        layout = Layout(self.output, self.study)
        scores, header = load_table(self.scores)
        measured = {name: load_table(path)[0] for name, path in layout.measured.items()}
        analysis = import_module(f"tabsym.analysis.{self.study}")
        derived = analysis.analyse(measured | {"scores": scores})
        details = {"preset": header["preset"], "measured": header}
        for name, path in layout.derived.items():
            save_table(derived[name].assign(preset=header["preset"]), path, details)


class Draw(Job):
    """`output` is the results folder. Reads its tables and nothing else."""

    command = "draw"
    study: str

    @property
    def inputs(self) -> list[Path]:
        return list(self._tables.values())

    @property
    def _tables(self) -> dict[str, Path]:
        layout = Layout(self.output, self.study)
        return layout.measured | layout.derived

    def run(self) -> None:
        from tabsym.reporting.prose import describe_not_run
        from tabsym.reporting.style import paper_style, save_figure
        from tabsym.tables import load_table

        layout, study = Layout(self.output, self.study), STUDIES[self.study]
        tables = {name: load_table(path)[0] for name, path in self._tables.items()}
        preset = tables["datasets"].preset.iloc[0]
        figures, typeset, findings = (
            import_module(f"tabsym.reporting.{self.study}_{part}")
            for part in ("figures", "tables", "findings")
        )
        with paper_style():
            for name in study.figures:
                save_figure(getattr(figures, name)(tables), layout.figure(name), preset)
            for name in study.typeset_tables:
                table = getattr(typeset, name)(tables)
                table.save(layout.typeset(name), layout.figure(name), preset)
        text = findings.findings(tables, preset) + describe_not_run(tables["not_run"])
        write_text(layout.findings, text)
