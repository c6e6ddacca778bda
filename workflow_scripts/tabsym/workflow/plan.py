"""From settings to the jobs of one study."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from tabsym.evaluation.protocols import Cell
from tabsym.files import digest
from tabsym.models.kinds import Pretrained
from tabsym.provenance import code_digest
from tabsym.settings.lineup import Lineup
from tabsym.workflow.borrowing import Loan
from tabsym.workflow.collection import CollectScores
from tabsym.workflow.extras import HasExtra, without_extras
from tabsym.workflow.jobs import Job
from tabsym.workflow.materials import Materials
from tabsym.workflow.model_jobs import Evaluate, ModelJob, Predictions
from tabsym.workflow.revisions import EVALUATOR_REVISION, revisions_of
from tabsym.workflow.selection import Selection
from tabsym.workflow.slow_models import slow_jobs
from tabsym.workflow.study import AnyStudy


class StudyPlan(Materials):
    """With a `loan`, only what the baselines lack has jobs. `models` has the borrowed ones too."""

    def __init__(
        self,
        study: AnyStudy,
        selection: Selection,
        has_gpu: Callable[[], bool],
        has_extra: HasExtra,
        loan: Loan | None = None,
    ) -> None:
        self.study, self.loan = study, loan
        models, recipes, self.models = selection.models, study.recipes(), selection.models
        if loan:
            tasks = [task.name for task in selection.tasks]
            models = [m for m in models if not loan.covered >= {(task, m) for task in tasks}]
            recipes = [recipe for recipe in recipes if recipe not in loan.recipes]
            every = dict.fromkeys([*loan.models, *selection.models])
            self.models = list(
                dict.fromkeys([*(m for m in study.section.models if m in every), *every])
            )
        lacking = without_extras(study, models, has_extra)
        models = [model for model in models if model not in lacking]
        super().__init__(study.settings, selection.tasks, models, recipes)
        evaluations = [j for m in models for j in self._evaluations(m) if not self._is_borrowed(j)]
        probes = [job for job in study.probes(self) if not self._is_borrowed(job)]
        of_models = (job for job in (*evaluations, *probes) if isinstance(job, ModelJob))
        self.left_out, self.notices = slow_jobs(of_models, self.settings, has_gpu)
        for model, reason in lacking.items():
            pairs = ((task, model) for task in self.tables)
            self.left_out |= {pair: reason for pair in pairs if not (loan and pair in loan.covered)}
            self.notices.append(f"{model} is not_run. {reason}")
        self.evaluations = [self._add(job) for job in evaluations if self._runs(job)]
        self.probes = [self._add(job) for job in probes if self._runs(job)]

    @cached_property
    def digest(self) -> str:
        """Of all that the study's tables and figures depend on. Their headers record it."""
        made = [str(path.relative_to(self.settings.results)) for path in self.jobs]
        settings = [self.settings.preset, self.settings.figures.plain(), self.study.section.plain()]
        borrowed = self.loan and self.loan.model_dump(mode="json", exclude={"folder"})
        return digest(made, settings, borrowed, code_digest())

    def name_digests(self) -> dict[str, str]:
        """What each name stands for. Studies that disagree on one must not share a table."""
        models = {f"model {model}": digest(self.model_identity(model)) for model in self.weights}
        for model in self.models:  # a borrowed one has no weights here to be known by
            if isinstance(definition := self.settings.definitions.get(model), Pretrained):
                recipe = self.settings.recipes[definition.recipe]
                models[f"recipe of {model}"] = digest(definition.plain(), recipe.plain())
        tasks = {f"table {task}": path.name for task, path in self.tables.items()}
        source = self.study.protocol_source
        protocol = digest(source.section.model_dump(exclude=set(Lineup.model_fields)))
        return (
            {"preset": self.settings.preset, f"{source.name} protocol": protocol} | models | tasks
        )

    def collection(self, scores: Path, tables: dict[str, Path]) -> CollectScores:
        return CollectScores(
            output=scores,
            measured=tables,
            study=self.study.name,
            header={
                "preset": self.settings.preset,
                "settings": self.settings.portable(),
                "models": self.models,
                "computed": list(self.weights),
                "revisions": revisions_of(self.study, self.weights),
                "meanings": self.name_digests(),
                "plan": self.digest,
                "not_run": [
                    {"task": task, "model": model, "reason": reason, "postponed": True}
                    for (task, model), reason in self.left_out.items()
                ],
            },
            datasets=self.tables,
            checkpoints=self.checkpoints,
            predictions=[
                Predictions(job.task, job.model, job.output, job.cells) for job in self.evaluations
            ],
            probes=[(job.table_name, job.output) for job in self.probes],
            planned_tables=self.study.planned_tables(self),
            loan=self.loan,
        )

    def _is_borrowed(self, job: Job) -> bool:
        if self.loan is None:
            return False
        if isinstance(job, ModelJob):
            return (job.task, job.model) in self.loan.covered
        # A probe of no task is lacking only if it looks at a network that the baselines lack.
        recipes = self.settings.recipes
        known = [None, *(recipes[name].network for name in self.loan.recipes if name in recipes)]
        is_known = getattr(job, "network", None) in known and not getattr(job, "trained", None)
        return self.loan.has_probes and is_known

    def _runs(self, job: Job) -> bool:
        return not (isinstance(job, ModelJob) and (job.task, job.model) in self.left_out)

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
                folder = self.settings.results / "jobs" / study.name / task / model
                job = Evaluate(
                    output=folder / f"{name}-{digest(identity, table.name, cells)}.parquet",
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
