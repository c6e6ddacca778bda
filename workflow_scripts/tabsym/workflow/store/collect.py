"""The job that turns the files of single jobs into a study's scores and other measured tables."""

from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

from tabsym.files import digest
from tabsym.networks.checkpoints import load_header
from tabsym.provenance import Header
from tabsym.repeats import without_step
from tabsym.tables import load_table, save_table, table_header
from tabsym.workflow.jobs.base import Job
from tabsym.workflow.jobs.evaluate import Predictions
from tabsym.workflow.planning.study import PlannedTable
from tabsym.workflow.store.keys import Key, keys_table
from tabsym.workflow.store.records import FROM_RECORD
from tabsym.workflow.store.reuse import Reuse, is_same_table

if TYPE_CHECKING:
    import pandas as pd

DATASET_COLUMNS = ["task", "rows", "features", "classes", "missing", "smallest_class", "rows_used"]
CURVE_COLUMNS = ["model", "step", "train_loss", "held_out_loss", "validation_auroc", "selected"]
LACKING = "The baselines lack it there. To compute it, name it in `models`."
OTHER_DATA = "The baselines have other data. To compute it, run again with it in `models`."


class ProbeFile(NamedTuple):
    task: str  # empty, like the model, for a probe of no one task
    model: str
    path: Path
    table: str  # the measured table that it has rows of


class Computed(NamedTuple):
    """What a computed model's keys depend on, beside its description and the table."""

    design: str
    recipe: str | None
    packages: dict[str, str]


class CollectScores(Job):
    """It reads the files that its fields list, and no others."""

    step = "collect"
    study: str
    record: Header
    computed: dict[str, Computed]
    datasets: dict[str, Path]
    checkpoints: dict[str, Path]
    predictions: list[Predictions]
    probes: list[ProbeFile]
    planned_tables: dict[str, PlannedTable]
    measured: dict[str, Path]
    reuse: Reuse | None = None

    @property
    def name(self) -> str:
        return f"{self.step} {self.study}"

    def run(self) -> None:
        import pandas as pd

        from tabsym.data.store import content_checksum, load_dataset
        from tabsym.workflow.jobs.scoring import score_files

        datasets = {task: load_dataset(path) for task, path in self.datasets.items()}
        contents = {task: content_checksum(d.features, d.labels) for task, d in datasets.items()}
        checkpoints = {recipe: load_header(path) for recipe, path in self.checkpoints.items()}
        curves = [
            point | {"model": recipe, "selected": point["step"] == checkpoint["selected_step"]}
            for recipe, checkpoint in checkpoints.items()
            for point in checkpoint.pop("curve")
        ]
        scores, not_run = score_files(self.study, self.predictions)
        record: Header = self.record | {"data_checksums": contents, "checkpoints": checkpoints}
        record |= {"not_run": record["not_run"] + not_run, "other_data": []}
        keys = self._keys(record)

        tables = {name: pd.DataFrame() for name in self.measured.keys() - {"keys", *FROM_RECORD}}
        tables |= {
            n: pd.DataFrame(t.rows, columns=t.columns) for n, t in self.planned_tables.items()
        }
        tables |= {"scores": scores, "curves": pd.DataFrame(curves, columns=CURVE_COLUMNS)}
        for name in {probe.table for probe in self.probes}:
            parts = (_rows_of(probe) for probe in self.probes if probe.table == name)
            tables[name] = pd.concat(parts, ignore_index=True)
        key_of = {key[:2]: key.key for key in keys}
        for rows in (rows for rows in tables.values() if "task" in rows):
            rows["key"] = [key_of[pair] for pair in zip(rows.task, _models(rows), strict=True)]
        del tables["datasets"]
        if self.reuse:
            sums = {
                t: {"checksum": d.checksum, "content": contents[t]} for t, d in datasets.items()
            }
            borrowed = self.reuse.keys(sums)
            tables = {name: self.reuse.joined(name, t, borrowed) for name, t in tables.items()}
            keys += borrowed
            record = _with_borrowed(record, self.reuse, keys, sums)
            tables = {name: _in_order(rows, record) for name, rows in tables.items()}

        described = [_describe(task, dataset) for task, dataset in datasets.items()]
        tables |= {"datasets": pd.DataFrame(described, columns=DATASET_COLUMNS)}
        tables |= {"keys": keys_table(keys)} | {n: make(record) for n, make in FROM_RECORD.items()}
        preset = record["preset"]
        for name, path in self.measured.items():
            save_table(tables[name].assign(preset=preset), path, {"plan": record["plan"]})
        save_table(
            tables["scores"].assign(preset=preset), self.output, {"studies": {self.study: record}}
        )

    def _keys(self, record: Header) -> list[Key]:
        headers = defaultdict(list)
        for file in self.predictions:
            headers[file.task, file.model].append(table_header(file.path))
        for probe in self.probes:
            header = table_header(probe.path)
            headers[probe.task, probe.model or header["settings"].get("model", probe.table)].append(
                header
            )
        keys = []
        for (task, model), of_jobs in headers.items():
            key = Key(task, model, "", **_origin(of_jobs))
            if task:
                design, recipe, packages = self.computed[model]
                weights = record["checkpoints"].get(recipe, {}).get("checksum", "")
                made_of = {"table": record["data_checksums"][task], "weights": weights}
                described = record["descriptions"][model], design, record["revisions"]
                name = digest(task, model, described, made_of, packages)
                key = key._replace(key=name, packages=packages, **made_of)
            keys.append(key)
        return keys


