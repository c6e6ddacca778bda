"""The tasks and models of a run: a suite's, narrowed by `tasks`, `models` and `skip_models`."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from tabsym.data.catalogue import OF_NO_PAPER, OpenMLTask, Task, all_tasks, find_task
from tabsym.errors import TabsymError
from tabsym.files import digest, write_text
from tabsym.models.catalogue import Model
from tabsym.progress import say
from tabsym.settings.lineup import Lineup
from tabsym.settings.sources import OwnTable
from tabsym.settings.values import file_name
from tabsym.workflow import STATE
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.planning.study import AnyStudy


class Selection(NamedTuple):
    tasks: list[Task]
    models: list[Model]


def select(settings: Settings, studies: Mapping[str, type[AnyStudy]]) -> dict[str, Selection]:
    """The studies that are left with at least one task and one model."""
    for name in settings.tables:
        if _is_taken(name):
            raise TabsymError(f"tabsym has a task or data id {name}. Give your table another name.")
    find = partial(find_task, own=settings.tables)
    wanted_tasks = None if settings.tasks is None else list(map(find, settings.tasks))
    named = [settings.model(settings.model(name).first_seed) for name in settings.models or ()]

    def is_wanted(model: Model) -> bool:
        is_named = settings.models is None or model.is_among(settings.models)
        return is_named and not model.is_among(settings.skip_models)

    selections, offered_models = {}, set[str]()
    for name, study in ((name, study_class(settings)) for name, study_class in studies.items()):
        tasks = list(dict.fromkeys(map(find, study.tasks())))
        if wanted_tasks is not None:
            tasks = [task for task in tasks if task in wanted_tasks]
        offered = [*study.models(), *filter(study.takes, named)]
        if study.takes_seeds:
            seeds = (settings.seeds_of(model)[: study.section.most_seeds] for model in offered)
            offered = [seed for of_model in seeds for seed in of_model]
        by_name = {model.name: model for model in offered}
        selections[name] = Selection(tasks, list(filter(is_wanted, by_name.values())))
        offered_models |= by_name.keys()

    offered_tasks = {task.name for selection in selections.values() for task in selection.tasks}
    for task in wanted_tasks or ():
        if task.name not in offered_tasks:
            raise TabsymError(
                f"No study of the preset {settings.preset!r} has the task {task.name!r}. The "
                "papers' tasks are in preset=standard; or add it to a study's `tasks`."
            )
    for model in settings.models or ():
        if model not in offered_models:
            raise TabsymError(f"No study has the model {model!r}. Add it to a study's `models`.")
    selected = {name: chosen for name, chosen in selections.items() if all(chosen)}
    if not selected:
        raise TabsymError(
            "`tasks`, `models` and `skip_models` leave no study with both a task and a model. "
            "Widen one of them; config.yaml lists what each study has."
        )
    return selected


def with_suite(settings: Settings) -> Settings:
    """A table of the papers keeps its name and splits. Any other is taken as a user's."""
    if settings.suite is None:
        return settings
    known = (task for task in all_tasks().values() if _is_taken(task.name))
    ours = {(t.data_id, t.target): t.name for t in known if isinstance(t, OpenMLTask)}
    tables, names = dict(settings.tables), dict[tuple[int, str], str]()
    for task in _listed(settings.suite, settings):
        key, name = (task["data_id"], task["target"]), file_name(task["name"])
        if key not in ours and key not in names:
            while name in tables or _is_taken(name):
                name += f"-{task['data_id']}"
            tables[name] = OwnTable(openml=task["data_id"], target=task["target"])
        names.setdefault(key, ours.get(key, name))
    by_data_id = {str(data_id): name for (data_id, _), name in names.items()}
    chosen = settings.tasks and tuple(by_data_id.get(task, task) for task in settings.tasks)
    sections = {
        study: section.model_copy(update={"tasks": tuple(names.values())})
        for study, section in settings
        if isinstance(section, Lineup)
    }
    return settings.model_copy(update=sections | {"tables": tables, "tasks": chosen})


def _is_taken(name: str) -> bool:
    return name.isdigit() or (name in all_tasks() and name not in OF_NO_PAPER)


def _listed(suite: int, settings: Settings) -> list[dict[str, Any]]:
    """OpenML is asked once in each working folder, so later runs and cluster jobs need not."""
    name = f"suites/{suite}-{digest(settings.openml.server)}.json"
    path = (
        settings.results / name if (settings.results / name).exists() else STATE / "tabsym" / name
    )
    if not path.exists():
        from tabsym.data.openml_source import tasks_of_suite

        say(f"Asking OpenML for the tasks of suite {suite}.")
        if not (tasks := tasks_of_suite(suite, settings.openml)):
            raise TabsymError(f"OpenML's suite {suite} has no classification task. Choose another.")
        write_text(path, json.dumps(tasks, indent=1))
    return list(json.loads(path.read_bytes()))
