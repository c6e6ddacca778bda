"""The sequence study's typeset tables, findings and effects. A docstring is a caption."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from tabsym.data.catalogue import OpenMLTask, all_tasks
from tabsym.models.names import RESIZED, SIZES
from tabsym.reporting.effects import Conclusion, Effect
from tabsym.reporting.paired import paired_table  # noqa: F401 (its rule names it)
from tabsym.reporting.prose import Findings, describe_tests
from tabsym.reporting.seeds import describe_seeds
from tabsym.reporting.selection import narrowed
from tabsym.reporting.style import LOOKS, in_millions, label_of
from tabsym.reporting.typeset import TypesetTable, best_marks, pretraining_column, pretraining_note
from tabsym.studies import published
from tabsym.studies.sequence import label_control, statistics
from tabsym.studies.sequence.statistics import HYDRA, MAMBA, METRIC_NAMES, means_by_task
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, decimals, plus_minus

MEAN_HEADINGS = {"mean": "measured", "published_mean": "published", "mean_rank": "mean rank"}


def auroc_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: AUROC for each task and model."""
    return _scores_table(tables, "auroc")


def accuracy_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: accuracy for each task and model."""
    return _scores_table(tables, "accuracy")


def _scores_table(tables: Tables, metric: str) -> TypesetTable:
    """One half of the paper's Table 4, with its marks among all the models that are shown."""
    scores = statistics.single_passes(tables)
    summary = statistics.summarise(scores, tables["models"], list(scores.model.unique()), [metric])
    means, stds, marks, paper = (
        means_by_task(summary, metric, value) for value in ("mean", "std", "mark", "published_mean")
    )
    measured = means.apply(lambda own: own.combine(stds[own.name], partial(plus_minus, places=3)))
    measured = measured.mask(means.isna(), "not_run")
    shared = means.dropna()
    last = "mean" if len(shared) == len(means) else f"mean of {len(shared)} shared"
    measured.loc[last] = shared.mean().map(lambda mean: decimals(mean, 3))
    marks.loc[last] = best_marks(shared.mean(), 3)
    paper.loc[last] = paper.loc[shared.index].mean(skipna=False)
    paper = paper.dropna(axis=1, how="all")
    shown = _headed(measured, "measured").join(_headed(paper.map(decimals, places=3), "published"))
    return TypesetTable(
        caption=(
            f"{METRIC_NAMES[metric]}: mean ± standard deviation over splits. A model has one pass "
            "unless it is an ensemble. "
            "Among the measured columns, bold is best and underlined is not significantly "
            "worse (two-sided Wilcoxon test over splits, 0.05)."
        ),
        values=summary,
        shown=shown,
        marks=_headed(marks, "measured"),
    )


def _headed(table: pd.DataFrame, origin: str) -> pd.DataFrame:
    return table.rename(columns=lambda model: f"{label_of(model)}\n{origin}")


