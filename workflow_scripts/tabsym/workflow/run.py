"""One run of the workflow, as the rules see it."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.provenance import REFERENCE_OF_THE_PACKAGE
from tabsym.settings.figures import Figures
from tabsym.tables import table_header
from tabsym.workflow.analyse import Draw, Statistics
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.machine.execution import save_jobs
from tabsym.workflow.plan import StudyPlan
from tabsym.workflow.planning.left_out import HasExtra
from tabsym.workflow.planning.selection import select, with_suite
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.study import AnyStudy
from tabsym.workflow.report import SUMMARY, Report
from tabsym.workflow.store.folder import Folder
from tabsym.workflow.store.layout import collected_scores, findings_of, merged_scores
from tabsym.workflow.store.reuse import Comparison, open_baselines
from tabsym.workflow.store.sampling import SamplePlan
from tabsym.workflow.store.upsert import MergeScores, refuse_to_lose_scores

REFERENCE = Path("results/reference")
Registry = Mapping[str, type[AnyStudy]]


class BaseRun(ABC):
    """What a computing run and a cached redraw have in common."""

    def __init__(
        self, settings: Settings, registry: Registry, studies: Iterable[str], figures: Figures
    ) -> None:
        self.settings, self.registry, self.figures = settings, registry, figures
        self.studies = [name for name in registry if name in studies]
        self.results, self.out = settings.results, settings.out or settings.results
        self.tasks: list[str] | None = None  # those that a redraw is narrowed to
        self._plans: dict[str, StudyPlan] = {}
        self._plan_of = cache(self._find_plan)
        self._job_file = cache(lambda plan: save_jobs(plan.jobs.values()))

    @abstractmethod
    def require(self, study: str) -> None:
        """Refuse a study that this run does not have."""

    @abstractmethod
    def plan(self, study: str) -> StudyPlan: ...

    @abstractmethod
    def opening(self) -> str: ...

    @cached_property
    def sample(self) -> SamplePlan:
        raise TabsymError("`verify` computes. Leave out cached=true.")

    def studies_of(self, targets: Iterable[str]) -> list[str]:
        """The studies that the targets name, or all of them if any target is something else."""
        named = set(targets) - {"download", "pretrain"}
        if named and named <= self.registry.keys():
            return [study for study in self.registry if study in named]
        return self.studies

    def files(self, study: str, *steps: str) -> list[Path]:
        """What the study's jobs of these steps write."""
        return [job.output for job in self.plan(study).jobs.values() if job.step in steps]

    def job(self, output: str) -> Job:
        """The computing job that writes `output`. On a cluster, a job starts from this alone."""
        return self._plan_of(output).jobs[Path(output)]

    def arguments_for(self, output: str) -> str:
        return arguments(self.job(output), self._job_file(self._plan_of(output)))

    def collection(self, study: str) -> Job:
        return self.plan(study).collection()

    def statistics(self, study: str, step: str) -> Job:
        return Statistics.model_validate(self._step_fields(study) | {"function": step})

    def drawing(self, study: str) -> Job:
        return Draw.model_validate(self._step_fields(study) | {"figures": self.figures})

    def report(self) -> Job:
        studies = list(self.registry.values())
        return Report(
            output=self.out,
            results=self.results,
            figures=self.figures,
            studies=studies,
            tasks=self.tasks,
        )

    def check_is_reference(self) -> None:
        settings = self.settings
        has_own = settings.tables or self._has_own_models()
        is_narrowed = settings.cached or settings.tasks or settings.models or settings.suite
        if settings.preset != "standard" or is_narrowed or has_own:
            raise TabsymError(
                "The reference results are a whole standard run. Use --config preset=standard, "
                "without `tasks`, `models` or any of your own."
            )

    def closing(self, targets: Iterable[str]) -> str:
        if set(targets) == {"verify"}:
            return f"This comparison: {self.out / 'logs/verify.log'}"
        if set(targets) == {"download"}:
            return f"Tables: {self.results / 'data'}"
        if set(targets) and set(targets) <= {"download", "pretrain"}:
            return f"Checkpoints: {self.results / 'checkpoints'}"
        # Beside borrowed baselines, the user's own rows are all that is new.
        is_ranked = not {"rotation", "sequence"}.isdisjoint(self.studies_of(targets))
        is_comparing = is_ranked and self.settings.baselines and self._has_own_models()
        names = [SUMMARY] if is_comparing else [*self.studies_of(targets), SUMMARY]
        files = [path for name in names if (path := findings_of(self.out, name)).exists()]
        findings = filter(None, (path.read_text(encoding="utf-8") for path in files))
        places = [f"{name.capitalize()}: {self.out / name}" for name in ("tables", "figures")]
        return "\n".join(["", *findings, *places, f"Report: {self.out / 'report.html'}"])

    def _has_own_models(self) -> bool:
        return any(map(self.settings.is_own, self.settings.definitions))

    def _find_plan(self, output: str) -> StudyPlan | SamplePlan:
        path, obstacle = Path(output), TabsymError(f"With these settings, no job writes {output}.")
        is_sampled = path.parent.parent.parent.name == "verify" or "sample" in vars(self)
        if is_sampled and path in self.sample.jobs:
            return self.sample
        likely = [study for study in self.studies if study == path.parent.parent.parent.name]
        for study in dict.fromkeys([*self._plans, *likely, *self.studies]):
            try:
                if path in self.plan(study).jobs:
                    return self.plan(study)
            except TabsymError as error:  # a study that is not wanted may lack its files
                obstacle = error
        with suppress(TabsymError):  # a table that only `verify` wants
            if path in self.sample.jobs:
                return self.sample
        raise obstacle

    def _step_fields(self, study: str) -> dict[str, object]:
        return {
            "output": self.out,
            "study": self.registry[study],
            "results": self.results,
            "scores": None if self.settings.cached else collected_scores(self.results, study),
            "tasks": self.tasks,
        }


