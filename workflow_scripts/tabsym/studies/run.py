"""One run of the workflow, as the Snakefile sees it."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.files import digest
from tabsym.provenance import code_digest
from tabsym.settings.schema import Figures, Settings
from tabsym.studies.jobs import Download, FetchWeights, Job, Pretrain
from tabsym.studies.layout import LEDGER, Layout, merged_scores
from tabsym.studies.plan import StudyPlan
from tabsym.studies.presentation import Analyse, Report
from tabsym.studies.reference import CopyReference
from tabsym.studies.selection import STUDIES, select
from tabsym.studies.summaries import Collect, MergeScores, Tabulate

REFERENCE = Path("results/reference")


class BaseRun(ABC):
    """What a computing run and a cached redraw have in common."""

    def __init__(self, settings: Settings, studies: Iterable[str], figures: Figures) -> None:
        self.settings, self.studies, self.figures = settings, list(studies), figures
        self.results, self.out = settings.results, settings.out or settings.results
        self.report = Report(output=self.out, results=self.results, figures=figures)

    @abstractmethod
    def finished(self, study: str) -> list[Path]:
        """The files that the study's target asks for."""

    @abstractmethod
    def downloads(self) -> list[Path]: ...

    @abstractmethod
    def checkpoints(self) -> list[Path]: ...

    @abstractmethod
    def opening(self) -> str: ...

    def analyse(self, study: str) -> Analyse:
        return Analyse(output=self.out, results=self.results, figures=self.figures, study=study)

    def studies_of(self, targets: Iterable[str]) -> list[str]:
        """The studies that the targets name, or all of them if any target is something else."""
        named = set(targets) - {"download", "pretrain"}
        if named and named <= STUDIES.keys():
            return [study for study in STUDIES if study in named]
        return self.studies

    def closing(self, targets: Iterable[str]) -> str:
        if set(targets) == {"download"}:
            return f"Tables: {self.results / 'data'}"
        if set(targets) and set(targets) <= {"download", "pretrain"}:
            return f"Checkpoints: {self.results / 'checkpoints'}"
        files = [Layout(self.out, study).findings for study in [*self.studies_of(targets), LEDGER]]
        findings = [path.read_text(encoding="utf-8") for path in files if path.exists()]
        places = [f"{name.capitalize()}: {self.out / name}" for name in ("tables", "figures")]
        return "\n".join(["", *findings, *places, f"Report: {self.report.page}"])


class Run(BaseRun):
    """A study is planned when a target first asks for it, so it alone needs its files."""

    def __init__(self, settings: Settings) -> None:
        if settings.results.resolve() == REFERENCE.resolve():
            raise TabsymError(
                f"A run would overwrite {REFERENCE}. Add cached=true to redraw from it."
            )
        self.selections = select(settings)
        super().__init__(settings, self.selections, settings.figures)
        self.merged_scores = merged_scores(self.results)
        self._plans: dict[str, StudyPlan] = {}
        self.scores, self.job = cache(self._scores), cache(self._job)

    def plan(self, study: str) -> StudyPlan:
        if study not in self.selections:
            raise TabsymError(
                f"`tasks`, `models` and `skip_models` leave the {study} study without a task or a "
                "model. Widen one of them; config.yaml lists what the study has."
            )
        if study not in self._plans:
            self._plans[study] = StudyPlan(self.settings, study, self.selections[study])
        return self._plans[study]

    def _job(self, output: str) -> Job:
        """The computing job that writes `output`. On a cluster, a job starts from this alone."""
        path, obstacle = Path(output), TabsymError(f"With these settings, no job writes {output}.")
        likely = [study for study in self.studies if study == path.parent.parent.parent.name]
        for study in dict.fromkeys([*self._plans, *likely, *self.studies]):
            try:
                if job := self.plan(study).jobs.get(path):
                    return job
            except TabsymError as error:  # a study that is not wanted may lack its files
                obstacle = error
        raise obstacle

    def downloads(self) -> list[Path]:
        jobs = (job for study in self.studies for job in self.plan(study).jobs.values())
        return [job.output for job in jobs if isinstance(job, Download | FetchWeights)]

    def checkpoints(self) -> list[Path]:
        jobs = (job for study in self.studies for job in self.plan(study).jobs.values())
        return [job.output for job in jobs if isinstance(job, Pretrain)]

    def computed(self, study: str) -> list[Path]:
        return list(self.plan(study).jobs)

    def finished(self, study: str) -> list[Path]:
        """Naming the scores makes Snakemake notice when these settings have none yet."""
        tables = [*self.analyse(study).inputs, self.merged_scores]
        return [*tables, *self.analysed(study), *self.report.outputs]

    def analyse(self, study: str) -> Analyse:
        """From the study's own scores, so that a failure in another study does not hold it up."""
        return super().analyse(study).model_copy(update={"scores": self.scores(study)})

    def analysed(self, study: str) -> list[Path]:
        return super().analyse(study).outputs

    def collect(self, study: str) -> Collect:
        return Collect(output=self.scores(study), study=study, settings=self.settings)

    def tabulate(self, study: str) -> Tabulate:
        scores = self.scores(study)
        return Tabulate(output=self.results, study=study, scores=scores, settings=self.settings)

    def measured(self, study: str) -> list[Path]:
        return list(Layout(self.results, study).measured.values())

    @cached_property
    def merge_scores(self) -> MergeScores:
        return MergeScores(output=self.merged_scores, results=self.results)

    def for_reference(self) -> list[Path]:
        settings = self.settings
        has_own = settings.tables or any(map(settings.is_own, settings.definitions))
        if settings.preset != "standard" or settings.tasks or settings.models or has_own:
            raise TabsymError(
                "The reference results are a whole standard run. Use --config preset=standard, "
                "without `tasks`, `models` or any of your own."
            )
        return [path for study in self.studies for path in self.finished(study)]

    @cached_property
    def copy_reference(self) -> CopyReference:
        return CopyReference(output=REFERENCE / "provenance.json", results=self.results)

    def opening(self) -> str:
        return (
            f"tabsym: preset {self.settings.preset}, results in {self.results}. "
            "Pick another with --config preset=quick, standard or paper."
        )

    def _scores(self, study: str) -> Path:
        # The code and the figures' settings are part of the name, or Snakemake would miss an edit.
        made = [str(path.relative_to(self.results)) for path in self.computed(study)]
        described = [
            self.settings.preset,
            self.figures.plain(),
            getattr(self.settings, study).plain(),
        ]
        return (
            self.results
            / "jobs"
            / study
            / f"scores-{digest(made, described, code_digest())}.parquet"
        )


def command(job: Job) -> str:
    """The arguments of `python -m tabsym.studies` that run `job`."""
    return shlex.join([job.command, job.model_dump_json()])


def usable_cpus() -> int:
    """Snakemake takes `--cores 8` at its word, even on a smaller machine."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
