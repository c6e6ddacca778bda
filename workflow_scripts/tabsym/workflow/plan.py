"""From settings to the jobs of one study."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import product

from tabsym.evaluation.protocols import Cell
from tabsym.files import digest
from tabsym.provenance import Header, code_digest
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.download import FetchWeights
from tabsym.workflow.jobs.evaluate import Evaluate, ModelJob, Predictions
from tabsym.workflow.planning.descriptions import describe
from tabsym.workflow.planning.left_out import HasExtra, slow_jobs, without_extras
from tabsym.workflow.planning.materials import EVALUATOR_REVISION, Materials
from tabsym.workflow.planning.selection import Selection
from tabsym.workflow.planning.study import AnyStudy
from tabsym.workflow.store.collect import CollectScores, Computed, ProbeFile
from tabsym.workflow.store.layout import collected_scores, table_of
from tabsym.workflow.store.migrations import adopt_old_file
from tabsym.workflow.store.reuse import Reuse


class StudyPlan(Materials):
    """With `reuse`, only what the baselines lack has jobs. `models` has the borrowed ones too."""

    def __init__(
        self,
        study: AnyStudy,
        selection: Selection,
        has_gpu: Callable[[], bool],
        has_extra: HasExtra,
        reuse: Reuse | None = None,
    ) -> None:
        self.study, self.reuse = study, reuse
        self.borrowed = reuse.covered if reuse else frozenset()
        tasks, self.models = [task.name for task in selection.tasks], selection.models
        models = [m for m in self.models if not self.borrowed >= {(task, m) for task in tasks}]
        recipes = [recipe for recipe in study.recipes() if not (reuse and recipe in reuse.recipes)]
        if reuse:
            every = dict.fromkeys([*reuse.models, *selection.models])
            in_order = (model for model in study.section.models if model in every)
            self.models = list(dict.fromkeys([*in_order, *every]))
        lacking = without_extras(study, models, has_extra)
        models = [model for model in models if model not in lacking]
        super().__init__(study.settings, selection.tasks, models, recipes)
        evaluations = [j for m in models for j in self._evaluations(m) if not self._is_borrowed(j)]
        probes = [job for job in study.probes(self) if not self._is_borrowed(job)]
        of_models = [job for job in (*evaluations, *probes) if isinstance(job, ModelJob)]
        for job in of_models if (self.settings.results / "jobs").exists() else ():
            adopt_old_file(job)
        self.left_out, self.notices = slow_jobs(of_models, self.settings, has_gpu)
        for model, reason in lacking.items():
            self.left_out |= {(t, model): reason for t in tasks if (t, model) not in self.borrowed}
            self.notices.append(f"{model} is not_run. {reason}")
        self.evaluations = [self._add(job) for job in evaluations if self._runs(job)]
        self.probes = [self._add(job) for job in probes if self._runs(job)]
        used = {path for job in self.jobs.values() for path in job.inputs}
        for path in self.jobs.keys() - used:
            if isinstance(self.jobs[path], FetchWeights):  # of a model that is left out
                del self.jobs[path]

    @cached_property
    def digest(self) -> str:
        """Of all that the study's tables and figures depend on. Their headers record it."""
        made = [str(path.relative_to(self.settings.results)) for path in self.jobs]
        settings = [self.settings.preset, self.settings.figures.plain(), self.study.section.plain()]
        borrowed = self.reuse and self.reuse.model_dump(mode="json", exclude={"folder"})
        return digest(made, settings, borrowed, code_digest())

    @cached_property
    def record(self) -> Header:
        """What the study's rows will have come from, as far as planning knows."""
        settings, reuse = self.settings.portable(), self.reuse
        descriptions = {}
        if reuse:
            theirs = reuse.baselines.studies[self.study.name]
            descriptions = {model: theirs["descriptions"][model] for model in reuse.models}
            for part, names in (("definitions", reuse.models), ("recipes", reuse.recipes)):
                settings[part] = {n: theirs["settings"][part][n] for n in names} | settings[part]
        return {
            "preset": self.settings.preset,
            "plan": self.digest,
            "settings": settings,
            "protocol": list(dict.fromkeys([self.study.protocol_source.name, self.study.name])),
            "descriptions": {
                m: descriptions.get(m) or describe(m, self.settings) for m in self.models
            },
            "revisions": self.study.revisions(),
            "tables": {task: path.name for task, path in self.tables.items()},
            "not_run": [
                {"task": task, "model": model, "reason": reason}
                for (task, model), reason in self.left_out.items()
            ],
        }

    @property
    def pairs(self) -> set[tuple[str, str]]:
        """Of a task and a model, computed or borrowed."""
        computed = set(product(self.tables, self.weights)) - self.left_out.keys()
        return computed | self.borrowed

    def collection(self) -> CollectScores:
        definitions, results, study = (
            self.settings.definitions,
            self.settings.results,
            type(self.study),
        )
        return CollectScores(
            output=collected_scores(results, study.name),
            measured={name: table_of(results, study, name) for name in study.measured_tables()},
            study=self.study.name,
            record=self.record,
            computed={
                model: Computed(
                    digest(self.study.design(model)),
                    getattr(definitions[model], "recipe", None),
                    self.packages(model),
                )
                for model in self.weights
            },
            datasets=self.tables,
            checkpoints=self.checkpoints,
            predictions=[
                Predictions(job.task, job.model, job.output, job.cells) for job in self.evaluations
            ],
            probes=[ProbeFile(*_pair(job), job.output, job.table_name) for job in self.probes],
            planned_tables=self.study.planned_tables(self),
            reuse=self.reuse,
        )

    def _is_borrowed(self, job: Job) -> bool:
        if self.reuse is None or isinstance(job, ModelJob):
            return _pair(job) in self.borrowed
        # A probe of no task is lacking only if it looks at a network that the baselines lack.
        recipes = self.settings.recipes
        known = [None, *(recipes[name].network for name in self.reuse.recipes if name in recipes)]
        is_known = getattr(job, "network", None) in known and not getattr(job, "trained", None)
        return self.reuse.has_probes and is_known

    def _runs(self, job: Job) -> bool:
        return _pair(job) not in self.left_out

    def _evaluations(self, model: str) -> Iterator[Evaluate]:
        study, snapshots = self.study.owner(model), self.study.snapshots(model)
        if not (folded := self._fold(study.cells(model))):
            return
        members, split = study.members(model), study.split
        start = self.retrained_start(model, snapshots)
        early = [*snapshots, start.name] if start else snapshots
        identity = digest(
            self.model_identity(model),
            [split.plain(), members, study.member_seed, EVALUATOR_REVISION, *early],
        )
        for (seed, split_number, draw), cells in folded.items():
            for task, table in self.tables.items():
                name = f"seed{seed}-split{split_number}-draw{draw}"
                job = Evaluate(
                    output=self.output(
                        study.name, task, model, f"{name}-{digest(identity, table.name, cells)}"
                    ),
                    **self.model_fields(task, model),
                    split=split,
                    members=members,
                    member_seed=study.member_seed,
                    cells=tuple(cells),
                    snapshots=snapshots,
                    retrained_start=start,
                )
                yield job

    def _fold(self, cells: Iterator[Cell]) -> dict[tuple[int, int, int], list[Cell]]:
        """The cells of each job, by its seed, first split and first draw."""
        splits, draws = self.settings.splits_per_job, self.settings.draws_per_job
        folded = defaultdict(list)
        for cell in cells:
            folded[cell.seed, cell.split // splits * splits, cell.draw // draws * draws].append(
                cell
            )
        return folded


def _pair(job: Job) -> tuple[str, str]:
    return (job.task, job.model) if isinstance(job, ModelJob) else ("", "")
