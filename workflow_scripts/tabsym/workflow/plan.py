"""From settings to the jobs of one study."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from tabsym.evaluation.protocols import Cell
from tabsym.files import digest
from tabsym.models.catalogue import Model
from tabsym.provenance import Header, code_digest
from tabsym.results.layout import table_of
from tabsym.workflow import stamps
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.download import FetchWeights
from tabsym.workflow.jobs.evaluate import Evaluate, ModelJob
from tabsym.workflow.jobs.on_gpu import joined_for_gpus
from tabsym.workflow.planning.borrowing import Lookup
from tabsym.workflow.planning.left_out import HasExtra, slow_jobs, without_extras
from tabsym.workflow.planning.materials import Materials, describe
from tabsym.workflow.planning.selection import Selection
from tabsym.workflow.planning.study import AnyStudy
from tabsym.workflow.store.collect import CollectScores, Result, digest_of_cells


class StudyPlan(Materials):
    """With `baselines`, only what they lack has jobs."""

    def __init__(
        self,
        study: AnyStudy,
        selection: Selection,
        has_gpu: Callable[[], bool],
        has_extra: HasExtra,
        baselines: Lookup | None = None,
    ) -> None:
        self.study, self.selection, self.baselines = study, selection, baselines
        self.loan = loan = baselines.loan(selection) if baselines else None
        self.borrowed = set(loan.pairs if loan else ())
        self.left_out = {(task, model): why for task, model, why in (loan.lacking if loan else ())}
        self.notes = list(loan.notes if loan else ())
        tasks = [task.name for task in selection.tasks]
        for model, reason in without_extras(study, selection.models, has_extra).items():
            if pairs := [(task, model) for task in tasks if self._runs(task, model)]:
                self.left_out |= dict.fromkeys(pairs, reason)
                self.notes.append(f"{model} is not_run. {reason}")
        models = [m for m in selection.models if any(self._runs(task, m.name) for task in tasks)]
        recipes = [recipe for recipe in study.recipes() if not (loan and recipe in loan.recipes)]
        super().__init__(study.settings, selection.tasks, models, recipes)

        self._designs: dict[str, Header] = {}
        jobs = [*(job for model in models for job in self._evaluations(model)), *study.probes(self)]
        jobs = list(filter(self._is_needed, jobs))
        slow, notes = slow_jobs(jobs, self.models, self.settings, has_gpu)
        self.left_out |= slow
        self.notes += notes
        self.measurements = [self.add(job) for job in jobs if self._is_needed(job)]
        used = {path for job in self.measurements for path in job.checkpoints}
        for path in self.jobs.keys() - used:
            if isinstance(self.jobs[path], FetchWeights):  # of a model that is left out
                del self.jobs[path]
        on_gpu = [job for job in self.measurements if isinstance(job, Evaluate) and job.gpu]
        joined = joined_for_gpus(on_gpu, self.settings.slurm.max_minutes)
        self.joined = list(joined) if on_gpu and has_gpu() else []

    def inputs(self) -> list[Path]:
        """Return what the study's scores wait for. A joined job stands for its parts."""
        paths = dict.fromkeys(self.jobs)
        for joined in self.joined:
            parts = [job.output for job in joined.jobs]
            for part in parts:
                del paths[part]
            paths[stamps.standing_for(joined.output, parts)] = None
        return list(paths)

    @property
    def pairs(self) -> set[tuple[str, str]]:
        """Each task and model that will have a result, computed or borrowed."""
        return {job.subject for job in self.measurements} | self.borrowed

    @cached_property
    def record(self) -> Header:
        """The header of the study's scores, as far as planning knows it."""
        descriptions = {m.name: describe(m, self.settings) for m in self.selection.models}
        if self.baselines and self.loan:
            stored = self.baselines.record["descriptions"]
            every = descriptions | {model: stored[model] for model in self.loan.models}
            listed = [model for model in self.study.section.models if model in every]
            descriptions = {m: every[m] for m in (*listed, *self.loan.models, *descriptions)}
        sections = dict.fromkeys([self.study.protocol_source.name, self.study.name])
        settings = self.settings.portable()
        record = {
            "preset": self.settings.preset,
            "settings": {name: settings[name] for name in sections},
            "protocol": list(sections),
            "measured": self.study.own_tables(),
            "descriptions": descriptions,
            "revisions": self.study.revisions(),
            "tables": {task: path.name for task, path in self.tables.items()},
            "not_run": [
                {"task": task, "model": model, "reason": reason}
                for (task, model), reason in self.left_out.items()
            ],
        }
        borrowed = self.loan and self.loan.model_dump(mode="json", exclude={"folder"})
        plan = digest(record, [path.name for path in self.jobs], borrowed, code_digest())
        return record | {"plan": plan}

    def collection(self) -> CollectScores:
        jobs = defaultdict(list)
        for job in self.measurements:
            jobs[job.subject].append(job)
        results = []
        for (task, model), own in jobs.items():
            cells = [digest_of_cells(job.cells) for job in own if isinstance(job, Evaluate)]
            result = Result(task, model, own[0].table_name, [job.output for job in own], cells)
            if task:
                design = self._designs.get(model) or self.study.design(self.models[model])
                key, packages = self.key(task, model, design), self.packages(model)
                result = result._replace(key=key, packages=packages)
            results.append(result)
        return CollectScores(
            output=table_of(self.settings.results, self.study.name, "scores"),
            study=self.study.name,
            record=self.record,
            results=results,
            datasets=self.tables,
            weights={m: self.weights[m].path for m in self.models if self.models[m].recipe},  # type: ignore[union-attr]
            curves=self.checkpoints,
            planned_tables=self.study.planned_tables(self),
            loan=self.loan,
        )

    def _runs(self, task: str, model: str) -> bool:
        return (task, model) not in self.borrowed and (task, model) not in self.left_out

    def _is_needed(self, job: Job) -> bool:
        if isinstance(job, ModelJob) or not (self.loan and self.loan.has_probes):
            return self._runs(*job.subject)
        # The baselines have a probe of no task, unless it looks at a network that they lack.
        recipes = self.settings.recipes
        known = [None, *(recipes[name].network for name in self.loan.recipes if name in recipes)]
        return getattr(job, "network", None) not in known or bool(job.checkpoints)

    def _evaluations(self, model: Model) -> Iterator[Evaluate]:
        study, snapshots = self.study.owner(model), self.study.snapshots(model)
        design, start = study.design(model), self.retrained_start(model, snapshots)
        if snapshots:
            design |= {"snapshots": [*snapshots, start and start.identity]}
        self._designs[model.name] = design
        cluster = self.settings.slurm

        def jobs(task: str, first: tuple[int, int, int], cells: list[Cell]) -> Iterator[Evaluate]:
            key = self.key(task, model.name, design | {"cells": cells})
            stem = "seed{}-split{}-draw{}-{}".format(*first, key)
            job = Evaluate(
                **self.model_fields(study.name, task, model.name, stem),
                split=study.split,
                members=study.members(model),
                member_seed=study.member_seed,
                cells=tuple(cells),
                snapshots=snapshots,
                retrained_start=start and start.path,
            )
            # Halve a released model's job until a retry with twice its time fits `max_minutes`.
            half = len(cells) // 2 if job.released_model_hours else 0
            if half and 2 * job.needs.minutes_with(gpu=cluster.has_gpus) > cluster.max_minutes:
                for part in (cells[:half], cells[half:]):
                    yield from jobs(task, (part[0].seed, part[0].split, part[0].draw), part)
            else:
                yield job

        for first, cells in self._bundles(study.cells(model)).items():
            for task in self.tables:
                yield from jobs(task, first, cells)

    def _bundles(self, cells: Iterator[Cell]) -> dict[tuple[int, int, int], list[Cell]]:
        """Return the cells of each job, by its seed, first split and first draw."""
        splits, draws = self.settings.splits_per_job, self.settings.draws_per_job
        bundles = defaultdict(list)
        for cell in cells:
            first = cell.seed, cell.split // splits * splits, cell.draw // draws * draws
            bundles[first].append(cell)
        return bundles
