"""The one form that all reorderings and renamings of a table share."""

import warnings
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from tabsym.data.columns import as_numbers, category_codes, has_named_levels, kind_of
from tabsym.errors import TabsymWarning
from tabsym.repair.refinement import Refinement, Signatures, mixed, ranks, ties
from tabsym.symmetries import Codes

TIES_NAMED = 5


class Form:
    """Found from the training rows. `labels` are codes of `classes`, and `marks` hold whatever
    else belongs to each row."""

    def __init__(
        self,
        frame: pd.DataFrame,
        labels: Codes,
        classes: Sequence[Any],
        marks: Iterable[Any],
        symmetries: Collection[str],
    ) -> None:
        coded = {
            at: category_codes(column)
            for at, (_, column) in enumerate(frame.items())
            if "category_names" in symmetries and has_named_levels(column)
        }
        found = _refined(frame, coded, labels, len(classes), marks, symmetries)
        # Equal columns can swap without a change to the training table. See `features`.
        self.twins = [group for group in ties(found.columns) if _are_twins(frame.iloc[:, group])]
        left = [group for group in ties(found.columns) if not _are_twins(frame.iloc[:, group])]
        names = frame.columns.tolist()
        _warn_of_ties(
            *(f"the columns {frame.columns[group].tolist()}" for group in left),
            *(f"the classes {[classes[at] for at in group]}" for group in ties(found.classes)),
            *(
                f"the levels {coded[at][1][group].tolist()} of column {names[at]!r}"
                for at, levels in found.levels.items()
                for group in ties(levels)
            ),
        )
        self.columns = _order(found.columns, "column_order" in symmetries)
        self.classes = _order(found.classes, "label_order" in symmetries)
        self.levels = {
            at: coded[at][1].astype(object)[_order(levels, True)]
            for at, levels in found.levels.items()
        }
        self.types = {at: frame.dtypes.iloc[at] for at in coded}
        found.break_ties()
        self.rows = _order(found.rows(), "row_order" in symmetries)

    def features(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.reset_index(drop=True)
        columns = {at: column for at, (_, column) in enumerate(frame.items())}
        for at, levels in self.levels.items():
            columns[at] = _renamed(columns[at], levels, self.types[at])
        for group in self.twins:
            # A query may differ where the training rows did not, so its values are sorted.
            values = np.sort(frame.iloc[:, group].infer_objects().to_numpy(), axis=1)
            columns |= dict(zip(group, values.T, strict=True))
        ordered = pd.DataFrame({at: columns[at] for at in self.columns})
        return ordered.set_axis(frame.columns[self.columns], axis=1)


def has_names(frame: pd.DataFrame) -> bool:
    return all(isinstance(name, str) for name in frame.columns)


def _refined(
    frame: pd.DataFrame,
    coded: dict[int, tuple[Codes, pd.Index]],
    labels: Codes,
    classes: int,
    marks: Iterable[Any],
    symmetries: Collection[str],
) -> Refinement:
    def start(count: int, symmetry: str) -> Signatures:
        return mixed(np.arange(count) * (symmetry not in symmetries))

    found = Refinement(
        cells=[
            coded[at][0] if at in coded else _signatures(column)
            for at, (_, column) in enumerate(frame.items())
        ],
        row_marks=mixed(start(len(frame), "row_order"), *map(_signatures, marks)),
        labels=labels,
        columns=start(frame.shape[1], "column_order"),
        classes=start(classes, "label_order"),
        levels={at: mixed(np.zeros(len(levels))) for at, (_, levels) in coded.items()},
    )
    found.refine()
    if has_names(frame) and (tied := list(ties(found.columns))):
        # Names move with their columns, so they settle what the cells leave open.
        places = np.concatenate(tied)
        found.columns[places] = mixed(found.columns[places], _signatures(frame.columns[places]))
        found.refine()
    return found


def _signatures(values: Any) -> Signatures:
    column = pd.Series(np.asarray(values) if np.ndim(values) and not _is_pandas(values) else values)
    if column.dtype == object:
        column = pd.Series(as_numbers(column)) if kind_of(column) == "number" else column.map(repr)
    return np.asarray(pd.util.hash_pandas_object(column, index=False))


def _is_pandas(values: Any) -> bool:
    return isinstance(values, pd.Series | pd.Index)


def _order(signatures: Signatures, is_free: bool) -> Codes:
    return np.argsort(ranks(signatures)) if is_free else np.arange(len(signatures))


def _are_twins(columns: pd.DataFrame) -> bool:
    if any(kind_of(column) != "number" for _, column in columns.items()):
        return False
    first, *others = (as_numbers(column) for _, column in columns.items())
    return all(np.array_equal(first, other, equal_nan=True) for other in others)


def _renamed(column: pd.Series, levels: pd.Index, dtype: Any) -> Any:
    """Each level is called by its rank. Those that the training rows lack share one more name."""
    codes, present = category_codes(column)
    known = levels.get_indexer(present.astype(object))
    new_codes = np.append(np.where(known < 0, len(levels), known), -1)[codes]
    is_categorical = isinstance(dtype, pd.CategoricalDtype)
    names = pd.RangeIndex(len(levels) + 1)
    if not (is_categorical and is_numeric_dtype(dtype.categories)):
        names = names.astype(str).str.zfill(len(str(len(levels))))
    renamed = pd.Series(pd.Categorical.from_codes(new_codes, names))
    return renamed if is_categorical else renamed.astype(object).astype(dtype)


def _warn_of_ties(*named: str) -> None:
    if named:
        more = f", and {len(named) - TIES_NAMED} more groups" if len(named) > TIES_NAMED else ""
        warnings.warn(
            f"The training rows do not tell apart {'; '.join(named[:TIES_NAMED])}{more}. "
            "Predictions may still depend on their order or names. Add rows that differ in them, "
            "or drop a column of identifiers.",
            TabsymWarning,
            stacklevel=4,
        )
