"""An audit's notes: what it did to which column and row, and why a prediction moved."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tabsym.auditing.experiments import Evidence, Experiment, largest_changes, mean_changes
from tabsym.auditing.outputs import LABELS, SCORES, Output
from tabsym.auditing.views import View
from tabsym.data.columns import as_numbers, category_codes, kind_of
from tabsym.data.examples import FEW_CLASSES, Examples
from tabsym.evaluation.seeds import set_seeds

WARNING = "Warning: "
LISTED = 10
# In a shorter table, any column's values may all differ.
IDENTIFIER_ROWS = 20
IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key|index))$|[a-z](Id|ID)$")
# A model at chance reaches no more than this, and a gain of that much is worth a note.
CHANCE, LARGE_GAIN = {"auroc": 0.55, "r2": 0.02}, 0.05


def table_notes(X: Any, y: Any, view: View, examples: Examples, output: Output) -> Iterator[str]:
    yield from getattr(X, "attrs", {}).get("notes", ())
    if found := [name for name, column in examples.frame.items() if _is_identifier(name, column)]:
        yield (
            f"{WARNING}An identifier, by the look of it: {named('column', found)}. It was kept, "
            "and a model can read the order of the rows from it. Drop it unless it is a feature."
        )
    if len(examples.unlabelled):
        yield f"Left out for having no label: {named('row', examples.unlabelled)}."
    single = np.zeros(0, bool) if output.is_regression else np.bincount(examples.labels) == 1
    if single.any():
        rows = named("row", examples.frame.index[single[examples.labels]])
        yield (
            f"Used for training only, as a class of one row: {rows} "
            f"({named('label', examples.classes[single])})."
        )
    if len(examples.classes) > FEW_CLASSES and kind_of(pd.Series(examples.classes)) == "number":
        yield f"{WARNING}The target's {len(examples.classes):,} numbers were each taken as a class."
    if output in (SCORES, LABELS):
        yield f"The model has no predict_proba, so it was audited on {output.method}."
    if names := view.arguments.row_wise:
        yield f"Split and reordered with their rows: {named('fit argument', names)}."
    if names := view.arguments.evaluation:
        yield f"Changed with the table: {named('fit argument', names)}."
    if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series) and not X.index.equals(y.index):
        yield f"{WARNING}X and y have different indexes. They were paired by position."


def about_predictions(found: Evidence, tolerance: float) -> Iterator[str]:
    """Report refusals, and predicted classes that changed although the model's output did not."""
    if found.refusals:
        share = (
            "" if len(found.refusals) == len(found.draws) else f" in {len(found.refusals)} draws"
        )
        yield f"The model refuses columns in another order{share}, which is safe."
        yield found.refusals[0]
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


def about_row_orders(found: Evidence, experiment: Experiment) -> Iterator[str]:
    """Names a real order that moved the predictions most, or scored below every shuffle."""
    names = {at: draw.real_order[0] for at, draw in enumerate(found.draws) if draw.real_order}
    has_moved = largest_changes(found.reference, found.held) > experiment.options.tolerance
    output = experiment.fitter.output
    changes, scores = mean_changes(found.reference, found.held), experiment.scores(found.held)
    shuffled = np.delete(scores, list(names))
    for at in sorted(names, key=scores.__getitem__):
        if has_moved[at] and (at == changes.argmax() or scores[at] < shuffled.min()):
            yield (
                f"With the rows {names[at]}, {output.metric_name} is {scores[at]:z.3f}, against "
                f"{shuffled.mean():z.3f} shuffled."
            )


def about_seeds(experiment: Experiment) -> Iterator[str]:
    has_seeds = set_seeds(experiment.fitter.seeded(), lambda _: 0) > 0
    again = experiment.refit if has_seeds else experiment.noise()
    if largest_changes(experiment.reference, again).max() > experiment.options.tolerance:
        cause = "even with its seed held" if has_seeds else "and has no seed to set"
        yield (
            f"The model is random {cause}, so a refit is at best within_noise, and another "
            "audit will give other numbers."
        )
    elif not has_seeds:
        yield "The model has no seed to set and repeats itself, so it has no noise."


def about_units(plain: Experiment, standardised: Experiment | None) -> Iterator[str]:
    score = f"{plain.fitter.output.metric_name} {plain.score:z.3f}"
    if is_at_chance(plain):
        yield f"The model is at chance on the table as given ({score}), so its verdicts say little."
    if standardised and standardised.score > plain.score + LARGE_GAIN:
        yield (
            f"The model is much better once the columns are standardised ({standardised.score:z.3f}"
            f" against {score}). It depends on their units, so scale them in the pipeline."
        )


def is_at_chance(experiment: Experiment) -> bool:
    return experiment.score <= CHANCE[experiment.fitter.output.metric]


def _is_identifier(name: object, column: pd.Series) -> bool:
    if len(column) < IDENTIFIER_ROWS or kind_of(column) == "time":
        return False
    if kind_of(column) == "category":
        return len(category_codes(column)[1]) > 0.95 * len(column)
    values = as_numbers(column)
    if not (np.isfinite(values) & (values == values.round())).all():
        return False
    counts_up = np.ptp(values) < 2 * len(values) or (np.diff(values) > 0).all()
    looks_like_one = counts_up or IDENTIFIER_NAME.search(str(name))
    return bool(looks_like_one) and len(np.unique(values)) == len(values)


def named(noun: str, names: Sequence[Any] | Any) -> str:
    listed = ", ".join(map(repr, pd.Index(names[:LISTED]).tolist()))
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return f"{noun}{'s' if len(names) > 1 else ''} {listed}{more}"
