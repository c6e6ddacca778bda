"""The permutation test, its correction for several symmetries, and the interval of a drop."""

from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from tabsym.symmetries import Codes, Table

ALPHA = 0.05
# Up to seven draws, this covers every way to divide the fits.
PERMUTATIONS = 9999


def smallest_p_value(draws: int) -> float:
    """The observed division of the fits always ties with its mirror image."""
    return 2 / comb(2 * draws, draws)


def energy_test(first: Table, second: Table, tolerance: float, rng: np.random.Generator) -> float:
    """The p-value for two equally large groups of predictions having one distribution."""
    size = len(first)
    pooled = np.concatenate([first, second]).reshape(2 * size, -1)
    distances = squareform(pdist(pooled))
    if not distances.any():
        return 1.0
    distances /= distances.max()
    agree = squareform(pdist(pooled, "chebyshev")) <= tolerance

    def statistic(chosen: Codes, _others: Codes, axis: int) -> Table:
        inside = np.zeros((*chosen.shape[:axis], 2 * size))
        np.put_along_axis(inside, chosen, 1, axis)
        signs = 2 * inside - 1
        energy = -_form(signs, distances, signs) / size**2
        # Energy distance is weak against scatter on all sides of a model that has no noise. So a
        # group that agrees with itself, and with none of the other, outranks any energy (<= 2).
        agreeing = np.maximum(_form(inside, agree, inside), _form(1 - inside, agree, 1 - inside))
        apart = (agreeing == size**2) & (_form(inside, agree, 1 - inside) == 0)
        # Divisions that are equal but for rounding must tie.
        return np.asarray(np.round(np.where(apart, 3, energy), 10))

    result = stats.permutation_test(
        (np.arange(size), np.arange(size, 2 * size)),
        statistic,
        vectorized=True,
        n_resamples=PERMUTATIONS,
        alternative="greater",
        rng=rng,
    )
    return float(result.pvalue)


def _form(left: Table, matrix: ArrayLike, right: Table) -> Table:
    return np.asarray(((left @ np.asarray(matrix, dtype=float)) * right).sum(axis=-1))


def holm(p_values: Table) -> Table:
    """Holm's adjusted p-values. NaN marks a test that was not made."""
    tests = np.isfinite(p_values).sum()
    order = np.argsort(p_values)[:tests]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(tests, 0, -1))
    return adjusted.clip(max=1)


def mean_difference(first: Table, second: Table) -> tuple[float, float, float]:
    """The difference of two equally large groups' means, and Welch's interval for it."""
    difference = float(first.mean() - second.mean())
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / len(first)
    if not variances.sum() > 0:
        return difference, difference, difference
    freedom = (len(first) - 1) / np.square(variances / variances.sum()).sum()
    margin = float(stats.t.ppf(1 - ALPHA / 2, freedom) * variances.sum() ** 0.5)
    return difference, difference - margin, difference + margin
