"""Scores of predictions, and how far they moved from those of draw 0."""

import numpy as np
import pandas as pd

from tabsym.evaluation.protocols import Cell
from tabsym.symmetries import Codes, Table

# Stored probabilities are float32 and can be exactly zero.
SMALLEST_PROBABILITY = 1e-12


def score_predictions(predictions: pd.DataFrame) -> pd.DataFrame:
    """The scores of all stored predictions of one model on one task."""
    keys = [*Cell._fields, "members"]
    rows = []
    for _, orbit in predictions.groupby([key for key in keys if key != "draw"]):
        labels = orbit.labels.iloc[0].astype(np.int64)
        by_draw = {
            draw: flat.reshape(len(labels), -1).astype(np.float64)
            for draw, flat in zip(orbit.draw, orbit.probabilities, strict=True)
        }
        for cell in orbit[keys].to_dict("records"):
            probabilities = by_draw[cell["draw"]]
            rows.append(cell | scores(labels, probabilities) | change(by_draw[0], probabilities))
    return pd.DataFrame(rows).sort_values(keys, ignore_index=True)


def scores(labels: Codes, probabilities: Table) -> dict[str, float]:
    """scikit-learn's definitions, without its input checks, which would take most of the time."""
    classes = probabilities.shape[1]
    of_truth = probabilities[np.arange(len(labels)), labels]
    squared_error = np.square(probabilities - np.eye(classes)[labels]).sum(axis=1).mean()
    return {
        "auroc": auroc(labels, probabilities),
        "accuracy": float(np.mean(probabilities.argmax(axis=1) == labels)),
        "log_loss": float(-_log(of_truth).mean()),
        "brier": float(squared_error / 2 if classes == 2 else squared_error),
    }


def auroc(labels: Codes, probabilities: Table) -> float:
    """For more than two classes, the mean over ordered pairs of classes (one-vs-one).

    A class without a query is left out.
    """
    present, labels = np.unique(labels, return_inverse=True)
    classes, probabilities = len(present), probabilities[:, present]
    if classes < 2:
        return np.nan
    sizes = np.bincount(labels, minlength=classes)
    areas = []
    for positive in [1] if classes == 2 else range(classes):
        levels, rank = np.unique(probabilities[:, positive], return_inverse=True)
        at_level = np.bincount(rank * classes + labels, minlength=len(levels) * classes)
        counts = at_level.reshape(len(levels), classes)
        beaten = counts.cumsum(axis=0) - counts / 2  # a tie counts as half
        against_each = counts[:, positive] @ beaten / (sizes[positive] * sizes)
        areas.append(np.delete(against_each, positive))
    return float(np.mean(areas))


def change(reference: Table, probabilities: Table) -> dict[str, float]:
    moved = np.abs(probabilities - reference)
    divergence = (reference * (_log(reference) - _log(probabilities))).sum(axis=1).mean()
    return {
        "mean_change": float(moved.mean()),
        "max_change": float(moved.max()),
        "kl": max(float(divergence), 0.0),
    }


def _log(probabilities: Table) -> Table:
    logs: Table = np.log(np.maximum(probabilities, SMALLEST_PROBABILITY))
    return logs
