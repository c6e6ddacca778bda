"""The Bayes predictor for the mixture's stump family: what a finite context allows at best.

The prior draws the feature, threshold, sign and sharpness without looking at the table, so the
labels alone carry the evidence. Between two neighbouring context values the likelihood does not
depend on the threshold, which makes that integral a sum. The sharpness takes a quadrature.

Shapes: N context rows, Q queries, P features.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logsumexp, softmax

from tabsym.priors.batch import Floats, Integers
from tabsym.priors.mixture import STUMP_SHARPNESS, STUMP_THRESHOLDS

QUADRATURE_NODES = 48

Doubles = NDArray[np.float64]


def stump_predictive(context: Floats, labels: Integers, queries: Floats) -> Doubles:
    """The posterior chance (Q,) of label 1, from a context (N, P) and its labels (N,)."""
    rows, order = len(labels), np.argsort(context, axis=0)
    low, high = STUMP_THRESHOLDS
    values = np.take_along_axis(context, order, axis=0).astype(np.float64).clip(low, high)
    edges = np.pad(values, ((1, 1), (0, 0)), constant_values=((low, high), (0, 0)))  # (N + 2, P)

    # A threshold in gap k has k rows below it. `agree` counts the labels that "1 above" explains.
    ones_below = np.pad(labels[order].cumsum(axis=0), ((1, 0), (0, 0)))
    agree = np.arange(rows + 1)[:, None] - 2 * ones_below + labels.sum()
    by_sign = np.stack([agree, rows - agree])  # (2, N + 1, P)

    log_evidence, confidence = _over_sharpness(rows)
    with np.errstate(divide="ignore"):  # ties and clipped values leave gaps of no width
        weights = softmax(np.log(np.diff(edges, axis=0)) + log_evidence[by_sign])
    # How far each gap moves the chance of label 1 from one half, for a query above it.
    upwards, downwards = weights * (confidence[by_sign] - 0.5)
    below = np.pad((upwards - downwards).cumsum(axis=0), ((1, 0), (0, 0)))
    shifts = [
        2 * np.interp(column, edges[:, feature], below[:, feature]) - below[-1, feature]
        for feature, column in enumerate(queries.T)
    ]
    chances: Doubles = 0.5 + np.sum(shifts, axis=0)
    return chances


@cache
def _over_sharpness(rows: int) -> tuple[Doubles, Doubles]:
    """Return a stump's log evidence and accuracy, for each number of labels that it explains."""
    nodes, weights = np.polynomial.legendre.leggauss(QUADRATURE_NODES)
    sharpness = np.interp(nodes, (-1, 1), STUMP_SHARPNESS)
    agree = np.arange(rows + 1)[:, None]
    joint = np.log(weights) + agree * log_expit(sharpness) + (rows - agree) * log_expit(-sharpness)
    return logsumexp(joint, axis=1), softmax(joint, axis=1) @ expit(sharpness)
