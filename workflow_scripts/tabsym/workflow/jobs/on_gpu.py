"""One GPU job for many of a model's evaluations, since each start on a GPU costs seconds."""

import traceback
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.files import checksum, digest
from tabsym.models.kinds import Definition
from tabsym.tables import table_header
from tabsym.workflow import stamps
from tabsym.workflow.jobs.base import Job, Needs
from tabsym.workflow.jobs.evaluate import START_MINUTES, Evaluate

# A longer job would save little more, and leave other GPUs idle.
MOST_MINUTES = 120


class EvaluateMany(Job):
    """Its output is only a stamp. Snakemake deletes the outputs of a job that fails, and the
    finished tasks must stay."""

    step = "evaluate"
    jobs: tuple[Evaluate, ...]

    @property
    def definition(self) -> Definition:
        return self.jobs[0].definition

    @property
    def tables(self) -> list[Path]:
        return list(dict.fromkeys(job.table for job in self.jobs))

    @property
    def checkpoints(self) -> list[Path]:
        return self.jobs[0].checkpoints

    @property
    def wants_gpu(self) -> bool:
        return True

    @property
    def needs(self) -> Needs:
        minutes = START_MINUTES + sum(map(_minutes_of_work, self.jobs))
        return Needs(max(job.needs.mem_mb for job in self.jobs), minutes)

    def run(self) -> None:
        """A task that fails does not stop the others."""
        failures = []
        for job in filter(_is_due, self.jobs):
            try:
                job.run_as_planned()
            except Exception as error:
                traceback.print_exc()
                failures.append(f"On {job.task}, {type(error).__name__}: {error}")
        if failures:
            raise TabsymError(
                f"{len(failures)} of its {len(self.jobs)} parts failed. {failures[0]}"
            )


def joined_for_gpus(jobs: Iterable[Evaluate], max_minutes: int) -> Iterator[EvaluateMany]:
    """Join each model's evaluations, so far that a retry with twice the time fits `max_minutes`."""
    limit = min(MOST_MINUTES, max_minutes / 2) - START_MINUTES
    by_model: dict[str, list[list[Evaluate]]] = defaultdict(lambda: [[]])
    minutes: dict[str, float] = defaultdict(float)  # of each model's last group
    for job in jobs:
        work = _minutes_of_work(job)
        if minutes[job.model] + work > limit:
            by_model[job.model].append([])
            minutes[job.model] = 0
        by_model[job.model][-1].append(job)
        minutes[job.model] += work
    for model, groups in by_model.items():
        for group in groups:
            if len(group) > 1:
                study = group[0].output.parents[2].name
                key = digest([str(job.output) for job in group])
                yield EvaluateMany(output=stamps.evaluated(study, model, key), jobs=tuple(group))


def _minutes_of_work(job: Evaluate) -> float:
    return job.needs.minutes_with(gpu=True) - START_MINUTES


def _is_due(job: Evaluate) -> bool:
    """Predictions must not outlive a checkpoint that the user has had trained again."""
    if not job.output.exists():
        return True
    used = table_header(job.output).get("checkpoints")
    return used not in (None, [checksum(path) for path in job.checkpoints])
