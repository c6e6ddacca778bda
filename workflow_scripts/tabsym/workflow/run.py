"""One run of the workflow, as the rules see it.

A study that a target asks for is computed. Any other that the folder has is taken as it is stored,
as every study is with cached=true. The statistics and figures are made in the same way from both.
"""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from tabsym.data.catalogue import find_task
from tabsym.errors import TabsymError, require_known
from tabsym.files import digest
from tabsym.provenance import REFERENCE_OF_THE_PACKAGE, Header, code_digest
from tabsym.results.folder import Folder
from tabsym.results.layout import all_scores, table_of
from tabsym.results.records import differences, meanings
from tabsym.workflow import STATE
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.pretrain import Pretrain
from tabsym.workflow.losses import refuse_to_lose_scores
from tabsym.workflow.plan import StudyPlan
from tabsym.workflow.planning.borrowing import Lookup, open_baselines
from tabsym.workflow.planning.left_out import HasExtra
from tabsym.workflow.planning.selection import select, with_suite
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.study import AnyStudy
from tabsym.workflow.store.sampling import SamplePlan
from tabsym.workflow.store.saving import CopyStudy

REFERENCE = Path("results/reference")
Plan = TypeVar("Plan", StudyPlan, SamplePlan)
Registry = Mapping[str, type[AnyStudy]]


