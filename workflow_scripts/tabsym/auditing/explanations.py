"""Why a prediction moved, where the evidence or the model's own settings say."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tabsym.auditing.experiments import Evidence, largest_changes, mean_changes
from tabsym.auditing.instructions import instructions
from tabsym.auditing.outputs import Output
from tabsym.auditing.verdicts import Scorer

# A model at chance reaches no more than this, and a gain of that much is worth a note.
CHANCE, LARGE_GAIN = {"auroc": 0.55, "r2": 0.02}, 0.05


def about_refusals(found: Evidence) -> Iterator[str]:
    if found.refusals:
        share = (
            "" if len(found.refusals) == len(found.draws) else f" in {len(found.refusals)} draws"
        )
        yield f"The model refuses columns in another order{share}, which is safe."
        yield found.refusals[0]


def about_flips(found: Evidence, tolerance: float) -> Iterator[str]:
    """Of predicted classes that changed although the model's output did not."""
    reference, held = found.reference, found.held
    is_still = np.abs(held.values - reference.values).max(axis=2) <= tolerance
    flips = is_still & (held.predicted != reference.predicted)
    if not flips.any():
        return
    rows = np.arange(len(reference.predicted))
    gaps = reference.values[rows, held.predicted] - reference.values[rows, reference.predicted]
    is_tie = np.abs(gaps) <= 2 * tolerance
    if (ties := flips & is_tie).any():
        yield f"predict changes on {ties.mean():.1%} of the rows because of ties between classes."
    if (others := flips & ~is_tie).any():
        yield f"predict changes on {others.mean():.1%} of the rows by a rule of its own."


def about_row_orders(
    found: Evidence, score: Scorer, output: Output, tolerance: float
) -> Iterator[str]:
    """Names a real order that moved the predictions most, or scored below every shuffle."""
    names = {at: draw.real_order[0] for at, draw in enumerate(found.draws) if draw.real_order}
    has_moved = largest_changes(found.reference, found.held) > tolerance
    changes, scores = mean_changes(found.reference, found.held), score(found.held.values)
    shuffled = np.delete(scores, list(names))
    for at in sorted(names, key=scores.__getitem__):
        if has_moved[at] and (at == changes.argmax() or scores[at] < shuffled.min()):
            yield (
                f"With the rows {names[at]}, {output.metric_name} is {scores[at]:z.3f}, against "
                f"{shuffled.mean():z.3f} shuffled."
            )


def about_settings(estimator: Any, symmetry: str) -> Iterator[str]:
    """Of settings by which the model is told to break `symmetry`."""
    for told in instructions(estimator, symmetry):
        yield f"{told}, so the model breaks this by its own instruction."


def about_units(output: Output, as_given: float, standardised: float | None) -> Iterator[str]:
    score = f"{output.metric_name} {as_given:z.3f}"
    if is_at_chance(output, as_given):
        yield f"The model is at chance on the table as given ({score}), so its verdicts say little."
    if standardised is not None and standardised > as_given + LARGE_GAIN:
        yield (
            f"The model is much better once the columns are standardised: {standardised:z.3f} "
            f"against {score} as given. It depends on their units, so scale them in the pipeline."
        )


def is_at_chance(output: Output, score: float) -> bool:
    return score <= CHANCE[output.metric]
