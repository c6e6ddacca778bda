"""Models that need an extra, in an installation without it."""

from collections.abc import Callable, Iterable

from tabsym.models.kinds import Definition
from tabsym.repeats import first_seed
from tabsym.workflow.study import AnyStudy

HasExtra = Callable[[str], bool]


def lacking_extra(definition: Definition, has_extra: HasExtra) -> str | None:
    return None if definition.extra is None or has_extra(definition.extra) else definition.extra


def without_extras(study: AnyStudy, models: Iterable[str], has_extra: HasExtra) -> dict[str, str]:
    """The models to leave out, with the reason. One that the user asked for stays, and its jobs
    fail. So does one with finished jobs, whose scores would otherwise leave the tables."""
    settings, reasons = study.settings, {}
    for model in models:
        extra = lacking_extra(settings.definitions[model], has_extra)
        if extra is None or settings.asks_for(model) or settings.asks_for(first_seed(model)):
            continue
        jobs = settings.results / "jobs" / study.owner(model).name
        if not any(jobs.glob(f"*/{model}/*.parquet")):
            reasons[model] = f"To run it, install tabsym's `{extra}` extra."
    return reasons
