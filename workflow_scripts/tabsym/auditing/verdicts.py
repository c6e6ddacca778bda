"""From predictions to the rows of a summary."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tabsym.auditing.experiments import Evidence, Experiment, largest_changes, mean_changes
from tabsym.auditing.fits import Predictions
from tabsym.auditing.outputs import PROBABILITIES, Output
from tabsym.auditing.statistics import mean_difference
from tabsym.statistics import ALPHA, estimate, holm
from tabsym.wording import size_of_change

Row = Mapping[str, Any]


def measure(found: Evidence, experiment: Experiment, as_given: float) -> Row:
    """`as_given` is the model's score on the table as it came."""
    reference, output, score = found.reference, experiment.fitter.output, experiment.scores
    after, reseeded = score(found.held), score(found.noise)
    before = np.full(len(after), experiment.score)
    row = {
        output.metric: as_given,
        f"{output.metric}_std": after.std(ddof=1),
        f"noise_{output.metric}_std": reseeded.std(ddof=1),
    }
    for prefix, stack in (("", found.held), ("noise_", found.noise)):
        row |= {prefix + name: size for name, size in _movement(reference, stack, output).items()}
    if found.tested is not None:
        row["p_value"] = found.p_value
        # Against the reference alone, the drop would hold the luck of its seed.
        is_noisy = largest_changes(reference, found.noise).max() > experiment.options.tolerance
        if is_noisy or all(draw.real_order for draw in found.repeated):
            before, after = reseeded, score(found.tested)
        if all(draw.real_order for draw in found.repeated):  # the shuffles would dilute it
            row["flipped"] = _movement(reference, found.tested, output)["flipped"]
    drop, *interval = mean_difference(before, after)
    row |= estimate(f"{output.metric}_drop", drop, interval)
    return {"verdict": "invariant" if found.tested is None else "within_noise"} | row


def summarise(rows: Iterable[Row], output: Output = PROBABILITIES) -> pd.DataFrame:
    """Tabulate `rows`. A verdict is `sensitive` if its test rejects after Holm's correction."""
    changes = ["max_change", "mean_change", "flipped"]
    scores = [output.metric + end for end in ("", "_drop", "_drop_low", "_drop_high", "_std")]
    noise = [f"noise_{name}" for name in (*changes, f"{output.metric}_std")]
    numbers = [*changes, *scores, *noise, "p_value", "p_holm"]
    rows = [{"note": "", "source": "", **row} for row in rows]
    summary = pd.DataFrame(rows, columns=["symmetry", "verdict", *numbers, "note", "source"])
    summary = summary.astype(dict.fromkeys(numbers, float))
    summary["p_holm"] = holm(summary.p_value)
    summary.loc[summary.p_holm <= ALPHA, "verdict"] = "sensitive"
    summary["size"] = list(map(size_of_change, summary.verdict, summary.max_change))
    return summary


def _movement(reference: Predictions, stack: Predictions, output: Output) -> dict[str, float]:
    flipped = np.nan if output.is_regression else np.mean(stack.predicted != reference.predicted)
    return {
        "max_change": float(largest_changes(reference, stack).max()),
        "mean_change": float(mean_changes(reference, stack).mean()),
        "flipped": float(flipped),
    }