def means_table(tables: Tables) -> TypesetTable:
    """Mean scores and ranks over tasks, beside the published means."""
    means, marks = statistics.shared_means(tables), {}
    models, columns = means.model.unique(), {}
    for metric, rows in means.set_index("model").groupby("metric", sort=False):
        for value, heading in MEAN_HEADINGS.items():
            name, places = f"{METRIC_NAMES[metric]}\n{heading}", 2 if value == "mean_rank" else 3
            columns[name] = [decimals(number, places) for number in rows[value]]
            if value != "published_mean":
                marks[name] = best_marks(rows[value], places, lowest=value == "mean_rank").array
    labels = pd.Index([label_of(model) for model in models], name="model")
    shown = pd.DataFrame(columns | pretraining_column(models), labels)
    return TypesetTable(
        caption=f"Means over the {counted(means.tasks.max(), 'task')} that the models share."
        + pretraining_note(models),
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
    shown = datasets.set_index("task").astype(str).replace("", MISSING)
    return TypesetTable(
        caption=(
            "The tables, counted from the data. Features exclude the target and identifiers. "
            "The papers' tables lose their rows with a missing value."
        ),
        values=datasets,
        shown=shown.rename(columns=lambda name: name.replace("_", " ")),
    )


def findings(tables: Tables) -> Findings:
    overview = means_table(narrowed(tables))
    title = f"State-space study: means over {counted(overview.values.tasks.max(), 'task')}"
    return Findings(title, overview.shown, list(_sentences(tables)))


def _sentences(tables: Tables) -> Iterator[str]:
    def statement(test: Any) -> str:
        return " has a higher AUROC than ".join(map(label_of, statistics.PAIRS[test.contrast]))

    yield from describe_tests(tables["tests"], statement)
    yield from describe_seeds(tables["seeds"], lambda _: "lead in AUROC")
    recipes, rcp = tables["recipes"], tables["rcp"]
    if recipes.start.eq("in_context").any() and len(own := recipes.recipe[recipes.start == "own"]):
        yield (
            f"This comparison is unequal: {', '.join(own)} began from its own initialisation, and "
            "the built-in mixers from `in_context_start`."
        )
    for model, curve in rcp.sort_values("members", kind="stable").groupby("model", sort=False):
        first, last = curve.iloc[0], curve.iloc[-1]
        yield (
            f"{label_of(model)}, from {first.members} to {counted(last.members, 'permutation')}: "
            f"KL between two shuffles {first.kl:.2g} to {last.kl:.2g}, accuracy "
            f"{first.accuracy:.3f} to {last.accuracy:.3f}."
        )
    yield from label_control.described(tables["label_control"])
    for timed in tables["speed"].query("status == 'ok'").groupby("model").tail(1).itertuples():
        yield (
            f"{label_of(timed.model)} was timed up to {timed.rows:,} rows, which took "
            f"{timed.median_seconds:.2g} s and {timed.peak_mb:,.0f} MiB on {timed.device}."
        )


LEADS = [
    *((statistics.TRANSFORMER, HYDRA), (HYDRA, MAMBA), (HYDRA, statistics.MAMBA2)),
    *((network, "logistic") for network in (statistics.TRANSFORMER, HYDRA, MAMBA)),
    *(("gram_pfn", "rank_pfn"), ("rank_pfn", "xgboost_tuned")),
]
CONCLUSIONS = {
    (HYDRA, MAMBA): Conclusion(
        "Hydra's AUROC minus Mamba's is {}",
        "Both are far smaller than the paper's, and have our additions to its recipe.",
    ),
    ("rank_pfn", "xgboost_tuned"): Conclusion(
        "Rank PFN keeps every symmetry but rotation, and its AUROC minus a lightly tuned XGBoost's "
        "is {}",
        "Its prototypes had seen the papers' tables.",
    ),
}


def effects(evidence: Tables) -> Iterator[Effect]:
    auroc = means_by_task(evidence["sequence_summary"], "auroc")
    theirs = means_by_task(published.sequence_scores(), "auroc", "published_mean")
    parameters = evidence["sequence_models"].set_index("model").parameters
    is_papers = set(auroc.index) == set(theirs.index)
    unsaid = dict(CONCLUSIONS)  # each goes to the largest size that ran
    for pair, size in product(LEADS, SIZES):
        first, second = (statistics.as_published(b, size) if b in RESIZED else b for b in pair)
        if not {first, second} <= set(auroc) or (size and pair[0] not in RESIZED):
            continue
        by_task = auroc[first] - auroc[second]
        finding = " minus ".join(LOOKS[b].label if b in RESIZED else label_of(b) for b in pair)
        sample = counted(by_task.count(), "task")
        if pair[0] in RESIZED:
            sample += f", {in_millions(parameters[first])} parameters"
        has_published = is_papers and set(pair) <= set(theirs)
        lead = theirs[pair[0]] - theirs[pair[1]] if has_published else None
        yield Effect(finding, sample, "difference", by_task, lead, unsaid.pop(pair, None))
