"""The job that turns the files of single jobs into a study's scores and other measured tables."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tabsym.files import digest
from tabsym.networks.checkpoints import load_header
from tabsym.provenance import Header
from tabsym.tables import load_table, save_table
from tabsym.workflow.header_tables import FROM_HEADER
from tabsym.workflow.jobs import Job
from tabsym.workflow.model_jobs import Predictions

if TYPE_CHECKING:
    from tabsym.data.store import Dataset

DATASET_COLUMNS = ["task", "rows", "features", "classes", "missing", "smallest_class", "rows_used"]
CURVE_COLUMNS = ["model", "step", "train_loss", "held_out_loss", "validation_auroc", "selected"]
ENVIRONMENT = ("code", "versions", "device")


class PlannedTable(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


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

    @property
    def name(self) -> str:
        return f"{self.step} {self.study}"

    def run(self) -> None:
        import pandas as pd

        from tabsym.data.store import load_dataset
        from tabsym.workflow.scoring import score_files

        scores, headers, not_run = score_files(self.study, self.predictions)
        probes = [(name, *load_table(path)) for name, path in self.probes]
        headers += [header for *_, header in probes if "device" in header]
        environments = ({key: header[key] for key in ENVIRONMENT} for header in headers)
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
        }

        tables = {
            "datasets": pd.DataFrame(datasets, columns=DATASET_COLUMNS),
            "curves": pd.DataFrame(curves, columns=CURVE_COLUMNS),
            **{name: make(header) for name, make in FROM_HEADER.items()},
            **{n: pd.DataFrame(t.rows, columns=t.columns) for n, t in self.planned_tables.items()},
        }
        for name in {name for name, _ in self.probes}:
            parts = [rows for of_table, rows, _ in probes if of_table == name]
            tables[name] = pd.concat(parts, ignore_index=True)
        save_table(scores.assign(preset=header["preset"]), self.output, header)
        for name, path in self.measured.items():
            save_table(tables[name].assign(preset=header["preset"]), path, header)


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
