"""The job that copies a finished run to where the reference results are kept."""

import json
from pathlib import Path

from tabsym.files import write_bytes, write_text
from tabsym.workflow.archive import Archive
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

    def run(self) -> None:
        folder, headers = self.output.parent, Archive(self.results).studies
        for pattern in KEPT:
            wanted = [path.relative_to(self.results) for path in self.results.glob(pattern)]
            for path in wanted:
                write_bytes(folder / path, (self.results / path).read_bytes())
            for stale in set(folder.glob(pattern)) - {folder / path for path in wanted}:
                stale.unlink()
        write_text(self.output, json.dumps(headers, indent=1) + "\n")
