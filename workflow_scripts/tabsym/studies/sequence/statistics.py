"""The state-space study's statistics."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from tabsym.evaluation.protocols import Cell
from tabsym.models.names import SIZES, Name
from tabsym.reporting.seeds import Headline, pooled, seed_by_seed, single_seeds
from tabsym.statistics import (
    ALPHA,
    at_full_size,
    compare_across_tasks,
    critical_difference,
    mean_estimate,
    on_shared_tasks,
    paired_tests,
    wilcoxon_p,
)
from tabsym.studies import published
from tabsym.tables import Tables

TRANSFORMER, MAMBA, MAMBA2, HYDRA = "transformer_pfn", "mamba_pfn", "mamba2_pfn", "hydra_pfn"
IN_THE_PAPER = [TRANSFORMER, MAMBA, HYDRA]
METRIC_NAMES = {"auroc": "AUROC", "accuracy": "Accuracy"}
METRICS = list(METRIC_NAMES)
SEED_KEYS = ["task", "model", "pretraining_seed"]
RCP_VALUES = ["kl", "accuracy", "auroc"]
CONTRASTS = [
    (HYDRA, MAMBA),  # the paper's comparison, which mixes the next two
    (HYDRA, MAMBA2),  # direction
    (MAMBA2, MAMBA),  # generation
    (TRANSFORMER, HYDRA),
]


def as_published(base: str, size: str = "") -> str:
    """Name a network with the paper's read-out."""
    return str(Name(base, readout="" if base == TRANSFORMER else "joint", size=size))


def contrasts_at(size: str) -> dict[str, tuple[str, str]]:
    pairs = ((as_published(a, size), as_published(b, size)) for a, b in CONTRASTS)
    return {f"{a} vs {b}": (a, b) for a, b in pairs}


PAIRS = {name: pair for size in SIZES for name, pair in contrasts_at(size).items()}


def papers_models(names: Iterable[str]) -> dict[str, str]:
    """Name the paper's three networks by their bases, at the largest size that has most of them."""
    present = set(names)
    sizes = ({base: as_published(base, size) for base in IN_THE_PAPER} for size in SIZES)
    return max(sizes, key=lambda models: len(present.intersection(models.values())))


def means(tables: Tables) -> Tables:
    scores = _pooled(tables)
    passes = at_full_size(tables["scores"].query("protocol == 'single_pass'"))
    single = single_seeds(passes, tables["models"])
    summary = summarise(single_passes(tables), tables["models"])
    rcp = _rcp_by_split(scores[scores.protocol == "rcp"])
    return {
        "summary": summary,
        "seed_summary": single.groupby(SEED_KEYS, sort=False, as_index=False)[METRICS].mean(),
        "means": overall_means(summary),
        "rcp": rcp_curves(rcp),
        "rcp_tasks": rcp.groupby(["model", "members", "task"], sort=False, as_index=False)[
            RCP_VALUES
        ].mean(),
        "speed": speed(tables["timings"]),
    }


def _pooled(tables: Tables) -> pd.DataFrame:
    return pooled(tables["scores"], ["task", *Cell._fields, "members"], tables["models"])


def single_passes(tables: Tables) -> pd.DataFrame:
    return at_full_size(_pooled(tables).query("protocol == 'single_pass'"))


def shared_means(tables: Tables) -> pd.DataFrame:
    """Compute the table `means` on the tasks that every model has."""
    return overall_means(on_shared_tasks(tables["summary"]))


def wilcoxon(tables: Tables) -> Tables:
    by_metric = {metric: means_by_task(tables["summary"], metric) for metric in METRICS}
    return {**_named_tests(tables), "paired": paired_tests(by_metric)}


def _named_tests(tables: Tables) -> Tables:
    """Each size's contrasts are a family of their own."""
    auroc, families = means_by_task(tables["summary"], "auroc"), []
    for size in SIZES:
        pairs = contrasts_at(size)
        scores = auroc.reindex(columns=np.unique(list(pairs.values())))
        leads = {name: scores[a] - scores[b] for name, (a, b) in pairs.items()}
        families.append(compare_across_tasks(leads))
    present = [tests for tests in families if len(tests)]
    return {"tests": pd.concat(present or families, ignore_index=True)}


def seeds(tables: Tables) -> Tables:
    return {"seeds": seed_by_seed(tables, [means, _named_tests], _headlines)}


def _headlines(tables: Tables) -> Iterator[Headline]:
    for test in tables["tests"].itertuples():
        (first, second), lead = PAIRS[test.contrast], test.mean_difference
        yield Headline(
            f"{first} is ahead of {second}", (first, second), lead, lead > 0, test.p_holm
        )


