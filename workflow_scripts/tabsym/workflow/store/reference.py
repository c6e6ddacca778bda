"""The job that copies a finished run to where the reference results are kept."""

import json
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ImportString

from tabsym.files import write_bytes, write_text
from tabsym.provenance import Header, commit
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.store.folder import Folder

KEPT = (
    "tables/*.parquet",
    "tables/claims.csv",
    "tables/leaderboard.csv",
    "figures/*.png",
    "findings/*.txt",
)
# Pictures of tables are large, and a redraw makes them. The manual shows these two.
PICTURED_TABLES = ("leaderboard_table", "taxonomy_table")


class CopyReference(Job):
    """`output` is the provenance file, in the folder that is replaced."""

    step = "reference"
    results: Path
    studies: list[ImportString[Any]]
    command: str = ""  # the one that was typed

    def run(self) -> None:
        home, folder = self.output.parent, Folder(self.results)
        for pattern in KEPT:
            wanted = [
                path.relative_to(self.results)
                for path in self.results.glob(pattern)
                if not path.match("*_table.png") or path.stem in PICTURED_TABLES
            ]
            for path in wanted:
                write_bytes(home / path, (self.results / path).read_bytes())
            for stale in set(home.glob(pattern)) - {home / path for path in wanted}:
                stale.unlink()
        hours = {s.name: _cpu_hours(folder, s) for s in self.studies if s.name in folder.studies}
        provenance = {"command": self.command, "commit": commit(), "cpu_hours": hours}
        write_text(self.output, json.dumps(provenance, indent=1) + "\n")


def command_of(files: Iterable[Path], config: Header) -> str:
    """The run's command, without the folders of this machine."""
    words = ["./run", "reference"]
    for file in files:
        words += ["--configfile", os.path.relpath(file)]
    local = {key: "FOLDER" for key in ("data_dir", "results") if key in config}
    settings = [
        f"{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in (config | local).items()
    ]
    return shlex.join([*words, "--config", *settings] if settings else words)


def _cpu_hours(folder: Folder, study: Any) -> dict[str, float]:
    checkpoints = folder.studies[study.name]["checkpoints"].values()
    seconds = {
        "jobs": sum(key.cpu_seconds or 0 for key in folder.keys(study)),
        "pretraining": sum(checkpoint["training_seconds"] for checkpoint in checkpoints),
    }
    return {part: round(total / 3600, 2) for part, total in seconds.items()}