class Run(BaseRun):
    """A study is planned when a target first asks for it, so it alone needs its files."""

    def __init__(
        self,
        settings: Settings,
        registry: Registry,
        has_gpu: Callable[[], bool],
        has_extra: HasExtra,
    ) -> None:
        if settings.results.resolve() in (REFERENCE.resolve(), REFERENCE_OF_THE_PACKAGE.resolve()):
            raise TabsymError(
                f"A run would overwrite {REFERENCE}. Add cached=true to redraw from it, or give "
                "`results` another folder and add baselines=reference."
            )
        self.baselines = open_baselines(settings)
        settings = with_suite(settings)
        self.selections = select(settings, registry)
        super().__init__(settings, registry, self.selections, settings.figures)
        self._has_gpu, self._has_extra = cache(has_gpu), has_extra
        self._notices: dict[str, list[str]] = {}

    @cached_property
    def sample(self) -> SamplePlan:
        folder = self.baselines or Folder(REFERENCE_OF_THE_PACKAGE)
        return SamplePlan(self.settings, self.registry, folder, self._has_extra)

    def require(self, study: str) -> None:
        if study not in self.selections:
            raise TabsymError(
                f"`tasks`, `models` and `skip_models` leave the {study} study without a task or a "
                "model. Widen one of them; config.yaml lists what the study has."
            )

    def plan(self, study: str) -> StudyPlan:
        self.require(study)
        if study not in self._plans:
            own, selection = self.registry[study](self.settings), self.selections[study]
            reuse, notices = None, list[str]()
            if self.baselines and study in self.baselines.studies:
                reuse, notices = Comparison(self.baselines, own).reuse(selection.tasks)
            elif self.baselines:
                notices = [f"nothing is borrowed: {self.settings.baselines} has no such study."]
            self._plans[study] = StudyPlan(own, selection, self._has_gpu, self._has_extra, reuse)
            self._notices[study] = notices + self._plans[study].notices
        return self._plans[study]

    def borrowed_files(self, study: str) -> list[Path]:
        reuse = self.plan(study).reuse
        return reuse.baselines.files(reuse.study) if reuse else []

    def new_notices(self, study: str) -> list[str]:
        """What the user should know before the study's jobs start. Each is given once."""
        self.plan(study)
        return [f"Note: in the {study} study, {text}" for text in self._notices.pop(study, ())]

    def check_nothing_is_lost(self, studies: Iterable[str]) -> None:
        if merged_scores(self.results).exists():
            every = {name: study(self.settings) for name, study in self.registry.items()}
            planned = {name: (self.plan(name).record, self.plan(name).pairs) for name in studies}
            refuse_to_lose_scores(every, planned, self.baselines)

    def is_current(self, study: str, table: Path) -> bool:
        """Whether `table` was made from this run's plan of the study. File times cannot say."""
        try:
            header = table_header(table)
        except TabsymError:
            return False
        return bool(
            header.get("studies", {}).get(study, header).get("plan") == self.plan(study).digest
        )

    def merging(self, wanted: list[str]) -> Job:
        every, merged = list(self.registry.values()), merged_scores(self.results)
        return MergeScores(output=merged, results=self.results, studies=every, wanted=wanted)

    def opening(self) -> str:
        return (
            f"tabsym: preset {self.settings.preset}, results in {self.results}. "
            "Pick another with --config preset=quick, standard, gpu or paper."
        )


def arguments(job: Job, job_file: Path | None = None) -> str:
    """Those of `python -m tabsym.workflow` that run `job`."""
    return shlex.join([*job.name.split(), "--plan", str(job_file or save_jobs([job]))])