def summarise(
    scores: pd.DataFrame,
    models: pd.DataFrame,
    rivals: Sequence[str] = (),
    metrics: Sequence[str] = METRICS,
) -> pd.DataFrame:
    """Table 4: a row for each task, metric and model, with the published value beside it.

    The marks are among `rivals`, or else among the paper's three networks.
    """
    parts, papers = [], papers_models(scores.model.unique())
    rivals, transformers = rivals or list(papers.values()), models.set_index("model").transformer
    for task, cells in scores.groupby("task", sort=False):
        for metric in metrics:
            splits = cells.pivot(index="split", columns="model", values=metric)[
                cells.model.unique()
            ]
            table = splits.agg(["mean", "std", "sem"]).T.join(marks(splits, rivals))
            baselines = table["mean"].reindex(table.index.map(transformers))
            table["difference"] = table["mean"] - baselines.to_numpy()
            parts.append(table.reset_index().assign(task=task, metric=metric))
    summary = pd.concat(parts).set_index(["task", "metric", "model"]).reset_index()
    return summary.merge(published.sequence_scores().replace({"model": papers}), how="left")


def marks(splits: pd.DataFrame, rivals: Sequence[str]) -> pd.DataFrame:
    """Among `rivals`: the best, and those not significantly worse than it.

    The splits overlap, so these tests only reproduce the paper's marks and prove nothing.
    """
    table = pd.DataFrame({"mark": "", "p_against_best": np.nan}, index=splits.columns)
    means = splits.filter(items=rivals).mean().round(12)
    for model in means.index if len(means) > 1 else ():
        p_value = wilcoxon_p(splits[means.idxmax()] - splits[model])
        not_worse = "not_worse" if p_value >= ALPHA else ""
        table.loc[model] = ["best" if means[model] == means.max() else not_worse, p_value]
    return table


def means_by_task(summary: pd.DataFrame, metric: str, value: str = "mean") -> pd.DataFrame:
    table = summary[summary.metric == metric].pivot(index="task", columns="model", values=value)
    return table.loc[summary.task.unique(), summary.model.unique()]


def overall_means(summary: pd.DataFrame) -> pd.DataFrame:
    """Means and mean ranks over tasks. A model that did not take every task has neither, and a
    published mean needs the paper to have them all."""
    parts = []
    for metric in METRICS:
        scores = means_by_task(summary, metric).round(12)  # so that equal means tie
        counts, scores = scores.count(), scores.dropna(axis=1)
        tasks, models = scores.shape
        table = pd.DataFrame(
            {
                "metric": metric,
                "tasks": counts,
                "mean": scores.mean(),
                "published_mean": means_by_task(summary, metric, "published_mean").mean(
                    skipna=False
                ),
                "mean_rank": scores.rank(axis=1, ascending=False).mean(),
                "critical_difference": critical_difference(models, tasks) if models > 1 else np.nan,
                "p_friedman": _friedman(scores),
            },
            index=counts.index,
        )
        parts.append(table.reset_index())
    return pd.concat(parts, ignore_index=True)


def _friedman(scores: pd.DataFrame) -> float:
    if scores.shape[1] < 3 or (scores.nunique(axis=1) == 1).all():
        return np.nan
    return float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)


def _rcp_by_split(scores: pd.DataFrame) -> pd.DataFrame:
    """Scores are the mean of two independent predictions; KL is the divergence between them."""
    keys = ["model", "members", "task", "split"]
    divergences = scores.assign(kl=scores.kl.where(scores.draw > 0))
    return divergences.groupby(keys, sort=False, as_index=False)[RCP_VALUES].mean()


def rcp_curves(by_split: pd.DataFrame) -> pd.DataFrame:
    """Means over tasks, with intervals over the splits as in the paper's Figure 4."""
    rows = []
    for (model, members), cells in by_split.groupby(["model", "members"], sort=False):
        splits = cells.groupby("split")[RCP_VALUES].mean()
        row = {"model": model, "members": members}
        for value in RCP_VALUES:
            row |= mean_estimate(value, splits[value])
        rows.append(row)
    estimates = [value + end for value in RCP_VALUES for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["model", "members", *estimates])


def speed(timings: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and size. `growth` is the median time over that of half the rows."""
    sizes = timings.groupby(["model", "rows"], sort=False, as_index=False).agg(
        repeats=("seconds", "count"),
        seconds=("seconds", "mean"),
        seconds_sem=("seconds", "sem"),
        median_seconds=("seconds", "median"),
        peak_mb=("peak_mb", "max"),
        status=("status", "last"),
        device=("device", "last"),
    )
    return sizes.assign(growth=sizes.median_seconds / sizes.groupby("model").median_seconds.shift())
