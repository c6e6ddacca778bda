"""The job that turns the files of single jobs into a study's scores and other measured tables."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.evaluation.protocols import Cell
from tabsym.files import digest
from tabsym.networks.checkpoints import load_header
from tabsym.progress import say, with_progress
from tabsym.provenance import Header
from tabsym.results.folder import Folder
from tabsym.results.keys import Key, keys_table
from tabsym.results.records import tables_of
from tabsym.tables import load_table, table_header
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.planning.loan import Loan
from tabsym.workflow.planning.study import PlannedTable
from tabsym.workflow.store.saving import save_study

if TYPE_CHECKING:
    import pandas as pd

    from tabsym.data.store import Dataset

CURVE_COLUMNS = ["model", "step", "train_loss", "held_out_loss", "validation_auroc", "selected"]


class Result(NamedTuple):
    """The files of one model on one task, or of a probe of no task."""

    task: str
    model: str
    table: str  # the measured table that it has rows of
    files: list[Path]
    cells: list[str]  # for each file of predictions, a digest of the cells that it must hold
    key: str = ""
    packages: dict[str, str] = {}  # noqa: RUF012


class CollectScores(Job):
    """It reads the files that its fields list, and no others."""

    step = "collect"
    study: str
    record: Header
    results: list[Result]
    datasets: dict[str, Path]
    weights: dict[str, Path]  # by model
    curves: dict[str, Path]  # the checkpoints, by recipe
    planned_tables: dict[str, PlannedTable]
    loan: Loan | None = None

    def run(self) -> None:
        import pandas as pd

        from tabsym.data.store import content_checksum, load_dataset

        datasets = {task: load_dataset(path) for task, path in self.datasets.items()}
        contents = {task: content_checksum(d.features, d.labels) for task, d in datasets.items()}
        checkpoints = {recipe: load_header(path) for recipe, path in self.curves.items()}
        curves = [
            point | {"model": recipe, "selected": point["step"] == checkpoint["selected_step"]}
            for recipe, checkpoint in checkpoints.items()
            for point in checkpoint.pop("curve")
        ]
        notes = [n for path in self.datasets.values() for n in table_header(path).get("notes", ())]
        record: Header = self.record | {"data_checksums": contents, "checkpoints": checkpoints}
        record["notes"] = notes
        weights = {model: load_header(path) for model, path in self.weights.items()}
        for model, header in weights.items():
            record["descriptions"][model]["parameters"] = header["parameters"]

        keys = [self._key(result, contents, weights) for result in self.results]
        tables = self._measured(keys, record["not_run"])
        tables["curves"] = pd.DataFrame(curves, columns=CURVE_COLUMNS)
        if self.loan:
            keys += _borrow(self.loan, tables, record)
        described = tables_of(record, set(tables["scores"].model))
        if self.loan:
            tables = {name: _in_order(t, record, described["models"]) for name, t in tables.items()}
        sizes = pd.DataFrame(_sizes(task, dataset) for task, dataset in datasets.items())
        tables |= described | {"datasets": sizes, "keys": keys_table(keys)}
        results = self.output.parents[1]
        # This tells a folder that was computed here from a copy of someone's tables.
        (results / "jobs" / self.study).mkdir(parents=True, exist_ok=True)
        save_study(results, self.study, tables, record)

    def _measured(self, keys: list[Key], not_run: list[Header]) -> dict[str, "pd.DataFrame"]:
        import pandas as pd

        from tabsym.evaluation.scoring import SCORE_COLUMNS, score_files

        parts = defaultdict(list)
        results = [r._replace(key=key.key) for r, key in zip(self.results, keys, strict=True)]
        for task, model, table, files, cells, key, _ in with_progress(
            results, f"score {self.study}"
        ):
            if table != "scores":
                rows = load_table(files[0])[0]
                parts[table].append(rows.assign(key=key) if task else rows)
                continue
            for file, expected in zip(files, cells, strict=True):
                _check_cells(file, task, expected)
            try:
                scores = score_files(files).assign(study=self.study, task=task, key=key)
                parts[table].append(scores[SCORE_COLUMNS])
            except BeyondLimitsError as reason:
                not_run.append({"task": task, "model": model, "reason": str(reason)})
        tables = {name: pd.DataFrame() for name in self.record["measured"]}
        tables["scores"] = pd.DataFrame(columns=SCORE_COLUMNS)
        for name, planned in self.planned_tables.items():
            tables[name] = pd.DataFrame(planned.rows, columns=planned.columns)
        return tables | {name: pd.concat(rows, ignore_index=True) for name, rows in parts.items()}

    def _key(self, result: Result, contents: dict[str, str], weights: dict[str, Header]) -> Key:
        """A fit's time is the median, so that warming up does not count."""
        jobs = list(map(table_header, result.files))
        fits = [seconds for header in jobs for seconds in header.get("seconds", [])]
        origin: dict[str, Any] = {
            field: " or ".join(dict.fromkeys(filter(None, (header.get(field) for header in jobs))))
            for field in ("commit", "code", "device", "weights")
        }
        released = origin.pop("weights")  # unknown at planning, when the file was not yet here
        return Key(
            *(result.task, result.model, digest(result.key, released) if released else result.key),
            table=contents.get(result.task, ""),
            weights=weights.get(result.model, {}).get("checksum", released),
            packages=result.packages,
            versions=jobs[-1]["versions"],
            seconds=float(f"{median(fits):.3g}") if fits else None,
            cpu_seconds=round(sum(header.get("cpu_seconds", 0) for header in jobs), 1),
            files=[str(path.relative_to(self.output.parents[1])) for path in result.files],
            **origin,
        )


