"""The job that copies a finished run to where the reference results are kept."""

import json
from base64 import b64encode
from io import BytesIO
from pathlib import Path

from tabsym.files import write_bytes, write_text
from tabsym.provenance import commit
from tabsym.results.folder import Folder
from tabsym.results.layout import table_of
from tabsym.workflow.jobs.base import Job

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
    command: str = ""  # the one that was typed

    def run(self) -> None:
        home, folder = self.output.parent, Folder(self.results)
        page = (self.results / "report.html").read_bytes()
        # scores.parquet has these again.
        repeated = {table_of(self.results, study, "scores") for study in folder.studies}
        for pattern in KEPT:
            found = set(self.results.glob(pattern)) - repeated
            wanted = [path.relative_to(self.results) for path in found]
            for path in wanted:
                content = (self.results / path).read_bytes()
                if path.suffix == ".png":
                    whole, content = content, _in_256_colours(content)
                    page = page.replace(b64encode(whole), b64encode(content))
                write_bytes(home / path, content)
            for stale in set(home.glob(pattern)) - {home / path for path in wanted}:
                stale.unlink()
        write_bytes(home / "report.html", page)
        hours = {study: _cpu_hours(folder, study) for study in sorted(folder.studies)}
        provenance = {"command": self.command, "commit": commit(), "cpu_hours": hours}
        write_text(self.output, json.dumps(provenance, indent=1) + "\n")


def _in_256_colours(png: bytes) -> bytes:
    """Reduce the colours, which cuts the file to a third."""
    from PIL import Image

    picture, smaller = Image.open(BytesIO(png)).convert("RGB"), BytesIO()
    picture.quantize(256, Image.Quantize.MEDIANCUT).save(smaller, "png", optimize=True)
    return smaller.getvalue()


def _cpu_hours(folder: Folder, study: str) -> dict[str, float]:
    checkpoints = folder.studies[study]["checkpoints"].values()
    seconds = {
        "jobs": sum(key.cpu_seconds or 0 for key in folder.keys(study)),
        "pretraining": sum(checkpoint["training_seconds"] for checkpoint in checkpoints),
    }
    return {part: round(total / 3600, 2) for part, total in seconds.items()}
