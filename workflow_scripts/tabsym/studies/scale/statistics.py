"""The control's statistics, as they were fixed before any of its scores was computed."""

import numpy as np
import pandas as pd

from tabsym.evaluation.protocols import SCALES
from tabsym.statistics import compare_across_tasks
from tabsym.studies import published
from tabsym.studies.rotation.statistics import (
    COLUMN_MODELS,
    SMALLEST_STD,
    separation,
    stds_under,
    summarise,
)
from tabsym.tables import Tables

EXPLORATORY, CONFIRMATORY = "the paper's tasks", "the new tasks"
SEPARATED = "On raw columns, the column models' rotation_std is above the others'"
SPREADS_MORE = "{}'s rotation_std is larger on raw columns than on z-scores"
SCORES_LESS = "The column models' rotated AUROC is lower on raw columns than on z-scores"


def control(tables: Tables) -> Tables:
    summary = summarise(tables["scores"]).eval("rotated_auroc = auroc - auroc_drop")
    is_papers = summary.task.isin(published.rotation_stds().index)
    summary["sample"] = np.where(is_papers, EXPLORATORY, CONFIRMATORY)
    groups = summary.groupby(["sample", "protocol", "model"], sort=False, as_index=False)
    medians = groups.agg(
        tasks=("task", "size"),
        **{value: (value, "median") for value in ("rotation_std", "auroc", "rotated_auroc")},
    )
    separations = [
        separation(_stds(protocol, rows)).assign(sample=sample, protocol=protocol)
        for sample, rows in summary.groupby("sample", sort=False)
        for protocol in SCALES
    ]
    return {"summary": summary, "medians": medians, "separation": pd.concat(separations)}


def wilcoxon(tables: Tables) -> Tables:
    """Test on the new tasks alone, since the paper's nine suggested the hypotheses."""
    summary = tables["summary"].query("sample == @CONFIRMATORY")
    raw, usual = (_stds(protocol, summary) for protocol in ("raw_columns", "coupled"))
    ratios = (raw / usual).reindex(columns=COLUMN_MODELS)
    raw_auroc, usual_auroc = (
        stds_under(protocol, summary, "rotated_auroc").reindex(columns=COLUMN_MODELS)
        for protocol in ("raw_columns", "coupled")
    )
    contrasts = {
        SEPARATED: np.log(separation(raw).factor),
        **{SPREADS_MORE.format(model): np.log(ratios[model]) for model in COLUMN_MODELS},
        SCORES_LESS: (usual_auroc - raw_auroc).mean(axis=1, skipna=False),
    }
    return {"tests": compare_across_tasks(contrasts)}


def _stds(protocol: str, summary: pd.DataFrame) -> pd.DataFrame:
    return stds_under(protocol, summary).astype(float).clip(lower=SMALLEST_STD)
