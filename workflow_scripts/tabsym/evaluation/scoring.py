"""From files of predictions to rows of scores."""

from collections import defaultdict
from itertools import groupby
from pathlib import Path

import pandas as pd

from tabsym.errors import BeyondLimitsError
from tabsym.evaluation.metrics import score_predictions
from tabsym.evaluation.protocols import Cell
from tabsym.tables import load_table

SCORE_COLUMNS = [
    *("study", "task", "model", *Cell._fields, "members"),
    *("auroc", "accuracy", "log_loss", "brier", "mean_change", "max_change", "kl", "key"),
]


def score_files(files: list[Path]) -> pd.DataFrame:
    """Score one model on one task. Only one seed's predictions are in memory at a time."""
    by_variant = defaultdict(list)
    for _, of_seed in groupby(map(_predictions, files), key=lambda cells: cells.seed.iloc[0]):
        for variant, cells in pd.concat(of_seed).groupby("model", sort=False):
            by_variant[variant].append(score_predictions(cells).assign(model=variant))
    order = [*Cell._fields, "members"]
    return pd.concat(pd.concat(parts).sort_values(order) for parts in by_variant.values())


def _predictions(file: Path) -> pd.DataFrame:
    predictions, header = load_table(file)
    if "not_run" in header:
        raise BeyondLimitsError(header["not_run"])
    return predictions