class Run:
    def __init__(
        self,
        settings: Settings,
        registry: Registry,
        has_gpu: Callable[[], bool],
        has_extra: HasExtra,
    ) -> None:
        self.registry, self.has_gpu, self._has_extra = registry, cache(has_gpu), has_extra
        self.results, self.out = settings.results, settings.out or settings.results
        self.folder, self.measured = Folder(self.results), self.results
        self.wanted: set[str] = set()  # the studies that the targets name
        self.needs_cuda = False
        self.say: Callable[[str], object] = cache(lambda note: print(note, file=sys.stderr))
        self._plans: dict[str, StudyPlan] = {}
        self._jobs: dict[str, tuple[Job, StudyPlan | SamplePlan]] = {}
        self.settings = settings
        self.tasks: list[str] | None = None  # those that a redraw is narrowed to
        if settings.cached:
            self.baselines, self.selections = None, {}
            self._open_for_redrawing()
        else:
            if self.results.resolve() in (REFERENCE.resolve(), REFERENCE_OF_THE_PACKAGE.resolve()):
                raise TabsymError(
                    f"A run would overwrite {REFERENCE}. Add cached=true to redraw from it, or "
                    "give `results` another folder and add baselines=reference."
                )
            self.baselines, self.settings = open_baselines(settings), with_suite(settings)
            self.selections = select(self.settings, registry)
        self.studies = [
            s for s in registry if s in (self.stored if settings.cached else self.selections)
        ]

    def _open_for_redrawing(self) -> None:
        """Refuse a bad folder before any job. Its tables are copied, and so never changed."""
        settings, records = self.settings, self.folder.studies.values()
        if not records:
            raise TabsymError(
                f"There is no {all_scores(self.results)}. Set `results` to a folder that a run has "
                "finished in, or leave out cached=true."
            )
        if settings.tasks is not None:
            known = {task for record in records for task in record["data_checksums"]}
            self.tasks = [
                name if name in known else find_task(name).name for name in settings.tasks
            ]
            require_known(f"task of {self.results}", sorted(known), *self.tasks)
        names = {n for record in records for n in (*record["descriptions"], *record["checkpoints"])}
        require_known(f"model of {self.results}", sorted(names), *settings.shown.models or ())
        # Leaving out a model that the folder lacks is harmless. A mistyped name is not.
        names |= {*settings.generated, *settings.recipes}
        require_known("model", sorted(names), *settings.shown.skip_models)
        for study in self.stored:
            self.folder.files(study)
        source = digest(self.folder.studies, self.tasks, code_digest())
        self.measured = STATE / "tabsym" / "opened" / source

    # Which studies take part.

    @cached_property
    def stored(self) -> list[str]:
        """The folder's studies, the most recent first."""
        return [
            study
            for study, record in self.folder.studies.items()
            if self.tasks is None or not record["data_checksums"].keys().isdisjoint(self.tasks)
        ]

    def require(self, study: str) -> None:
        if study in self.studies:
            return
        if self.settings.cached:
            raise TabsymError(
                f"{self.results} has no {study} study, only {', '.join(self.studies)}. Choose one "
                "of those, or leave out cached=true."
            )
        raise TabsymError(
            f"`tasks`, `models` and `skip_models` leave the {study} study without a task or a "
            "model. Widen one of them; config.yaml lists what the study has."
        )

    def asked_for(self) -> list[str]:
        """Without a study among the targets, a file that spans the studies asks for them all."""
        return [study for study in self.studies if study in self.wanted or not self.wanted]

    def is_computed(self, study: str) -> bool:
        if study in self.stored:
            return not self.settings.cached and study in self.asked_for()
        self.require(study)
        return True

    def in_report(self) -> list[str]:
        """Return the studies asked for, and the stored ones whose names mean the same."""
        asked, names, kept = self.asked_for(), dict[str, object](), []
        for study in dict.fromkeys([*asked, *self.stored]):
            is_drawn = (self.out / "findings" / f"{study}.txt").exists()
            if self.settings.cached and not (study in asked or is_drawn):
                continue
            is_computed = self.is_computed(study)
            own = meanings(self.plan(study).record if is_computed else self.folder.studies[study])
            if obstacle := not is_computed and self._obstacle(study, own, names):
                self.say(f"Note: the {study} study is left out of the report. {obstacle}")
            else:
                names |= own
                kept.append(study)
        return [study for study in self.registry if study in kept]

    def _obstacle(self, study: str, own: Header, names: Header) -> str | None:
        for name in filter(names.__contains__, own):
            if any(differences(own[name], names[name])):
                return f"It was run with another {name}. Run it again to bring it back."
        try:
            self.folder.files(study)
            self.folder.keys(study)
        except TabsymError as error:
            return str(error)
        return None

    # The jobs that compute.

    def plan(self, study: str) -> StudyPlan:
        """Plan a study when a target first asks for it, so that it alone needs its files."""
        if self.settings.cached:
            raise TabsymError(
                "A cached redraw downloads and computes nothing. Leave out cached=true."
            )
        if study not in self._plans:
            own, lookup = self.registry[study](self.settings), None
            if self.baselines and study in self.baselines.studies:
                lookup = Lookup(self.baselines, own)
            elif self.baselines:
                self.say(f"Note: {self.settings.baselines} has no {study} study to borrow from.")
            plan = StudyPlan(own, self.selections[study], self.has_gpu, self._has_extra, lookup)
            self._plans[study] = self._indexed(plan)
            self._jobs |= {job.identifier: (job, plan) for job in plan.joined}
        return self._plans[study]

    def plan_again(self, study: str) -> None:
        self._plans.pop(study, None)

    @cached_property
    def sample(self) -> SamplePlan:
        if self.settings.cached:
            raise TabsymError("`verify` computes. Leave out cached=true.")
        folder = self.baselines or Folder(REFERENCE_OF_THE_PACKAGE)
        return self._indexed(SamplePlan(self.settings, self.registry, folder, self._has_extra))

    def _indexed(self, plan: Plan) -> Plan:
        self._jobs |= {job.identifier: (job, plan) for job in plan.jobs.values()}
        return plan

    def find(self, identifier: str, study: str | None) -> tuple[Job, StudyPlan | SamplePlan] | None:
        """Return a computing job and its plan. On a cluster, a job starts from its wildcards."""
        for name in dict.fromkeys([study, *self.studies, "verify"]):
            if identifier not in self._jobs:
                with suppress(TabsymError):  # a study that is not wanted may lack its files
                    if name in self.selections:
                        self.plan(name)
                    elif name == "verify":
                        _ = self.sample
        return self._jobs.get(identifier)

    def check_before_computing(self, study: str) -> None:
        plan = self.plan(study)
        for note in plan.notes:
            self.say(f"Note: in the {study} study, {note}")
        refuse_to_lose_scores(self.folder, plan, self.baselines)
        self.check_pretraining(study)

    def check_pretraining(self, study: str) -> None:
        for job in self.plan(study).jobs.values():
            if isinstance(job, Pretrain) and job.needs_cuda and not job.output.exists():
                self.needs_cuda = True
                if job.require_cuda is None and not self.has_gpu():
                    raise job.too_slow()

    def scores_job(self, study: str) -> Job:
        if self.is_computed(study):
            return self.plan(study).collection()
        output = table_of(self.measured, study, "scores")
        return CopyStudy(output=output, study=study, source=self.results, tasks=self.tasks)

    # What the rest depends on.

    def settings_of(self, part: str) -> object:
        """Return what the statistics, the figures or the report depend on beside their tables."""
        if part == "statistics":
            return {"code": code_digest(), "redrawn": self.settings.cached and self.measured.name}
        if part == "figures":
            return {"figures": self.settings.shown.plain()}
        preset = self.folder.preset if self.settings.cached else self.settings.preset
        return {"preset": preset, "studies": self.in_report()}

    def check_is_reference(self) -> None:
        settings = self.settings
        is_narrowed = settings.cached or settings.tasks or settings.models or settings.suite
        if settings.preset != "standard" or is_narrowed or settings.tables or settings.own_models():
            raise TabsymError(
                "The reference results are a whole standard run. Use --config preset=standard, "
                "without `tasks`, `models` or any of your own."
            )

    def opening(self) -> str:
        if self.settings.cached:
            source = f"{self.results} (preset {self.folder.preset})"
            return f"tabsym: redrawing the tables of {source} in {self.out}."
        return (
            f"tabsym: preset {self.settings.preset}, results in {self.results}. "
            "Pick another with --config preset=quick, standard, gpu or paper."
        )

    def closing(self) -> str:
        studies = self.asked_for()
        # Beside borrowed baselines, the user's own rows are all that is new.
        is_ranked = not {"rotation", "sequence"}.isdisjoint(studies)
        if is_ranked and self.baselines and self.settings.own_models():
            studies = []
        files = (self.out / "findings" / f"{name}.txt" for name in (*studies, "summary"))
        findings = filter(
            None, (path.read_text(encoding="utf-8") for path in files if path.exists())
        )
        places = [f"{name.capitalize()}: {self.out / name}" for name in ("tables", "figures")]
        return "\n".join(["", *findings, *places, f"Report: {self.out / 'report.html'}"])
