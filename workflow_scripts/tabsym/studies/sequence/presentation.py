"""The sequence study's typeset tables, findings and effects. A docstring is a caption."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from tabsym.data.catalogue import OpenMLTask, all_tasks
from tabsym.models.names import RESIZED, SIZES, Name, with_full_attention
from tabsym.reporting.effects import Effect
from tabsym.reporting.ledger.claim import Paper
from tabsym.reporting.paired import paired_table  # noqa: F401 (its rule names it)
from tabsym.reporting.prose import Findings, describe_tests
from tabsym.reporting.seeds import on_every_headline
from tabsym.reporting.selection import narrowed
from tabsym.reporting.style import LOOKS, in_millions, look
from tabsym.reporting.typeset import TypesetTable, best_marks, pretraining_column, pretraining_note
from tabsym.studies import published
from tabsym.studies.sequence import claims, label_control, statistics
from tabsym.studies.sequence.statistics import (
    HYDRA,
    MAMBA,
    MAMBA2,
    METRIC_NAMES,
    TRANSFORMER,
    as_published,
    means_by_task,
    shared_means,
    single_passes,
    summarise,
)
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, decimals

MEAN_HEADINGS = {"mean": "measured", "published_mean": "published", "mean_rank": "mean rank"}


def auroc_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: AUROC for each task and model."""
    return _scores_table(tables, "auroc")


def accuracy_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: accuracy for each task and model."""
    return _scores_table(tables, "accuracy")


def _scores_table(tables: Tables, metric: str) -> TypesetTable:
    """One half of the paper's Table 4, with its marks among all the models that are shown."""
    scores = single_passes(tables)
    summary = summarise(scores, tables["models"], list(scores.model.unique()), [metric])
    means, stds, marks, paper = (
        means_by_task(summary, metric, value) for value in ("mean", "std", "mark", "published_mean")
    )
    measured = means.map(decimals, places=3) + "±" + stds.map(decimals, places=3).map(_no_zero)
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
    means, marks = shared_means(tables), {}
    models, columns = means.model.unique(), {}
    for metric, rows in means.set_index("model").groupby("metric", sort=False):
        for value, heading in MEAN_HEADINGS.items():
            name, places = f"{METRIC_NAMES[metric]}\n{heading}", 2 if value == "mean_rank" else 3
            columns[name] = [decimals(number, places) for number in rows[value]]
            if value != "published_mean":
                marks[name] = best_marks(rows[value], places, lowest=value == "mean_rank").array
    labels = pd.Index([look(model).label for model in models], name="model")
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
    sentences = [
        *describe_tests(
            tables["tests"].assign(contrast=lambda tests: "AUROC of " + tests.contrast)
        ),
        *on_every_headline(tables, "lead in AUROC"),
        *_unequal_starts(tables["recipes"]),
        *_order_dependence(tables["rcp"]),
        *label_control.described(tables["label_control"]),
        *overtaking(tables),
    ]
    title = f"State-space study: means over {counted(overview.values.tasks.max(), 'task')}"
    return Findings(title, overview.shown, sentences)


def _order_dependence(rcp: pd.DataFrame) -> Iterator[str]:
    for model, curve in rcp.sort_values("members", kind="stable").groupby("model", sort=False):
        first, last = curve.iloc[0], curve.iloc[-1]
        yield (
            f"{look(model).label}, from {first.members} to {counted(last.members, 'permutation')}: "
            f"KL between two shuffles {first.kl:.2g} to {last.kl:.2g}, accuracy "
            f"{first.accuracy:.3f} to {last.accuracy:.3f}."
        )


def _unequal_starts(recipes: pd.DataFrame) -> Iterator[str]:
    if recipes.start.eq("in_context").any() and len(own := recipes.recipe[recipes.start == "own"]):
        yield (
            f"This comparison is unequal: {', '.join(own)} began from its own initialisation, and "
            "the built-in mixers from `in_context_start`."
        )


def overtaking(tables: Tables) -> Iterator[str]:
    done = tables["speed"].query("status == 'ok'")
    seconds = done.pivot(index="rows", columns="model", values="median_seconds")
    size = next((size for size in SIZES if str(Name(HYDRA, size=size)) in seconds), None)
    if size is None:
        return
    hydra, transformer = (str(Name(base, size=size)) for base in (HYDRA, TRANSFORMER))
    largest = done[done.model == hydra].iloc[-1]
    yield (
        f"{look(hydra).label} took {largest.rows:,} rows in {largest.median_seconds:.2g} s and "
        f"{largest.peak_mb:,.0f} MiB, on {largest.device}."
    )
    rivals = {
        transformer: "fused attention",
        with_full_attention(transformer): "the full attention matrix",
    }
    for rival in seconds.columns.intersection(list(rivals)):
        both = seconds[[hydra, rival]].dropna()
        stays_ahead = (both[hydra] < both[rival])[::-1].cummin()
        if stays_ahead.any():
            first = stays_ahead[stays_ahead].index.min()
            yield f"Hydra is faster than {rivals[rival]} from {first:,} rows on."
        else:
            yield f"Hydra has not overtaken {rivals[rival]} at {both.index.max():,} rows."


HEADLINES = [
    *((TRANSFORMER, HYDRA), (HYDRA, MAMBA), (HYDRA, MAMBA2)),
    *((network, "logistic") for network in (TRANSFORMER, HYDRA, MAMBA)),
    *(("gram_pfn", "rank_pfn"), ("rank_pfn", "xgboost_tuned")),
]


def effects(evidence: Tables) -> Iterator[Effect]:
    auroc = means_by_task(evidence["sequence_summary"], "auroc")
    theirs = means_by_task(published.sequence_scores(), "auroc", "published_mean")
    parameters = evidence["sequence_models"].set_index("model").parameters
    is_papers = set(auroc.index) == set(theirs.index)
    for pair, size in product(HEADLINES, SIZES):
        first, second = (as_published(base, size) if base in RESIZED else base for base in pair)
        if not {first, second} <= set(auroc) or (size and pair[0] not in RESIZED):
            continue
        by_task = auroc[first] - auroc[second]
        labels = (LOOKS[base].label if base in RESIZED else look(base).label for base in pair)
        sample = counted(by_task.count(), "task")
        if pair[0] in RESIZED:
            sample += f", {in_millions(parameters[first])} parameters"
        has_published = is_papers and set(pair) <= set(theirs)
        lead = theirs[pair[0]] - theirs[pair[1]] if has_published else None
        yield Effect(" minus ".join(labels), sample, "difference", by_task, lead)


PAPER = Paper(
    "state-space",
    claims.claims,
    frozenset(claims.PAPER.task),
    claims.at_the_largest_size,
    (statistics.means,),
)
