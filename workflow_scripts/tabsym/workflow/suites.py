"""An OpenML suite's classification tasks, in place of every study's own."""

import json
from typing import Any

from tabsym.data.catalogue import OpenMLTask, all_tasks
from tabsym.errors import TabsymError
from tabsym.files import digest, write_text
from tabsym.progress import say
from tabsym.settings.lineup import Lineup
from tabsym.settings.sources import OwnTable
from tabsym.settings.values import file_name
from tabsym.workflow.settings import Settings


def with_suite(settings: Settings) -> Settings:
    """A table of the papers keeps its name and splits. Any other is taken as a user's."""
    if settings.suite is None:
        return settings
    ours = {
        (t.data_id, t.target): t.name for t in all_tasks().values() if isinstance(t, OpenMLTask)
    }
    tables, names = dict(settings.tables), dict[tuple[int, str], str]()
    for task in _listed(settings.suite, settings):
        key, name = (task["data_id"], task["target"]), file_name(task["name"])
        if key not in ours and key not in names:
            while name in tables or name in all_tasks() or name.isdigit():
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


def _listed(suite: int, settings: Settings) -> list[dict[str, Any]]:
    """OpenML is asked once for each results folder, so later runs and cluster jobs need not."""
    path = settings.results / "suites" / f"{suite}-{digest(settings.openml.server)}.json"
    if not path.exists():
        from tabsym.data.openml_source import tasks_of_suite

        say(f"Asking OpenML for the tasks of suite {suite}.")
        if not (tasks := tasks_of_suite(suite, settings.openml)):
            raise TabsymError(f"OpenML's suite {suite} has no classification task. Choose another.")
        write_text(path, json.dumps(tasks, indent=1))
    return list(json.loads(path.read_bytes()))
