"""From the files of single jobs to a study's measured tables."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from tabsym.data.store import load_dataset
from tabsym.evaluation.metrics import score_predictions
from tabsym.evaluation.timing import TIMING_COLUMNS
from tabsym.files import digest
from tabsym.networks.checkpoints import load_header
from tabsym.progress import say, with_progress
from tabsym.provenance import Header
from tabsym.studies.layout import Layout, collected_scores
from tabsym.studies.plan import StudyPlan
from tabsym.tables import load_table, save_table

CURVE_COLUMNS = ["model", "step", "train_loss", "held_out_loss", "validation_auroc", "selected"]
DATASET_COLUMNS = ["task", "rows", "features", "classes", "missing", "smallest_class", "rows_used"]


def collect(plan: StudyPlan, output: Path) -> None:
    settings, study = plan.settings, plan.study.name
    # With the old scores gone, going back to their settings collects and draws again.
    for stale in collected_scores(settings.results, study):
        stale.unlink()

    scores, environments = _scores(plan)
    details = {
        "preset": settings.preset,
        "settings": settings.portable(),
        "data_checksums": {task: load_dataset(path).checksum for task, path in plan.tables.items()},
        "checkpoints": {
            recipe: {key: value for key, value in load_header(path).items() if key != "curve"}
            for recipe, path in plan.checkpoints.items()
        },
        "computed_with": environments,
    }
    save_table(scores.assign(preset=settings.preset), output, details)


def tabulate(plan: StudyPlan, scores: Path) -> None:
    """The measured tables other than the scores, under the same header."""
    _, header = load_table(scores)
    makers = {"datasets": _datasets, "curves": _curves, "timings": _timings}
    for name, path in Layout(plan.settings.results, plan.study.name).measured.items():
        save_table(makers[name](plan).assign(preset=plan.settings.preset), path, header)


def merge_scores(results: Path, output: Path) -> None:
    studies = {path.parent.name: load_table(path) for path in collected_scores(results)}
    shared = ("preset", "definitions", "recipes")
    if len({digest([h["settings"][key] for key in shared]) for _, h in studies.values()}) > 1:
        say(
            f"Note: the studies in {output} were last run with different model settings. "
            "Its header has those of each."
        )
    scores = pd.concat([frame for frame, _ in studies.values()], ignore_index=True)
    save_table(scores, output, {"studies": {name: header for name, (_, header) in studies.items()}})


def _scores(plan: StudyPlan) -> tuple[pd.DataFrame, list[Header]]:
    """The scores, and each distinct combination of code, libraries and device behind them."""
    files = defaultdict(list)
    for job in plan.evaluations:
        files[job.task, job.model].append(job.output)
    frames, environments = [], []
    for task, model in with_progress(list(files), f"collect {plan.study.name}"):
        parts = [load_table(path) for path in files[task, model]]
        scores = score_predictions(pd.concat([predictions for predictions, _ in parts]))
        names = pd.DataFrame({"study": plan.study.name, "task": task, "model": model}, scores.index)
        frames.append(names.join(scores))
        for _, header in parts:
            environment = {key: header[key] for key in ("code", "versions", "device")}
            if environment not in environments:
                environments.append(environment)
    return pd.concat(frames, ignore_index=True), environments


def _datasets(plan: StudyPlan) -> pd.DataFrame:
    rows = []
    for task, path in plan.tables.items():
        dataset = load_dataset(path)
        missing, smallest = np.isnan(dataset.features).sum(), np.bincount(dataset.labels).min()
        used = len(dataset.complete_rows().labels)
        rows.append((task, *dataset.features.shape, dataset.classes, missing, smallest, used))
    return pd.DataFrame(rows, columns=DATASET_COLUMNS)


def _curves(plan: StudyPlan) -> pd.DataFrame:
    checkpoints = {recipe: load_header(path) for recipe, path in plan.checkpoints.items()}
    points = [
        point | {"model": recipe, "selected": point["step"] == header["selected_step"]}
        for recipe, header in checkpoints.items()
        for point in header["curve"]
    ]
    return pd.DataFrame(points, columns=CURVE_COLUMNS)


def _timings(plan: StudyPlan) -> pd.DataFrame:
    frames = [load_table(job.output)[0] for job in plan.timings]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=TIMING_COLUMNS)
