"""Finding by trial the columns that a model ignores, whatever they hold.

A tree may never split on a column, and still would if that column gave away the label. So a column
counts as ignored only if even that changes nothing.
"""

import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsym.data.columns import category_codes, frame_of
from tabsym.symmetries import Codes

TRIAL_ROWS, ROWS_PER_CLASS = 500, 5
MOST_COLUMNS, MOST_FITS = 2_000, 64
METHODS = ("predict_proba", "decision_function", "predict")

# From a table, and the rows whose labels and weights go with it, to a fitted model.
Fit = Callable[[Any, Codes], Any]


def ignored_columns(fit: Fit, give: Callable[[Any], Any], table: Any, y: Any) -> list[int]:
    """Return their positions, or none if the trial cannot tell. `give` prepares the queries."""
    if 1 < table.shape[1] <= MOST_COLUMNS:
        labels = category_codes(pd.Series(y))[0]
        # Some models fail on few rows, or learn nothing from them.
        for size in sorted({min(TRIAL_ROWS, len(y)), len(y)}):
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                return _by_trial(fit, give, table, labels, size)
    return []


def with_ignored(X: Any, model: Any, ignored: Collection[int]) -> Any:
    """A query may lack an ignored column, such as one that is known only afterwards."""
    if ignored and hasattr(X, "columns") and hasattr(model, "feature_names_in_"):
        names = model.feature_names_in_
        if set(np.delete(names, list(ignored))) <= set(X.columns):
            return frame_of(X).reindex(columns=names)
    return X


def _by_trial(
    fit: Fit, give: Callable[[Any], Any], table: Any, labels: Codes, size: int
) -> list[int]:
    frame, rng, width = pd.DataFrame(table), np.random.default_rng(0), table.shape[1]
    rows = rng.permutation(len(labels))
    first_of_class = pd.Series(rows).groupby(labels[rows]).head(ROWS_PER_CLASS)
    rows = np.union1d(rows[:size], first_of_class if labels.max() < size / 2 else rows[:1])
    cells = rng.permutation(rows)  # no column says anything about the label now

    def made(sources: Codes, other_sources: Mapping[int, Codes]) -> Any:
        result = frame.iloc[sources].copy()
        for at, others in other_sources.items():
            result.isetitem(at, frame.iloc[others, at].set_axis(result.index))
        return result if isinstance(table, pd.DataFrame) else result.to_numpy(table.dtype)

    def ask(model: Any, queries: Any) -> NDArray[Any]:
        method = next(getattr(model, name) for name in METHODS if hasattr(model, name))
        return np.asarray(method(give(queries))).reshape(len(queries), -1)

    model = fit(plain := made(cells, {}), rows)
    weights = (getattr(model, name, ()) for name in ("coef_", "feature_importances_"))
    if any(np.shape(one)[-1:] == (width,) for one in weights):  # it weighs each column itself
        return []
    # One block of queries for each column, in which only that column is moved, clears most.
    block = np.resize(cells, int(np.clip(2_000 // width, 4, 100)))
    blocks, owner = np.tile(block, width), np.repeat(np.arange(width), len(block))
    rolled = np.tile(np.roll(block, 1), width)
    moved = made(blocks, {at: np.where(owner == at, rolled, blocks) for at in range(width)})
    is_read = _differ(ask(model, made(blocks, {})), ask(model, moved)).reshape(width, -1).any(1)
    ends = {int(at): _ends(frame.iloc[:, at]) for at in np.flatnonzero(~is_read)}
    if not (suspects := [at for at, (low, high) in ends.items() if low != high]):
        return []

    expected, is_high = ask(model, plain), labels[rows] > labels[rows].mean()
    repeats_itself = not _differ(expected, ask(fit(plain, rows), plain)).any()

    def is_ignored(group: list[int]) -> bool:
        telling = {at: np.where(is_high, *ends[at]) for at in group}
        try:
            told = fit(table := made(cells, telling), rows)
            if _differ(expected if repeats_itself else ask(told, plain), ask(told, table)).any():
                return False
        except Exception:  # a model that fails on them has read them
            return False
        # A small forest may not have drawn these columns. It must if no other varies.
        with suppress(Exception):
            told = fit(table := made(same := np.full_like(cells, cells[0]), telling), rows)
            return not _differ(ask(told, made(same, {})), ask(told, table)).any()
        return True

    groups, found = [suspects], []
    for group in islice(groups, MOST_FITS):
        if is_ignored(group):
            found += group
        elif half := len(group) // 2:
            groups += [group[:half], group[half:]]
    if found == suspects and not is_read.any():
        raise ValueError("The model learned nothing from any column.")
    return sorted(found)


def _ends(column: pd.Series) -> tuple[int, int]:
    """A row with the lowest value and one with the highest. A gap counts only beside one value."""
    codes = category_codes(column)[0]
    return int(np.argmax(codes == 0) if codes.max() > 0 else codes.argmin()), int(codes.argmax())


def _differ(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
    if first.dtype.kind != "f":
        return np.asarray(first != second)
    return np.asarray(~np.isclose(first, second, rtol=1e-9, atol=0, equal_nan=True))
