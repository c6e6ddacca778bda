"""The state-space study's typeset tables."""

import pandas as pd

from tabsym.data.catalogue import OpenMLTask, all_tasks
from tabsym.reporting.style import look
from tabsym.reporting.typeset import TypesetTable, best_marks
from tabsym.studies.sequence.statistics import means_by_task, shared_means, single_passes, summarise
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, decimals

METRIC_NAMES = {"auroc": "AUC", "accuracy": "Accuracy"}
MEAN_HEADINGS = {"mean": "measured", "published_mean": "published", "mean_rank": "mean rank"}


def auroc_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: AUC for each task and model."""
    return _scores_table(tables, "auroc")


def accuracy_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: accuracy for each task and model."""
    return _scores_table(tables, "accuracy")


def _scores_table(tables: Tables, metric: str) -> TypesetTable:
    """One half of the paper's Table 4, with its marks among all the models that are shown."""
    scores = single_passes(tables)
    summary = summarise(scores, list(scores.model.unique()), [metric])
    means, stds, marks, paper = (
        means_by_task(summary, metric, value) for value in ("mean", "std", "mark", "published_mean")
    )
    paper = paper.dropna(axis=1, how="all")
    measured = means.map(decimals, places=3) + "±" + stds.map(decimals, places=3).map(_no_zero)
    measured = measured.mask(means.isna(), "not_run")
    shared = means.dropna()
    last = "mean" if len(shared) == len(means) else f"mean of {len(shared)} shared"
    measured.loc[last] = shared.mean().map(lambda mean: decimals(mean, 3))
    marks.loc[last] = best_marks(shared.mean(), 3)
    paper.loc[last] = paper.loc[shared.index].mean(skipna=False)
    shown = _headed(measured, "measured").join(_headed(paper.map(decimals, places=3), "published"))
    return TypesetTable(
        caption=(
            f"{METRIC_NAMES[metric]}: mean ± standard deviation over splits. A model has one pass "
            "unless it is an ensemble. "
            "Among the measured columns, bold is best and underlined is not significantly "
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
    means, columns, marks = shared_means(tables), {}, {}
    for metric, rows in means.set_index("model").groupby("metric", sort=False):
        for value, heading in MEAN_HEADINGS.items():
            name, places = f"{METRIC_NAMES[metric]}\n{heading}", 2 if value == "mean_rank" else 3
            columns[name] = [decimals(number, places) for number in rows[value]]
            if value != "published_mean":
                marks[name] = best_marks(rows[value], places, lowest=value == "mean_rank").array
    labels = pd.Index([look(model).label for model in means.model.unique()], name="model")
    shown = pd.DataFrame(columns, labels)
    return TypesetTable(
        caption=f"Means over the {counted(means.tasks.max(), 'task')} that the models share.",
        values=means,
        shown=shown.loc[:, (shown != MISSING).any() | (shown.columns == shown.columns[0])],
        marks=pd.DataFrame(marks, labels),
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