def digest_of_cells(cells: Iterable[tuple[Any, ...]]) -> str:
    return digest(sorted(set(cells)))


def _check_cells(file: Path, task: str, expected: str) -> None:
    rows, header = load_table(file, list(Cell._fields))
    found = header["settings"]["task"], digest_of_cells(rows.itertuples(index=False))
    if found != (task, expected) and "not_run" not in header:
        raise TabsymError(f"{file} does not hold its job's cells. Delete it and run again.")


def _borrow(loan: Loan, tables: dict[str, "pd.DataFrame"], record: Header) -> list[Key]:
    """Add the borrowed rows to `tables` and what is known of them to `record`."""
    folder = Folder(loan.folder)
    theirs = folder.studies[loan.study]
    if theirs["plan"] != loan.plan:
        raise TabsymError(f"{loan.folder} has changed since this run began. Run again.")
    keys = loan.keys(folder.keys(loan.study), record["data_checksums"], record["measured"])
    stored, pairs = folder.measured(loan.study), set(loan.pairs)
    for name, rows in tables.items():
        tables[name] = loan.joined(name, rows, stored[name], keys, theirs)
    checkpoints = {recipe: theirs["checkpoints"][recipe] for recipe in loan.recipes}
    record["checkpoints"] = checkpoints | record["checkpoints"]
    record["not_run"] += [row for row in theirs["not_run"] if (row["task"], row["model"]) in pairs]
    if loan.other_data:
        record["notes"].append(
            f"On {', '.join(loan.other_data)} the data differ from those of the baselines, so "
            "nothing is borrowed there. Only the models that ran here are compared on those data."
        )
        say(f"Note: {record['notes'][-1]}")
    return keys


def _in_order(rows: "pd.DataFrame", record: Header, models: "pd.DataFrame") -> "pd.DataFrame":
    """Sort the rows as a run that computed them all would have."""
    import numpy as np
    import pandas as pd

    if "task" not in rows or rows.empty:
        return rows
    places = models.set_index("model").snapshot_of.eq("").cumsum()
    tasks = pd.Index(list(record["data_checksums"])).get_indexer(rows.task)
    return rows.iloc[np.lexsort([tasks, rows.model.map(places)])].reset_index(drop=True)


def _sizes(task: str, dataset: "Dataset") -> dict[str, Any]:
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
    }
