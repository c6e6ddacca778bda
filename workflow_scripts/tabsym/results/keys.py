"""Where rows came from. Each has the key of one model's work on one task, and `<study>_keys` has
a row for each key."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pyarrow.parquet as pq

if TYPE_CHECKING:
    import pandas as pd


class Key(NamedTuple):
    """Without a task, it only records the CPU time of a probe."""

    task: str
    model: str
    key: str
    table: str = ""  # the checksum of its content
    weights: str = ""  # the checksum of the checkpoint
    packages: dict[str, str] = {}  # noqa: RUF012 (those behind the model)
    commit: str = ""
    code: str = ""
    versions: dict[str, str] = {}  # noqa: RUF012
    device: str = ""
    seconds: float | None = None  # the median CPU time of one fit and prediction
    cpu_seconds: float | None = None  # that of all its jobs
    borrowed: str = ""  # the baselines that it was taken from
    files: list[str] = []  # noqa: RUF012 (what its jobs wrote, within the results folder)


AS_JSON = ("packages", "versions", "files")


def keys_table(keys: list[Key]) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame(keys, columns=Key._fields).astype({"seconds": float, "cpu_seconds": float})
    return table.assign(**{name: table[name].map(json.dumps) for name in AS_JSON})


def read_keys(path: Path) -> list[Key]:
    """Read them without pandas, which planning does not wait for."""
    with pq.ParquetFile(path) as file:
        rows = file.read(list(Key._fields)).to_pylist()
    return [Key(**row | {n: json.loads(row[n]) for n in AS_JSON if n in row}) for row in rows]
