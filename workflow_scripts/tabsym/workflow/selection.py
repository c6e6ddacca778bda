"""The tasks and models of a run, after `tasks`, `models` and `skip_models` have narrowed it."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from tabsym.data.catalogue import Task, all_tasks, find_task
from tabsym.errors import TabsymError
from tabsym.repeats import first_seed
from tabsym.workflow.settings import Settings
from tabsym.workflow.study import AnyStudy


class Selection(NamedTuple):
    tasks: list[Task]
    models: list[str]


def select(settings: Settings, studies: Mapping[str, type[AnyStudy]]) -> dict[str, Selection]:
    """The studies that are left with at least one task and one model."""
    for name in settings.tables:
        if name in all_tasks() or name.isdigit():
            raise TabsymError(f"tabsym has a task or data id {name}. Give your table another name.")
    find = partial(find_task, own=settings.tables)
    sections = {name: study(settings).lineup for name, study in studies.items()}
    wanted_tasks = None if settings.tasks is None else list(map(find, settings.tasks))

    def is_wanted(model: str) -> bool:
        """A model's name stands for all its seeds."""
        names = {model, first_seed(model)}
        is_named = settings.models is None or not names.isdisjoint(settings.models)
        return is_named and names.isdisjoint(settings.skip_models)

    selections = {}
    for name, section in sections.items():
        tasks = list(dict.fromkeys(map(find, section.tasks)))
        if wanted_tasks is not None:
            tasks = [task for task in tasks if task in wanted_tasks]
        offered = section.models if settings.models is None else section.models + section.on_request
        if studies[name].takes_seeds:
            seeds = (settings.seeds_of(model)[: section.most_seeds] for model in offered)
            offered = tuple(seed for of_model in seeds for seed in of_model)
        selections[name] = Selection(tasks, list(filter(is_wanted, dict.fromkeys(offered))))

    offered_tasks = {task.name for selection in selections.values() for task in selection.tasks}
    for task in wanted_tasks or ():
        if task.name not in offered_tasks:
            raise TabsymError(
                f"No study of the preset {settings.preset!r} has the task {task.name!r}. The "
                "papers' tasks are in preset=standard; or add it to a study's `tasks`."
            )
    for model in settings.models or ():
        if not any(
            {model, first_seed(model)} & {*s.models, *s.on_request} for s in sections.values()
        ):
            raise TabsymError(f"No study has the model {model!r}. Add it to a study's `models`.")
    selected = {name: chosen for name, chosen in selections.items() if all(chosen)}
    if not selected:
        raise TabsymError(
            "`tasks`, `models` and `skip_models` leave no study with both a task and a model. "
            "Widen one of them; config.yaml lists what each study has."
        )
    return selected
