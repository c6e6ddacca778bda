"""Saying what an audit did to which column and row."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tabsym.auditing.outputs import LABELS, SCORES
from tabsym.auditing.views import Sample
from tabsym.data.columns import as_numbers, category_codes, kind_of
from tabsym.data.examples import FEW_CLASSES

WARNING = "Warning: "
LISTED = 10
# In a shorter table, any column's values may all differ.
IDENTIFIER_ROWS = 20
IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key|index))$|[a-z](Id|ID)$")


def row_notes(sample: Sample, X: Any, y: Any) -> Iterator[str]:
    examples = sample.examples
    how = "" if sample.output.is_regression else " by class"
    yield (
        f"The rows were shuffled and split{how} into {len(sample.labels):,} for training and "
        f"{len(sample.query_labels):,} for testing."
    )
    if unused := len(examples.frame) - len(sample.frame):
        yield f"To keep within max_rows, {unused:,} rows were left out at random."
    if len(examples.unlabelled):
        yield f"Left out for having no label: {_named('row', examples.unlabelled)}."
    single = np.zeros(0, bool) if sample.output.is_regression else np.bincount(examples.labels) == 1
    if single.any():
        rows = _named("row", examples.frame.index[single[examples.labels]])
        yield (
            f"Used for training only, and not in the AUROC, as a class of one row: {rows} "
            f"({_named('label', examples.classes[single])})."
        )
    if len(examples.classes) > FEW_CLASSES and kind_of(pd.Series(examples.classes)) == "number":
        yield f"{WARNING}The target's {len(examples.classes):,} numbers were each taken as a class."
    if sample.output in (SCORES, LABELS):
        yield f"The model has no predict_proba, so it was audited on {sample.output.method}."
    if names := list(sample.fit_arguments.row_wise):
        yield f"Split and reordered with their rows: {_named('fit argument', names)}."
    if names := list(sample.fit_arguments.others):
        yield f"Given to every fit as they came: {_named('fit argument', names)}."
    if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series) and not X.index.equals(y.index):
        yield f"{WARNING}X and y have different indexes. They were paired by position."


def identifier_warnings(sample: Sample) -> Iterator[str]:
    frame = sample.examples.frame
    found = [name for name, column in frame.items() if _is_identifier(name, column)]
    if found:
        yield (
            f"{WARNING}An identifier, by the look of it: {_named('column', found)}. It was kept, "
            "and a model can read the order of the rows from it. Drop it unless it is a feature."
        )


def standardising_notes(sample: Sample) -> Iterator[str]:
    names, numbers = sample.frame.columns, sample.kinds == "number"
    yield (
        f"Rotations and sign flips act on {_named('column', names[sample.numerical])}, "
        "standardised by the training rows, and are compared with that same table unchanged."
    )
    if not numbers.all():
        yield f"Not numerical, so not rotated or flipped: {_named('column', names[~numbers])}."


def encoding_notes(sample: Sample, *, everything: bool) -> Iterator[str]:
    """Of standardising the numerical columns, or `everything`."""
    names, kinds = sample.frame.columns, sample.kinds
    treated = np.full(len(names), True) if everything else kinds == "number"
    groups = {
        "Encoded as integer codes": treated & (kinds == "category"),
        "Encoded as seconds": treated & (kinds == "time"),
        "Constant or empty in the training rows, so zero once standardised": (
            treated & ~sample.varying
        ),
    }
    for what, chosen in groups.items():
        if chosen.any():
            yield f"{what}: {_named('column', names[chosen])}."
    gaps = np.isnan(sample.encoded)
    incomplete = np.flatnonzero(treated & sample.varying & gaps.any(axis=0))
    for position in incomplete[:LISTED]:
        name, column = _named("column", names[[position]]), sample.frame.iloc[:, position]
        odd = "a category seen only in test rows" if kinds[position] == "category" else "infinite"
        missing = column.isna().to_numpy()
        for what, rows in {"missing": missing, odd: gaps[:, position] & ~missing}.items():
            if rows.any():
                yield (
                    f"Standardising put the training mean where {name} "
                    f"is {what}: {_named('row', _in_order(column.index[rows]))}."
                )
    if len(incomplete) > LISTED:
        yield f"It also filled gaps in {_named('column', names[incomplete[LISTED:]])}."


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


def _in_order(index: pd.Index) -> pd.Index:
    return index.sort_values() if index.dtype.kind in "iu" else index


def _named(noun: str, names: Sequence[Any] | Any) -> str:
    listed = ", ".join(map(repr, pd.Index(names[:LISTED]).tolist()))
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return f"{noun}{'s' if len(names) > 1 else ''} {listed}{more}"
