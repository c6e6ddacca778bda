"""A user's own table, from a file or from OpenML, on its way into the studies."""

from pathlib import Path

import numpy as np
import pandas as pd

from tabsym.data import openml_source
from tabsym.data.columns import TypedColumn
from tabsym.data.examples import checked_examples
from tabsym.data.reading import read_table
from tabsym.data.store import Dataset, store_dataset
from tabsym.errors import TabsymError
from tabsym.progress import say
from tabsym.settings.sources import OpenML, OwnTable
from tabsym.symmetries import Codes, Table

# Classes are grouped if neighbours differ in class less often than this share of chance.
MOST_CLASS_CHANGES = 0.25


def store_own_table(
    name: str, table: OwnTable, copy: Path | None, openml: OpenML, output: Path
) -> None:
    """`copy` is the table's file, or its copy in `data_dir`."""
    if copy:
        assert table.target is not None
        (X, y), source = read_table(copy, table.target, **table.reading), copy.name
    else:
        assert table.openml is not None
        X, y = _from_openml(name, table.openml, table.target, openml)
        source = f"OpenML {table.openml}"
    examples = checked_examples(X, y)
    notes = list(X.attrs.get("notes", ()))
    if len(examples.unlabelled):
        notes.append(f"Left out {len(examples.unlabelled):,} rows that have no label.")
    frame = examples.frame
    typed = [TypedColumn.of(column) for _, column in frame.items()]
    numbers = [one.numbers(frame.iloc[:, at]) for at, one in enumerate(typed)]
    kept = [at for at, values in enumerate(numbers) if not _is_row_number(values, examples.labels)]
    leaks = [
        f"Left out the column {column!r} of {name}: it numbers the rows class by class, which "
        "gives the label away."
        for column in frame.columns.delete(kept)
    ]
    for note in (*(f"{name}: {note}" for note in notes), *leaks):
        say(f"Note: {note}")
    if not kept:
        raise TabsymError(f"{leaks[0]} No other column is left. Give a table with features.")
    store_dataset(
        name,
        pd.DataFrame(np.column_stack([numbers[at] for at in kept]), columns=frame.columns[kept]),
        pd.Series(examples.classes[examples.labels]),
        output,
        source=source,
        numerical=[place for place, at in enumerate(kept) if typed[at].kind == "number"],
        unlabelled=np.delete(np.arange(len(X)), examples.positions).tolist(),
        notes=leaks,
    )


def _is_row_number(values: Table, labels: Codes) -> bool:
    """Whether a column is a running number or an identifier, in whose order the classes are
    grouped. The rows may have been shuffled or thinned since they were numbered."""
    if len(np.unique(values)) < len(values) or not (values == np.floor(values)).all():
        return False
    steps = np.diff(values)
    if not (np.ptp(values) < 2 * len(values) or (steps > 0).all() or (steps < 0).all()):
        return False
    shares = np.bincount(labels) / len(labels)
    by_chance = len(labels) * (1 - shares @ shares)
    changes = np.count_nonzero(np.diff(labels[np.argsort(values)]))
    return bool(changes < MOST_CLASS_CHANGES * by_chance)


def as_frame(dataset: Dataset) -> tuple[pd.DataFrame, pd.Series]:
    """A stored table with its column names, for an audit. Categories stay codes."""
    frame = pd.DataFrame(dataset.features, columns=dataset.feature_names)
    if dataset.numerical is not None:
        others = frame.columns.delete(dataset.numerical)
        frame = frame.astype(dict.fromkeys(others, "category"))
    return frame, pd.Series(dataset.labels)


def _from_openml(
    name: str, data_id: int, target: str | None, settings: OpenML
) -> tuple[pd.DataFrame, pd.Series]:
    frame, default_target = openml_source.fetch(name, data_id, settings)
    target = target or default_target
    if target not in frame:
        raise TabsymError(
            f"OpenML's table {data_id} has no target column {target!r}. Set tables.{name}.target "
            f"to one of: {', '.join(map(str, frame.columns[:50]))}."
        )
    return frame.drop(columns=target), frame[target]
