"""The released foundation models on a machine without a GPU, where they take days."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tabsym.models.kinds import FoundationModel
from tabsym.workflow.model_jobs import ModelJob
from tabsym.workflow.settings import Settings

# TabPFN v2 takes about an hour of one core for 8 members, 10 features, 10,000 context rows and
# 5,000 queries. That is extrapolated from smaller tables.
WORK_PER_HOUR = 8 * 10 * 10_000 * 15_000


class SlowJobs(NamedTuple):
    left_out: dict[tuple[str, str], str]  # the reason, by task and model
    notices: list[str]


def slow_jobs(
    jobs: Iterable[ModelJob], settings: Settings, has_gpu: Callable[[], bool]
) -> SlowJobs:
    """A model that the user did not ask for is left out of the tasks that it has not finished."""
    hours: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for job in jobs:
        if isinstance(job.definition, FoundationModel) and not job.output.exists():
            context, queries = job.rows_used
            work = job.definition.estimators * job.size.features * context * (context + queries)
            hours[job.model][job.task] += job.fits * work / WORK_PER_HOUR
    found = SlowJobs({}, [])
    if not hours or settings.require_cuda or has_gpu():
        return found
    for model, by_task in hours.items():
        cost = f"Without a GPU it takes roughly {sum(by_task.values()):,.1f} core-hours."
        if settings.asks_for(model):
            found.notices.append(f"{model} runs on the CPU. {cost}")
        else:
            reason = f"{cost} To run it all the same, name it in `models` or give its `weights`."
            found.notices.append(f"{model} is not_run. {reason}")
            found.left_out.update(dict.fromkeys(((task, model) for task in by_task), reason))
    return found
