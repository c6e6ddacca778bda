"""From predictions to the rows of a summary."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tabsym.auditing.experiments import Evidence, largest_changes
from tabsym.auditing.options import Options
from tabsym.auditing.statistics import energy_test, mean_difference
from tabsym.evaluation.metrics import auroc, change
from tabsym.statistics import ALPHA, holm
from tabsym.symmetries import Codes, Table

NUMBERS = [
    "max_change",
    "mean_change",
    "flipped",
    "auroc",
    "auroc_drop",
    "auroc_drop_low",
    "auroc_drop_high",
    "auroc_std",
    "noise_max_change",
    "noise_mean_change",
    "noise_flipped",
    "noise_auroc_std",
    "p_value",
    "p_holm",
]

Row = Mapping[str, Any]


def measure(symmetry: str, evidence: Evidence, labels: Codes, options: Options) -> Row:
    reference, held, noise, tested = evidence
    tolerance = options.tolerance
    before, after = np.full(len(held), _aurocs(labels, reference[None])[0]), _aurocs(labels, held)
    reseeded = _aurocs(labels, noise)
    row = {"auroc": before[0], "auroc_std": after.std(ddof=1)}
    row |= _movement(reference, held, tolerance)
    row |= {f"noise_{name}": size for name, size in _movement(reference, noise, tolerance).items()}
    row["noise_auroc_std"] = reseeded.std(ddof=1)
    if tested is not None:
        row["p_value"] = energy_test(tested, noise, tolerance, options.rng(f"test {symmetry}"))
        if largest_changes(reference, noise).max() > tolerance:
            # Against the reference alone, the drop would hold the luck of its seed.
            before, after = reseeded, _aurocs(labels, tested)
    drop = mean_difference(before, after)
    row |= zip(("auroc_drop", "auroc_drop_low", "auroc_drop_high"), drop, strict=True)
    return {
        "symmetry": symmetry,
        "verdict": "invariant" if tested is None else "within_noise",
    } | row


def summarise(rows: Iterable[Row]) -> pd.DataFrame:
    """What moved is `within_noise` unless its test rejects, after Holm's correction."""
    summary = pd.DataFrame(rows, columns=["symmetry", "verdict", *NUMBERS, "note"])
    summary = summary.astype(dict.fromkeys(NUMBERS, float))
    summary["note"] = [note if isinstance(note, str) else "" for note in summary.note]
    summary["p_holm"] = holm(summary.p_value)
    summary.loc[summary.p_holm <= ALPHA, "verdict"] = "sensitive"
    return summary


def _movement(reference: Table, stack: Table, tolerance: float) -> dict[str, float]:
    changes = [change(reference, predictions) for predictions in stack]
    # A tie that rounding tips the other way is no flip.
    moved = np.abs(stack - reference).max(axis=2) > tolerance
    return {
        "max_change": max(one["max_change"] for one in changes),
        "mean_change": float(np.mean([one["mean_change"] for one in changes])),
        "flipped": float(np.mean(moved & (stack.argmax(axis=2) != reference.argmax(axis=1)))),
    }


def _aurocs(labels: Codes, stack: Table) -> Table:
    return np.array([auroc(labels, predictions) for predictions in stack])
