"""The job that copies a finished run to where the reference results are kept."""

import json
import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from tabsym.files import write_bytes, write_text
from tabsym.provenance import Header
from tabsym.tables import copy_compactly
from tabsym.workflow.archive import Archive
from tabsym.workflow.borrowing import cpu_seconds_of
from tabsym.workflow.jobs import Job

KEPT = (
    "tables/*.parquet",
    "tables/claims.csv",
    "tables/leaderboard.csv",
    "figures/*.png",
    "findings/*.txt",
)


class CopyReference(Job):
    """`output` is the provenance file, in the folder that is replaced."""

    step = "reference"
    results: Path
    command: str = ""  # the one that was typed

    def run(self) -> None:
        folder, headers = self.output.parent, Archive(self.results).studies
        for pattern in KEPT:
            wanted = [path.relative_to(self.results) for path in self.results.glob(pattern)]
            for path in wanted:
                if path.suffix == ".parquet":
                    copy_compactly(self.results / path, folder / path)
                else:
                    write_bytes(folder / path, (self.results / path).read_bytes())
            for stale in set(folder.glob(pattern)) - {folder / path for path in wanted}:
                stale.unlink()
        provenance = {
            study: {"command": self.command, "cpu_hours": _cpu_hours(header)} | header
            for study, header in headers.items()
        }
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


def _cpu_hours(header: Header) -> dict[str, float]:
    """As far as it was recorded. A checkpoint has its time by the clock, on one thread."""
    training = (checkpoint["training_seconds"] for checkpoint in header["checkpoints"].values())
    seconds = {"jobs": cpu_seconds_of(header).total(), "pretraining": sum(training)}
    return {part: round(total / 3600, 2) for part, total in seconds.items()}
