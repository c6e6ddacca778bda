"""The rotation study's findings, in sentences computed from its tables."""

from collections.abc import Iterator

import pandas as pd

from tabsym.analysis.statistics import Tables, at_full_size
from tabsym.reporting.prose import counted, describe_tests, section
from tabsym.reporting.rotation_tables import medians_table
from tabsym.reporting.style import look

COMPARISONS = {"paper": "Under the paper's protocol", "controlled": "With the sub-contexts held"}


def findings(tables: Tables, preset: str) -> str:
    summary = tables["summary"]
    title = (
        f"Rotation study, preset {preset}: medians over {counted(summary.task.nunique(), 'task')}, "
        f"{summary.draws.max()} rotations, {counted(summary.seeds.max(), 'seed')}"
    )
    sentences = [
        *_separation(tables["separation"]),
        *_variance(tables["variance"]),
        _largest_drop(summary),
        *describe_tests(tables["tests"]),
    ]
    return section(title, medians_table(tables).shown, sentences)


def _separation(separation: pd.DataFrame) -> Iterator[str]:
    if separation.empty:
        yield "The separation is not_run: it needs a model from each of the paper's two groups."
    for comparison, tasks in separation.groupby("comparison", sort=False):
        factor = tasks.factor
        yield (
            f"{COMPARISONS[comparison]}, the column models' rotation_std is above all the others' "
            f"on {tasks.separated.sum()} of {counted(len(tasks), 'task')}; the factor is "
            f"{factor.min():.1f} to {factor.max():.1f}, median {factor.median():.1f}."
        )


def _variance(variance: pd.DataFrame) -> Iterator[str]:
    for model, tasks in variance.dropna(subset="rotation_share").groupby("model", sort=False):
        share = tasks.rotation_share
        yield (
            f"{look(model).label}: rotation makes {share.median():.0%} of the two controls' "
            f"variance on the median task ({share.min():.0%} to {share.max():.0%}), and resampling "
            "the rest."
        )


def _largest_drop(summary: pd.DataFrame) -> str:
    coupled = at_full_size(summary).query("protocol == 'coupled'")
    worst = coupled.loc[coupled.auroc_drop.idxmax()]
    return (
        f"The largest AUROC drop under rotation is {worst.auroc_drop:z.3f}, for "
        f"{look(worst.model).label} on {worst.task}, with rotation_std {worst.rotation_std:.4f}."
    )
