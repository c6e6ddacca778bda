"""Correcting a model's probabilities for how common each class is."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from tabsym.symmetries import Codes, Table

RARE_SHARE = 0.05
SAMPLE_ROWS = 2000
# These keep a correction small where the rows say little.
ODDS_RIDGE, POWER_RIDGE = 0.1, 1.0


def class_sample(context: Table, labels: Codes) -> Codes:
    """Return rows of each class, evenly spaced by their length, so that no order chooses them."""
    order = np.lexsort([*context.T, np.square(context).sum(axis=1)])
    by_class = [order[labels[order] == code] for code in range(labels.max() + 1)]
    most = max(SAMPLE_ROWS // len(by_class), 1)
    return np.concatenate([rows[:: -(-len(rows) // most)] for rows in by_class])


def odds_and_power(
    chances: Table, labels: Codes, counts: Codes, *, left_out: bool
) -> tuple[Table, float]:
    """Return the values for which `odds * chances**power` has the least log loss.

    The rows are a sample of a table with `counts` rows in each class. Unless they were `left_out`,
    the model is too sure of them, and so the power stays 1.
    """
    log_shares = np.log(counts / counts.sum())
    logits = np.log(chances.clip(min=1e-12))
    evidence = logits - log_shares if left_out else np.zeros_like(logits)
    truth, weights = np.eye(len(counts))[labels], (counts / np.bincount(labels))[labels, None]
    ridges = np.append(np.full(len(counts), ODDS_RIDGE), POWER_RIDGE)

    def loss_and_gradient(change: Table) -> tuple[float, Table]:
        logs = log_softmax(logits + change[:-1] + change[-1] * evidence, axis=1)
        errors = weights * (np.exp(logs) - truth)
        gradient = np.append(errors.sum(axis=0), (errors * evidence).sum()) + ridges * change
        return ridges @ change**2 / 2 - (weights * truth * logs).sum(), gradient

    change = minimize(loss_and_gradient, np.zeros(len(ridges)), jac=True).x
    return np.exp(change[:-1] - change[-1] * log_shares), 1 + change[-1]
