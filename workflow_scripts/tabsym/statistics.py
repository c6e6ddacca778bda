"""Intervals and tests that the studies and the audit share. All intervals are two-sided, at 95%."""

from collections.abc import Mapping
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from tabsym.tables import Tables

ALPHA = 0.05
TAILS = np.array([ALPHA / 2, 1 - ALPHA / 2])
TEST_COLUMNS = [
    "contrast",
    "tasks",
    "first_larger",
    "mean_difference",
    "p_two_sided",
    "p_one_sided",
    "p_holm",
    "can_reject",
    "significant",
]
INTERVAL = ["mean_difference_low", "mean_difference_high"]


def on_shared_tasks(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the tasks that every model has. If there is none, all of them."""
    models = rows.groupby("task").model.transform("nunique")
    is_shared = models == rows.model.nunique()
    return rows[is_shared] if is_shared.any() else rows


def at_full_size(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that average all of a model's members."""
    return table[table.members == table.groupby("model").members.transform("max")]


def estimate(name: str, value: float, interval: ArrayLike) -> dict[str, float]:
    """The three columns that an estimate takes in a table."""
    low, high = np.asarray(interval, dtype=float)
    return {name: float(value), f"{name}_low": low, f"{name}_high": high}


def mean_estimate(name: str, values: pd.Series, shared_variance: float = 0.0) -> dict[str, float]:
    """The mean with Student's t interval. Noise that all values share does not average out."""
    mean, error = values.mean(), np.sqrt(values.sem() ** 2 + shared_variance)
    return estimate(name, mean, mean + stats.t.ppf(TAILS, len(values) - 1) * error)


def std_estimate(name: str, variance: float, draws: int) -> dict[str, float]:
    """The standard deviation with the chi-squared interval, which assumes normal draws."""
    bounds = variance * (draws - 1) / stats.chi2.ppf(TAILS[::-1], draws - 1)
    return estimate(name, variance**0.5, np.sqrt(bounds))


def wilcoxon_p(
    differences: pd.Series, alternative: Literal["two-sided", "greater"] = "two-sided"
) -> float:
    """Return the exact p-value, also with ties. Differences of zero are left out."""
    # Differences that are equal but for rounding must tie.
    signed = differences.dropna().round(12).to_numpy(float)
    signed = signed[signed != 0]
    # With ties, scipy is exact only up to 13 pairs. Twice a tied rank is a whole number.
    ranks = np.rint(2 * stats.rankdata(abs(signed))).astype(int)
    chances = np.ones(1)  # of each sum of the positive differences' ranks
    for rank in ranks:
        chances = np.concatenate([chances, np.zeros(rank)])
        chances = (chances + np.roll(chances, rank)) / 2
    found = ranks[signed > 0].sum()
    greater, less = chances[found:].sum(), chances[: found + 1].sum()
    return float(greater if alternative == "greater" else min(2 * min(greater, less), 1))


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's adjusted p-values. NaN marks a test that was not made."""
    # statsmodels' multipletests collects garbage on each call, which took a tenth of a redraw.
    ascending = p_values.dropna().astype(float).sort_values()
    adjusted = (ascending * np.arange(len(ascending), 0, -1)).cummax().clip(upper=1)
    return adjusted.reindex(p_values.index)


def in_place(table: pd.DataFrame, names: Mapping[str, str], column: str = "model") -> pd.DataFrame:
    """Each key of `names` takes the name of its value, whose own rows are left out."""
    return table[~table[column].isin(names.values())].replace({column: dict(names)})


def compare_across_tasks(contrasts: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Wilcoxon tests of per-task differences, with Holm's correction over those that have any."""
    present = {name: values.dropna() for name, values in contrasts.items() if values.notna().any()}
    rows = [
        {
            "contrast": name,
            "tasks": len(differences),
            "first_larger": int((differences > 0).sum()),
            "mean_difference": differences.mean(),
            "p_two_sided": wilcoxon_p(differences),
            "p_one_sided": wilcoxon_p(differences, "greater"),
        }
        for name, differences in present.items()
    ]
    tests = pd.DataFrame(rows, columns=TEST_COLUMNS)
    return corrected(tests) if rows else tests


def corrected(tests: pd.DataFrame) -> pd.DataFrame:
    """Apply Holm's correction over these tests."""
    p_holm = holm(tests.p_two_sided)
    # Even a clean sweep of n tasks has p = 2 / 2^n.
    can_reject = len(tests) * 2.0 ** (1 - tests.tasks) <= ALPHA
    return tests.assign(p_holm=p_holm, can_reject=can_reject, significant=p_holm <= ALPHA)


def paired_tests(by_metric: Tables) -> pd.DataFrame:
    """Each table has a row for each task and a column for each model. A pair is compared on the
    tasks that both took, and Holm's correction is over one model's rivals in one metric."""
    parts = []
    for metric, table in by_metric.items():
        for model in table:
            leads = {other: table[model] - table[other] for other in table.columns.drop(model)}
            tests = compare_across_tasks(leads).assign(model=model, metric=metric)
            means = [mean_estimate("mean_difference", leads[o].dropna()) for o in tests.contrast]
            parts.append(tests.join(pd.DataFrame(means, columns=INTERVAL, dtype=float)))
    columns = ["model", "metric", *TEST_COLUMNS, *INTERVAL]
    made = [part for part in parts if not part.empty] or [pd.DataFrame(columns=columns)]
    return pd.concat(made, ignore_index=True)[columns].rename(columns={"contrast": "other"})


@cache
def critical_difference(models: int, tasks: int) -> float:
    """Nemenyi: mean ranks that are further apart than this differ significantly."""
    quantile = stats.studentized_range.ppf(1 - ALPHA, models, np.inf) / 2**0.5
    return float(quantile * (models * (models + 1) / (6 * tasks)) ** 0.5)
