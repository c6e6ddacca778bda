"""Models that a run leaves out unasked: for lack of their extra, or of a GPU."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from tabsym.models.catalogue import Model
from tabsym.models.kinds import Definition
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.evaluate import ModelJob
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.study import AnyStudy

HasExtra = Callable[[str], bool]


def lacking_extra(definition: Definition, has_extra: HasExtra) -> str | None:
    return None if definition.extra is None or has_extra(definition.extra) else definition.extra


def without_extras(study: AnyStudy, models: Iterable[Model], has_extra: HasExtra) -> dict[str, str]:
    """The models to leave out, with the reason. One that the user asked for stays, and its jobs
    fail. So does one with finished jobs, whose scores would otherwise leave the tables."""
    settings, reasons = study.settings, {}
    for model in models:
        extra = lacking_extra(model.definition, has_extra)
        if extra is None or settings.asks_for(model):
            continue
        jobs = settings.results / "jobs" / study.owner(model).name
        if not any(jobs.glob(f"*/{model.name}/*.parquet")):
            reasons[model.name] = f"To run it, install tabsym's `{extra}` extra."
    return reasons


def slow_jobs(
    jobs: Iterable[Job],
    models: Mapping[str, Model],
    settings: Settings,
    has_gpu: Callable[[], bool],
) -> tuple[dict[tuple[str, str], str], list[str]]:
    """Leave a model that the user did not ask for out of the tasks that it has not finished.
    Return the reason by task and model, and the notes for the console."""
    hours: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for job in (job for job in jobs if isinstance(job, ModelJob)):
        if job.released_model_hours and not job.output.exists():
            hours[job.model][job.task] += job.released_model_hours
    left_out, notes = dict[tuple[str, str], str](), list[str]()
    if not hours or settings.require_cuda or has_gpu():
        return left_out, notes
    for model, by_task in hours.items():
        cost = f"Without a GPU it takes roughly {sum(by_task.values()):,.1f} core-hours."
        if settings.asks_for(models[model]):
            notes.append(f"{model} runs on the CPU. {cost}")
        else:
            reason = f"{cost} To run it all the same, name it in `models` or give its `weights`."
            notes.append(f"{model} is not_run. {reason}")
            left_out |= {(task, model): reason for task in by_task}
    return left_out, notes
