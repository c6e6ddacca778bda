"""The sequence study's typeset tables, findings and effects. A docstring is a caption."""

from collections.abc import Iterator
from itertools import product

import pandas as pd
from scipy import stats

from tabsym.data.catalogue import OpenMLTask, all_tasks
from tabsym.reporting.effects import Effect
from tabsym.reporting.ledger.claim import Paper
from tabsym.reporting.paired import paired_table  # noqa: F401 (the study names it)
from tabsym.reporting.prose import Findings, describe_tests, verdict_of
from tabsym.reporting.seeds import on_every_headline
from tabsym.reporting.style import look
from tabsym.reporting.typeset import TypesetTable, best_marks
from tabsym.statistics import ALPHA
from tabsym.studies.sequence import claims
from tabsym.studies.sequence.statistics import (
    BASELINE,
    CONTRASTS,
    ENSEMBLE,
    HYDRA,
    LONGER,
    MAMBA,
    MAMBA2,
    METRIC_NAMES,
    RECIPES,
    UNTRAINED,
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
    summary = summarise(scores, list(scores.model.unique()), [metric])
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


def findings(tables: Tables, preset: str) -> Findings:
    tasks = counted(shared_means(tables).tasks.max(), "task")
    sentences = [
        *describe_tests(
            tables["tests"].assign(contrast=lambda tests: "AUROC of " + tests.contrast)
        ),
        *on_every_headline(tables, "lead in AUROC"),
        *lead_and_seeds(tables),
        *lead_and_seeds(tables, LONGER),
        *ensembles(tables),
        *at_the_start(tables),
        *at_the_start(tables, LONGER),
        *_unequal_starts(tables["recipes"]),
        *_order_dependence(tables["rcp"]),
        *overtaking(tables),
    ]
    title = f"State-space study, preset {preset}: means over {tasks}"
    return Findings(title, means_table(tables).shown, sentences)


def _order_dependence(rcp: pd.DataFrame) -> Iterator[str]:
    for model, curve in rcp.sort_values("members", kind="stable").groupby("model", sort=False):
        first, last = curve.iloc[0], curve.iloc[-1]
        yield (
            f"{look(model).label}, from {first.members} to {counted(last.members, 'permutation')}: "
            f"KL between two shuffles {first.kl:.2g} to {last.kl:.2g}, accuracy "
            f"{first.accuracy:.3f} to {last.accuracy:.3f}."
        )


def lead_and_seeds(tables: Tables, recipe: str = "") -> Iterator[str]:
    pair = [HYDRA + recipe, MAMBA + recipe]
    by_task = tables["seed_summary"].query("model in @pair")
    by_task = by_task.pivot(index="task", columns=["model", "pretraining_seed"], values="auroc")
    if by_task.columns.get_level_values("model").nunique() < 2:
        return
    hydra, mamba = (by_task.dropna().mean()[model] for model in pair)
    p_value = stats.ttest_ind(hydra, mamba, equal_var=False).pvalue
    yield (
        f"With the {RECIPES[recipe]}, "
        f"Hydra's mean AUROC is {hydra.min():.3f} to {hydra.max():.3f} over {len(hydra)} "
        f"pretraining seeds, and Mamba's {mamba.min():.3f} to {mamba.max():.3f} over {len(mamba)}. "
        f"Hydra's worst seed is {'' if hydra.min() > mamba.max() else 'not '}ahead of Mamba's "
        "best. With the seeds as the sample, the difference of "
        f"{hydra.mean() - mamba.mean():z.3f} is "
        f"{'' if p_value <= ALPHA else 'not '}significant (Welch's p = {p_value:.2g}). The "
        "paper's networks may vary more or less between seeds."
    )


def ensembles(tables: Tables) -> Iterator[str]:
    paired = tables["paired"].query("metric == 'auroc'")
    for test in paired[paired.model == paired.other + ENSEMBLE].itertuples():
        yield (
            f"{look(test.other).label}: the authors' ensemble changes its AUROC by "
            f"{test.mean_difference:+.4f}, and raises it on {test.first_larger} of "
            f"{counted(test.tasks, 'task')}. That is {verdict_of(test)}."
        )


def at_the_start(tables: Tables, recipe: str = "") -> Iterator[str]:
    """What the hand-made start of each network scores before any training."""
    auc = means_by_task(tables["summary"], "auroc")
    networks = (model + recipe for model in NETWORKS)
    trained = [m for m in networks if {m, m + UNTRAINED} <= set(auc)]
    auc = auc[[*trained, *(model + UNTRAINED for model in trained)]].dropna().mean()
    for model in trained:
        yield (
            f"{look(model).label}: mean AUROC {auc[model + UNTRAINED]:.3f} at step 0, and "
            f"{auc[model]:.3f} after pretraining."
        )
    pairs = ((a + recipe, b + recipe) for a, b in CONTRASTS)
    for a, b in (pair for pair in pairs if set(pair) <= set(trained)):
        yield (
            f"{look(a).label} minus {look(b).label} is {auc[a] - auc[b]:+z.3f} in mean AUROC, and "
            f"{auc[a + UNTRAINED] - auc[b + UNTRAINED]:+z.3f} at step 0."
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
    if "hydra_pfn" not in seconds:
        return
    largest = done[done.model == "hydra_pfn"].iloc[-1]
    yield (
        f"Hydra took {largest.rows:,} rows in {largest.median_seconds:.2g} s and "
        f"{largest.peak_mb:,.0f} MiB, on {largest.device}."
    )
    rivals = {
        BASELINE: "fused attention",
        f"{BASELINE}_full_attention": "the full attention matrix",
    }
    for rival in seconds.columns.intersection(list(rivals)):
        both = seconds[["hydra_pfn", rival]].dropna()
        stays_ahead = (both.hydra_pfn < both[rival])[::-1].cummin()
        if stays_ahead.any():
            first = stays_ahead[stays_ahead].index.min()
            yield f"Hydra is faster than {rivals[rival]} from {first:,} rows on."
        else:
            yield f"Hydra has not overtaken {rivals[rival]} at {both.index.max():,} rows."


NETWORKS = {model: model.removesuffix("_joint") for model in (BASELINE, HYDRA, MAMBA2, MAMBA)}
HEADLINES = [
    *((BASELINE, HYDRA), (HYDRA, MAMBA), (HYDRA, MAMBA2)),
    *((model, "logistic") for model in (BASELINE, HYDRA, MAMBA)),
    *(("gram_pfn", "rank_pfn"), ("rank_pfn", "xgboost_tuned")),
]


def effects(evidence: Tables) -> Iterator[Effect]:
    auroc = means_by_task(evidence["sequence_summary"], "auroc")
    theirs = means_by_task(claims.PAPER, "auroc", "published_mean")
    is_papers = set(auroc.index) == set(theirs.index)
    for pair, (ending, recipe) in product(HEADLINES, RECIPES.items()):
        first, second = (model + ending * (model in NETWORKS) for model in pair)
        if not {first, second} <= set(auroc) or (ending and pair[0] not in NETWORKS):
            continue
        by_task = auroc[first] - auroc[second]
        finding = " minus ".join(look(NETWORKS.get(model, model)).label for model in pair)
        sample = counted(by_task.count(), "task") + f", {recipe}" * (pair[0] in NETWORKS)
        has_published = is_papers and set(pair) <= set(theirs)
        published = theirs[pair[0]] - theirs[pair[1]] if has_published else None
        yield Effect(finding, sample, "difference", by_task, published)


PAPER = Paper("state-space", claims.claims, set(claims.PAPER.task), claims.with_the_longer_recipe)
