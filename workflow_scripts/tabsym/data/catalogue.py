"""The tasks that tabsym knows, and what each must look like."""

import csv
import json
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tabsym.errors import unknown_name

# Only the confirmatory study has these. A user's table may take their names.
OF_NO_PAPER = ("california", "heloc", "default-of-credit-card-clients")


@dataclass(frozen=True)
class NamedTask:
    name: str

    @property
    def key(self) -> int:
        """Seeds the task's splits and draws."""
        return zlib.crc32(self.name.encode())


@dataclass(frozen=True)
class BundledTask(NamedTask):
    library: str  # the distribution that ships the table
    table: str  # its name there
    target: str
    make_labels: Callable[[Any], Any] | None = None  # from the target column


@dataclass(frozen=True)
class OwnTask(NamedTask):
    """A user's table, which the settings describe."""


@dataclass(frozen=True)
class OpenMLTask:
    name: str
    data_id: int
    task_id: int | None
    target: str
    rows: int
    features: int
    classes: int
    ignored: tuple[str, ...]

    @property
    def level_codes(self) -> dict[str, list[int]]:
        """The codes that the reference results gave to levels. Scores depend on them."""
        stored = json.loads(Path(__file__).with_name("level_codes.json").read_bytes())
        return dict(stored.get(self.name, {}))

    @property
    def key(self) -> int:
        """The `task_id` of the rotation paper's seed sequence."""
        return self.task_id or self.data_id


Task = BundledTask | OpenMLTask | OwnTask

BUNDLED = (
    BundledTask("breast_cancer", "scikit-learn", "breast_cancer", "target"),
    BundledTask("digits", "scikit-learn", "digits", "target"),
    BundledTask("digits_parity", "scikit-learn", "digits", "target", lambda digit: digit % 2),
    BundledTask(
        "diabetes_progression", "scikit-learn", "diabetes", "target", lambda y: y > y.median()
    ),
    BundledTask("iris", "scikit-learn", "iris", "target"),
    BundledTask("wine", "scikit-learn", "wine", "target"),
    BundledTask("anes96", "statsmodels", "anes96", "vote"),
    BundledTask("fair", "statsmodels", "fair", "affairs", lambda time: time > 0),
    BundledTask("modechoice", "statsmodels", "modechoice", "choice"),
    BundledTask("randhie", "statsmodels", "randhie", "mdvis", lambda visits: visits > 0),
)


def find_task(name_or_data_id: str, own: Iterable[str] = ()) -> Task:
    """`own` names the user's tables."""
    tasks = all_tasks() | {name: OwnTask(name) for name in own}
    for task in tasks.values():
        if isinstance(task, OpenMLTask) and str(task.data_id) == name_or_data_id:
            return task
    if name_or_data_id not in tasks:
        raise unknown_name("task", name_or_data_id, tasks)
    return tasks[name_or_data_id]


@cache
def all_tasks() -> dict[str, Task]:
    tasks: dict[str, Task] = {task.name: task for task in BUNDLED}
    with Path(__file__).with_name("openml_tasks.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            tasks[row["name"]] = OpenMLTask(
                name=row["name"],
                data_id=int(row["data_id"]),
                task_id=int(row["task_id"]) if row["task_id"] else None,
                target=row["target"],
                rows=int(row["rows"]),
                features=int(row["features"]),
                classes=int(row["classes"]),
                ignored=tuple(row["ignored"].split()),
            )
    return tasks
