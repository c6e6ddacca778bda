"""One run of the workflow, as the Snakefile sees it."""

import os
import shlex
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.files import digest
from tabsym.provenance import code_digest
from tabsym.settings.schema import Settings
from tabsym.studies.jobs import Download, FetchWeights, Job
from tabsym.studies.layout import Layout, merged_scores
from tabsym.studies.ledger import Ledger
from tabsym.studies.plan import StudyPlan
from tabsym.studies.selection import STUDIES, select
from tabsym.studies.summaries import Analyse, Collect, Draw, MergeScores, Tabulate


class Run:
    """A study is planned when a target first asks for it, so it alone needs its files."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.results = settings, settings.results
        self.selections = select(settings)
        self.merged_scores = merged_scores(self.results)
        self.ledger = Ledger(output=self.results)
        self._plans: dict[str, StudyPlan] = {}
        self.scores = cache(self._scores)

    def plan(self, study: str) -> StudyPlan:
        if study not in self.selections:
            raise TabsymError(
                f"`tasks`, `models` and `skip_models` leave the {study} study without a task or a "
                "model. Widen one of them; config.yaml lists what the study has."
            )
        if study not in self._plans:
            self._plans[study] = StudyPlan(self.settings, study, self.selections[study])
        return self._plans[study]

    def layout(self, study: str) -> Layout:
        return Layout(self.results, study)

    def studies_of(self, targets: Iterable[str]) -> list[str]:
        """The studies that the targets name, or all of them if any target is something else."""
        named = set(targets) - {"download"}
        if named and named <= STUDIES.keys():
            return [study for study in STUDIES if study in named]
        return list(self.selections)

    def job(self, output: str) -> Job:
        """The computing job that writes `output`."""
        path = Path(output)
        for study in dict.fromkeys([*self._plans, *self.selections]):
            if job := self.plan(study).jobs.get(path):
                return job
        raise TabsymError(f"With these settings, no job writes {output}.")

    def downloads(self) -> list[Path]:
        jobs = (job for study in self.selections for job in self.plan(study).jobs.values())
        return [job.output for job in jobs if isinstance(job, Download | FetchWeights)]

    def computed(self, study: str) -> list[Path]:
        return list(self.plan(study).jobs)

    def finished(self, study: str) -> list[Path]:
        """Naming the scores makes Snakemake notice when these settings have none yet."""
        layout = self.layout(study)
        tables = [*layout.measured.values(), *layout.derived.values(), self.merged_scores]
        return [self.scores(study), *tables, *layout.drawn, *self.ledger.outputs]

    def collect(self, study: str) -> Collect:
        return Collect(output=self.scores(study), study=study, settings=self.settings)

    def summary_steps(self) -> Iterator[tuple[str, str, list[Path]]]:
        """The study, name and outputs of each step that follows the collection of scores."""
        for study in self.selections:
            layout = self.layout(study)
            yield study, Tabulate.command, list(layout.measured.values())
            yield study, Analyse.command, list(layout.derived.values())
            yield study, Draw.command, layout.drawn

    def summary_job(self, study: str, step: str) -> Job:
        scores = self.scores(study)
        jobs = (
            Tabulate(output=self.results, study=study, scores=scores, settings=self.settings),
            Analyse(output=self.results, study=study, scores=scores),
            Draw(output=self.results, study=study),
        )
        return next(job for job in jobs if job.command == step)

    @cached_property
    def merge_scores(self) -> MergeScores:
        return MergeScores(output=self.merged_scores, results=self.results)

    def opening(self) -> str:
        return (
            f"tabsym: preset {self.settings.preset}, results in {self.results}. "
            "Pick another with --config preset=quick, standard or paper."
        )

    def closing(self, targets: Iterable[str]) -> str:
        if set(targets) == {"download"}:
            return f"Tables: {self.results / 'data'}"
        files = [self.layout(study).findings for study in self.studies_of(targets)]
        files.append(self.ledger.findings)
        findings = [path.read_text(encoding="utf-8") for path in files if path.exists()]
        places = [f"{name.capitalize()}: {self.results / name}" for name in ("tables", "figures")]
        return "\n".join(["", *findings, *places])

    def _scores(self, study: str) -> Path:
        # The code is part of the name: Snakemake would not notice an edit to a metric or a figure.
        made = [str(path.relative_to(self.results)) for path in self.computed(study)]
        name = f"scores-{digest(made, self.settings.preset, code_digest())}.parquet"
        return self.results / "jobs" / study / name


def command(job: Job) -> str:
    """The arguments of `python -m tabsym.studies` that run `job`."""
    return shlex.join([job.command, job.model_dump_json()])


def usable_cpus() -> int:
    """Snakemake takes `--cores 8` at its word, even on a smaller machine."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
