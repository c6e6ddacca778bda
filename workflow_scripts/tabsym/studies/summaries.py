"""The jobs that gather what the computing jobs wrote into the measured tables."""

from pathlib import Path

from tabsym.settings.schema import Settings
from tabsym.studies.jobs import Job
from tabsym.studies.plan import StudyPlan
from tabsym.studies.selection import select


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
