"""The job that turns the files of single jobs into a study's scores and other measured tables."""

from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from tabsym.files import digest
from tabsym.networks.checkpoints import load_header
from tabsym.provenance import Header
from tabsym.tables import load_table, save_table, table_header
from tabsym.workflow.borrowing import Loan
from tabsym.workflow.header_tables import FROM_HEADER
from tabsym.workflow.jobs import Job
from tabsym.workflow.model_jobs import Predictions
from tabsym.workflow.study import PlannedTable

if TYPE_CHECKING:
    from tabsym.data.store import Dataset

DATASET_COLUMNS = ["task", "rows", "features", "classes", "missing", "smallest_class", "rows_used"]
CURVE_COLUMNS = ["model", "step", "train_loss", "held_out_loss", "validation_auroc", "selected"]
ENVIRONMENT = ("code", "commit", "versions", "device")


class CollectScores(Job):
    """It reads the files that its fields list, and no others. All its tables share one header."""

    step = "collect"
    study: str
    header: Header
    datasets: dict[str, Path]
    checkpoints: dict[str, Path]
    predictions: list[Predictions]
    probes: list[tuple[str, Path]]  # the name of a measured table, and a file with some of its rows
    planned_tables: dict[str, PlannedTable]
    measured: dict[str, Path]
    loan: Loan | None = None

    @property
    def name(self) -> str:
        return f"{self.step} {self.study}"

    def run(self) -> None:
        import pandas as pd

        from tabsym.data.store import load_dataset
        from tabsym.workflow.scoring import score_files

        scores, headers, not_run = score_files(self.study, self.predictions)
        evaluations = [(file, table_header(file.path)) for file in self.predictions]
        probes = [(name, *load_table(path)) for name, path in self.probes]
        headers += [header for *_, header in probes if "device" in header]
        environments = ({key: header.get(key) for key in ENVIRONMENT} for header in headers)
        checkpoints = {recipe: load_header(path) for recipe, path in self.checkpoints.items()}
        curves = [
            point | {"model": recipe, "selected": point["step"] == checkpoint["selected_step"]}
            for recipe, checkpoint in checkpoints.items()
            for point in checkpoint.pop("curve")
        ]
        datasets = [_describe(task, load_dataset(path)) for task, path in self.datasets.items()]
        header = self.header | {
            "data_checksums": {row["task"]: row["checksum"] for row in datasets},
            "checkpoints": checkpoints,
            "computed_with": list({digest(one): one for one in environments}.values()),
            "not_run": self.header["not_run"] + not_run,
            "seconds": _seconds_of_a_fit(evaluations),
            "cpu_seconds": _cpu_seconds(
                [(file.model, header) for file, header in evaluations]
                + [(header["settings"].get("model", name), header) for name, _, header in probes]
            ),
        }

        tables = {name: pd.DataFrame() for name in self.measured if name not in FROM_HEADER} | {
            "scores": scores,
            "datasets": pd.DataFrame(datasets, columns=DATASET_COLUMNS),
            "curves": pd.DataFrame(curves, columns=CURVE_COLUMNS),
            **{n: pd.DataFrame(t.rows, columns=t.columns) for n, t in self.planned_tables.items()},
        }
        for name in {name for name, _ in self.probes}:
            parts = [rows for of_table, rows, _ in probes if of_table == name]
            tables[name] = pd.concat(parts, ignore_index=True)
        if self.loan:
            tables, header = self.loan.joined(tables, header)
        tables |= {name: make(header) for name, make in FROM_HEADER.items()}
        for name, path in {"scores": self.output, **self.measured}.items():
            save_table(tables[name].assign(preset=header["preset"]), path, header)


def _seconds_of_a_fit(evaluations: list[tuple[Predictions, Header]]) -> list[Header]:
    """The median CPU time of a fit and its prediction, so that warming up does not count."""
    times = defaultdict[tuple[str, str], list[float]](list)
    for file, header in evaluations:
        times[file.task, file.model] += header.get("seconds", [])
    return [
        {"task": task, "model": model, "seconds": float(f"{median(seconds):.3g}")}
        for (task, model), seconds in times.items()
        if seconds
    ]


def _cpu_seconds(jobs: list[tuple[str, Header]]) -> dict[str, float]:
    """That of whole jobs, by their model or else their table. Version 1 recorded none."""
    totals = defaultdict[str, float](float)
    for name, header in jobs:
        if "cpu_seconds" in header:
            totals[name] += header["cpu_seconds"]
    return {name: round(seconds, 1) for name, seconds in totals.items()}


def _describe(task: str, dataset: "Dataset") -> dict[str, Any]:
    import numpy as np

    rows, features = dataset.features.shape
    return {
        "task": task,
        "rows": rows,
        "features": features,
        "classes": dataset.classes,
        "missing": np.isnan(dataset.features).sum(),
        "smallest_class": np.bincount(dataset.labels).min(),
        "rows_used": len(dataset.used_rows().labels),
        "checksum": dataset.checksum,
    }
