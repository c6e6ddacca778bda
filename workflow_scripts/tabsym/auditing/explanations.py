"""Why a prediction moved, where the evidence or the model's own settings say."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from tabsym.auditing.experiments import Evidence, largest_changes, mean_changes
from tabsym.auditing.outputs import Output
from tabsym.auditing.verdicts import Scorer
from tabsym.evaluation.seeds import parts_of, settings_of

# A model at chance reaches no more than this, and a gain of that much is worth a note.
CHANCE, LARGE_GAIN = {"auroc": 0.55, "r2": 0.02}, 0.05
BY_POSITION = (
    *("categorical_features", "categorical_feature", "cat_features", "feature_types"),
    *("monotonic_cst", "monotone_constraints", "interaction_cst", "interaction_constraints"),
)
BY_CLASS = ("class_weight", "class_weights", "priors", "class_prior", "pos_label", "constant")
SCORES_OF_ONE_CLASS = ("f1", "precision", "recall", "average_precision", "jaccard")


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
    for part in parts_of(estimator):
        for name, value in settings_of(part).items():
            if what := _instruction(symmetry, name, value):
                yield (
                    f"{type(part).__name__}'s `{name}` {what}, so the model breaks this by its own "
                    "instruction."
                )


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


def _instruction(symmetry: str, name: str, value: Any) -> str | None:
    if symmetry in ("column_order", "query_columns"):
        if name == "transformers" and any(
            len(step) == 3 and _are_positions(step[2]) for step in value
        ):
            return "selects columns by position"
        if name in BY_POSITION and _are_positions(value):
            return "refers to columns by position"
    if symmetry in ("rotation", "sign_flip") and name.startswith("monoton") and value is not None:
        return "fixes the direction of some columns"
    if symmetry == "label_order" and _names_a_class(name, value):
        return "names a class"
    if symmetry == "category_names" and name in ("categories", "drop") and _is_listed(value):
        return "names levels"
    return None


def _are_positions(value: Any) -> bool:
    if isinstance(value, slice):
        return not isinstance(value.start, str) and not isinstance(value.stop, str)
    if _is_listed(value):
        return any(map(_are_positions, value))
    return isinstance(value, Integral | np.bool_) or (
        isinstance(value, str) and value.startswith("(")
    )


def _names_a_class(name: str, value: Any) -> bool:
    if name == "scoring":
        return isinstance(value, str) and value in SCORES_OF_ONE_CLASS
    if name == "scale_pos_weight":
        return value not in (None, 1)
    is_balanced = isinstance(value, str) and value.startswith("balanced")
    return name in BY_CLASS and value is not None and not is_balanced


def _is_listed(value: Any) -> bool:
    return isinstance(value, list | tuple | range | set | np.ndarray | Mapping)
