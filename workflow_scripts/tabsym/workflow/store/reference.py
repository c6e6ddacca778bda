"""The job that copies a finished run to where the reference results are kept."""

import json
import os
import shlex
from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO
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
    "tables/effects.csv",
    "tables/leaderboard.csv",
    "tables/*.tex",
    "figures/*.png",
    "findings/*.txt",
)


class CopyReference(Job):
    """`output` is the provenance file, in the folder that is replaced."""

    step = "reference"
    results: Path
    studies: list[ImportString[Any]]
    command: str = ""  # the one that was typed

    def run(self) -> None:
        home, folder = self.output.parent, Folder(self.results)
        page = (self.results / "report.html").read_bytes()
        for pattern in KEPT:
            wanted = [path.relative_to(self.results) for path in self.results.glob(pattern)]
            for path in wanted:
                content = (self.results / path).read_bytes()
                if path.suffix == ".png":
                    whole, content = content, _in_256_colours(content)
                    page = page.replace(b64encode(whole), b64encode(content))
                write_bytes(home / path, content)
            for stale in set(home.glob(pattern)) - {home / path for path in wanted}:
                stale.unlink()
        write_bytes(home / "report.html", page)
        hours = {s.name: _cpu_hours(folder, s) for s in self.studies if s.name in folder.studies}
        provenance = {"command": self.command, "commit": commit(), "cpu_hours": hours}
        write_text(self.output, json.dumps(provenance, indent=1) + "\n")


def _in_256_colours(png: bytes) -> bytes:
    """That takes a third of the space."""
    from PIL import Image

    picture, smaller = Image.open(BytesIO(png)).convert("RGB"), BytesIO()
    picture.quantize(256, Image.Quantize.MEDIANCUT).save(smaller, "png", optimize=True)
    return smaller.getvalue()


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
