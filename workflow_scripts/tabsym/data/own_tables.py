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
    for note in notes:
        say(f"Note: {name}: {note}")
    frame = examples.frame
    typed = [TypedColumn.of(column) for _, column in frame.items()]
    numbers = [one.numbers(frame.iloc[:, at]) for at, one in enumerate(typed)]
    store_dataset(
        name,
        pd.DataFrame(np.column_stack(numbers), columns=frame.columns),
        pd.Series(examples.classes[examples.labels]),
        output,
        source=source,
        numerical=[at for at, one in enumerate(typed) if one.kind == "number"],
    )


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
