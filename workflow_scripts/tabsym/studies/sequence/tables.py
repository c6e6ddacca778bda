"""The state-space study's typeset tables."""

import pandas as pd

from tabsym.data.catalogue import OpenMLTask, all_tasks
from tabsym.reporting.style import look
from tabsym.reporting.typeset import TypesetTable
from tabsym.studies.sequence.statistics import METRICS, means_by_task
from tabsym.tables import Tables
from tabsym.wording import MISSING, decimals

METRIC_NAMES = {"auroc": "AUC", "accuracy": "Accuracy"}
MEAN_HEADINGS = {"mean": "measured", "published_mean": "published", "mean_rank": "mean rank"}


def auroc_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: AUC for each task and model."""
    return _scores_table(tables["summary"], "auroc")


def accuracy_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: accuracy for each task and model."""
    return _scores_table(tables["summary"], "accuracy")


def _scores_table(summary: pd.DataFrame, metric: str) -> TypesetTable:
    """One half of the paper's Table 4."""
    means, stds, marks, paper = (
        means_by_task(summary, metric, value) for value in ("mean", "std", "mark", "published_mean")
    )
    paper = paper.dropna(axis=1, how="all")
    measured = means.map(decimals, places=3) + "±" + stds.map(decimals, places=3).map(_no_zero)
    measured = measured.mask(means.isna(), "not_run")
    measured.loc["mean"] = means.mean(skipna=False).map(lambda mean: decimals(mean, 3))
    paper.loc["mean"] = paper.mean(skipna=False)
    shown = _headed(measured, "measured").join(_headed(paper.map(decimals, places=3), "published"))
    return TypesetTable(
        caption=(
            f"{METRIC_NAMES[metric]}: mean ± standard deviation over splits. A model has one pass "
            "unless it is an ensemble. "
            "Among the paper's three models, bold is best and underlined is not significantly "
            "worse (two-sided Wilcoxon test over splits, 0.05)."
        ),
        values=summary[summary.metric == metric],
        shown=shown,
        marks=_headed(marks, "measured"),
    )


def _no_zero(number: str) -> str:
    return number.removeprefix("0")


def _headed(table: pd.DataFrame, origin: str) -> pd.DataFrame:
    return table.rename(columns=lambda model: f"{look(model).label}\n{origin}")


def means_table(tables: Tables) -> TypesetTable:
    """Mean scores and ranks over tasks, beside the published means."""
    means = tables["means"]
    columns = {
        f"{METRIC_NAMES[metric]}\n{heading}": rows[value].map(
            lambda number, value=value: decimals(number, 2 if value == "mean_rank" else 3)
        )
        for metric in METRICS
        for rows in [means[means.metric == metric].set_index("model")]
        for value, heading in MEAN_HEADINGS.items()
    }
    shown = pd.DataFrame(columns).rename(index=lambda model: look(model).label)
    return TypesetTable(
        caption=f"Means over {means.tasks.max()} tasks.",
        values=means,
        shown=shown.loc[:, (shown != MISSING).any()],
    )


def datasets_table(tables: Tables) -> TypesetTable:
    """The paper's Table 3: the sizes of the tables."""
    datasets = tables["datasets"].copy()
    tasks = map(all_tasks().get, datasets.task)
    ids = [str(task.data_id) if isinstance(task, OpenMLTask) else "" for task in tasks]
    datasets.insert(1, "data_id", ids)
    shown = datasets.drop(columns="preset").set_index("task").astype(str).replace("", MISSING)
    return TypesetTable(
        caption=(
            "The tables, counted from the data. Features exclude the target and identifiers. "
            "The papers' tables lose their rows with a missing value."
        ),
        values=datasets,
        shown=shown.rename(columns=lambda name: name.replace("_", " ")),
    )
