"""The permutation test, and the interval of a drop."""

import warnings
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from tabsym.statistics import ALPHA
from tabsym.symmetries import Codes, Table

# Up to seven draws, this covers every way to divide the fits.
PERMUTATIONS = 9999


def smallest_p_value(draws: int) -> float:
    """The observed division of the fits always ties with its mirror image."""
    return 2 / comb(2 * draws, draws)


def energy_test(first: Table, second: Table, tolerance: float, rng: np.random.Generator) -> float:
    """The p-value for two equally large groups of predictions having one distribution."""
    size = len(first)
    pooled = np.concatenate([first, second]).reshape(2 * size, -1)
    agree = squareform(pdist(pooled, "chebyshev")) <= tolerance
    # A new order of the sums rounds differently, and that alone must not tell the groups apart.
    distances = squareform(pdist(pooled)) * ~agree
    if not distances.any():
        return 1.0
    distances /= distances.max()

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


def mean_difference(first: Table, second: Table) -> tuple[float, float, float]:
    """The difference of two groups' means, and Welch's interval for it."""
    difference = float(first.mean() - second.mean())
    if not np.ptp(first) + np.ptp(second) > 0:
        return difference, difference, difference
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # one may be constant
        low, high = stats.ttest_ind(first, second, equal_var=False).confidence_interval(1 - ALPHA)
    return difference, float(low), float(high)
