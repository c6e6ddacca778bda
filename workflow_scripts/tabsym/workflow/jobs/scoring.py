"""From files of predictions to rows of scores."""

from collections import defaultdict
from itertools import groupby

import pandas as pd

from tabsym.data.splits import UNDEFINED
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.evaluation.metrics import score_predictions
from tabsym.evaluation.protocols import Cell
from tabsym.progress import with_progress
from tabsym.provenance import Header
from tabsym.tables import load_table
from tabsym.workflow.jobs.evaluate import Predictions

SCORE_COLUMNS = [
    *("study", "task", "model", *Cell._fields, "members"),
    *("auroc", "accuracy", "log_loss", "brier", "mean_change", "max_change", "kl"),
]


def score_files(study: str, files: list[Predictions]) -> tuple[pd.DataFrame, list[Header]]:
    """The scores, and what did not run."""
    groups = defaultdict(list)
    for file in files:
        groups[file.task, file.model].append(file)
    frames, not_run = [], []
    for task, model in with_progress(list(groups), f"collect {study}"):
        try:
            scores = _scores_of(groups[task, model])
        except BeyondLimitsError as reason:
            not_run.append({"task": task, "model": model, "reason": str(reason)})
        else:
            frames.append(scores.assign(study=study, task=task)[SCORE_COLUMNS])
    scores = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=SCORE_COLUMNS)
    return scores, not_run


def _scores_of(files: list[Predictions]) -> pd.DataFrame:
    """Of one model on one task. Only one seed's predictions are in memory at a time."""
    by_variant = defaultdict(list)
    for _, of_seed in groupby(files, key=lambda file: file.cells[0].seed):
        for variant, cells in pd.concat(map(_predictions, of_seed)).groupby("model", sort=False):
            by_variant[variant].append(score_predictions(cells).assign(model=variant))
    order = [*Cell._fields, "members"]
    scores = pd.concat(pd.concat(parts).sort_values(order) for parts in by_variant.values())
    if scores.auroc.isna().any():  # a job file of format 1 may hold such predictions
        raise BeyondLimitsError(UNDEFINED)
    return scores


def _predictions(file: Predictions) -> pd.DataFrame:
    predictions, header = load_table(file.path)
    if "not_run" in header:
        raise BeyondLimitsError(header["not_run"])
    found = predictions.filter(items=Cell._fields).itertuples(index=False, name=None)
    if set(found) != set(file.cells):
        raise TabsymError(f"{file.path} does not hold its job's cells. Delete it and run again.")
    # The name is the job's. Only snapshots add to it, as in `column_pfn@300`.
    names = predictions.get("model", pd.Series("", predictions.index))
    return predictions.assign(model=file.model + names.str.replace("^[^@]*", "", regex=True))