def _origin(jobs: list[Header]) -> dict[str, Any]:
    """A fit's time is the median, so that warming up does not count."""
    fits = [seconds for header in jobs for seconds in header.get("seconds", [])]
    spent = [header["cpu_seconds"] for header in jobs if "cpu_seconds" in header]
    found = {
        field: " or ".join(dict.fromkeys(filter(None, (header.get(field) for header in jobs))))
        for field in ("commit", "code", "device")
    }
    return found | {
        "versions": jobs[-1]["versions"],
        "seconds": float(f"{median(fits):.3g}") if fits else None,
        "cpu_seconds": round(sum(spent), 1) if spent else None,
    }


def _rows_of(probe: ProbeFile) -> "pd.DataFrame":
    rows = load_table(probe.path)[0]
    return rows.assign(model=probe.model) if probe.model else rows


def _with_borrowed(record: Header, reuse: Reuse, keys: list[Key], tables: Header) -> Header:
    theirs, done = reuse.baselines.studies[reuse.study.name], {key[:2] for key in keys}
    borrowed = {key[:2] for key in keys if key.borrowed}
    stored = theirs["data_checksums"]
    other = [t for t in tables if t in stored and not is_same_table(stored[t], tables[t])]
    not_run = record["not_run"] + [
        r for r in theirs["not_run"] if (r["task"], r["model"]) in borrowed
    ]
    done |= {(row["task"], row["model"]) for row in not_run}
    not_run += [
        {"task": task, "model": model, "reason": OTHER_DATA if task in other else LACKING}
        for model in reuse.models
        for task in tables
        if (task, model) not in done
    ]
    checkpoints = {recipe: theirs["checkpoints"][recipe] for recipe in reuse.recipes}
    return record | {
        "checkpoints": checkpoints | record["checkpoints"],
        "not_run": not_run,
        "other_data": other,
    }


def _models(rows: "pd.DataFrame") -> "pd.Series":
    return rows.model.map({model: without_step(model) for model in rows.model.unique()})


def _in_order(rows: "pd.DataFrame", record: Header) -> "pd.DataFrame":
    """The order that a run which computed them all would give."""
    import numpy as np
    import pandas as pd

    if "task" not in rows or rows.empty:
        return rows
    models = pd.Index(list(record["descriptions"])).get_indexer(_models(rows))
    tasks = pd.Index(list(record["data_checksums"])).get_indexer(rows.task)
    return rows.iloc[np.lexsort([tasks, models])].reset_index(drop=True)


def _describe(task: str, dataset: Any) -> dict[str, Any]:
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
