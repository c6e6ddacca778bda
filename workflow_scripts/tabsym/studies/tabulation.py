"""A study's measured tables other than its scores. They carry the header of the scores."""

from pathlib import Path

import numpy as np
import pandas as pd

from tabsym.data.store import load_dataset
from tabsym.evaluation.timing import TIMING_COLUMNS
from tabsym.networks.checkpoints import load_header
from tabsym.studies.archive import FROM_HEADER
from tabsym.studies.layout import Layout
from tabsym.studies.plan import StudyPlan
from tabsym.tables import load_table, save_table

COLUMNS = {
    "datasets": ["task", "rows", "features", "classes", "missing", "smallest_class", "rows_used"],
    "curves": ["model", "step", "train_loss", "held_out_loss", "validation_auroc", "selected"],
    "experiments": ["experiment", "recipe", "geometry"],
    "timings": TIMING_COLUMNS,
}


def tabulate(plan: StudyPlan, scores: Path) -> None:
    _, header = load_table(scores)
    makers = {"datasets": _datasets, "curves": _curves, "experiments": _experiments}
    for name, path in Layout(plan.settings.results, plan.study.name).measured.items():
        if name in FROM_HEADER:
            table = FROM_HEADER[name](header)
        elif parts := [load_table(job.output)[0] for job in plan.probes if job.table_name == name]:
            table = pd.concat(parts, ignore_index=True)
        else:
            rows = makers[name](plan) if name in makers else []
            table = pd.DataFrame(rows, columns=COLUMNS[name])
        save_table(table.assign(preset=plan.settings.preset), path, header)


def _datasets(plan: StudyPlan) -> list[tuple[object, ...]]:
    rows = []
    for task, path in plan.tables.items():
        dataset = load_dataset(path)
        missing, smallest = np.isnan(dataset.features).sum(), np.bincount(dataset.labels).min()
        used = len(dataset.used_rows().labels)
        rows.append((task, *dataset.features.shape, dataset.classes, missing, smallest, used))
    return rows


def _curves(plan: StudyPlan) -> list[dict[str, object]]:
    checkpoints = {recipe: load_header(path) for recipe, path in plan.checkpoints.items()}
    return [
        point | {"model": recipe, "selected": point["step"] == header["selected_step"]}
        for recipe, header in checkpoints.items()
        for point in header["curve"]
    ]


def _experiments(plan: StudyPlan) -> list[tuple[object, ...]]:
    settings, recipes = plan.settings.prior, plan.settings.recipes
    geometries = {recipes[recipe].prior: name for name, recipe in settings.geometries.items()}
    return [
        (experiment, recipe, geometries.get(recipes[recipe].prior, ""))
        for experiment, members in settings.experiments
        for recipe in members
        if recipe in plan.checkpoints
    ]
