"""Handing a changed table to a user's model, in the form in which the user gave it."""

import re
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from tabsym.data.columns import frame_of
from tabsym.data.examples import as_series
from tabsym.errors import TabsymError
from tabsym.symmetries import Codes, by_position

# Evaluation sets, as XGBoost, LightGBM, CatBoost, Keras and scikit-learn spell them.
PAIRS, TABLES, TARGETS = ("eval_set", "validation_data"), ("eval_X", "X_val"), ("eval_y", "y_val")
OF_EVALUATION = re.compile(r"(^|__)eval_|_eval_set$|_val$")
# Arguments that are in terms of the classes or of the target's units.
MARGINS = re.compile(r"base_margin|init_score|baseline|eval_class_weight")
# Attributes of an object that holds a table, or was fitted to one.
HOLDERS = ("num_row", "num_data", "num_trees", "n_features_in_")

Change = Callable[[Any], Any]


def private_copy(estimator: Any) -> Any:
    """An unfitted copy that shares nothing with `estimator`, not even a frozen part."""
    if isinstance(estimator, type):
        raise TabsymError(f"Give an estimator, not its class: {estimator.__name__}().")
    try:
        try:
            return deepcopy(clone(estimator, safe=False))
        except RuntimeError:  # `clone` refuses CatBoost, whose constructor copies its lists
            return type(estimator)(**deepcopy(estimator.get_params(deep=False)))
    except Exception as error:
        raise TabsymError(
            f"Cannot copy this {type(estimator).__name__}: {error!r}. Its __init__ should only "
            "store its arguments."
        ) from error


def polars_schema(X: Any) -> dict[str, Any] | None:
    return dict(X.schema) if type(X).__module__.startswith("polars") else None


def as_polars(frame: pd.DataFrame, schema: Mapping[str, Any]) -> Any:
    """Each column gets its own type back, unless a symmetry has changed it beyond that type."""
    import polars as pl

    def restored(column: Any) -> Any:
        original = column.cast(schema.get(column.name, column.dtype), strict=False)
        is_lossless = original.cast(column.dtype, strict=False).equals(column)
        return original if is_lossless or not column.dtype.is_float() else column

    return pl.DataFrame([restored(column) for column in pl.from_pandas(frame)])


def laid_out_like(table: Any, other: Any) -> Any:
    """`other` as a DataFrame with the names of `table`, or as an array if that is one."""
    frame, is_named = frame_of(other), isinstance(table, pd.DataFrame)
    names = list(table.columns) if is_named and hasattr(other, "columns") else list(frame)
    if frame.shape[1] != table.shape[1] or names != list(frame):
        raise TabsymError(f"It does not have the {table.shape[1]:,} columns of X.")
    return frame.set_axis(table.columns, axis=1) if is_named else frame.to_numpy()


class FitArguments:
    """Arguments of `fit`. One with an entry for each row moves with its rows, and an evaluation set
    changes as X does. Any other that holds a table is `stuck`."""

    def __init__(
        self, fit_params: Mapping[str, Any] | None, table: Any, rows: int, sample_weight: Any = None
    ) -> None:
        if not isinstance(fit_params, Mapping | None):
            raise TabsymError("fit_params must be a dict, as in {'sample_weight': weights}.")
        self.values, self.layout = dict(fit_params or {}), by_position(table)[:1]
        if sample_weight is not None:
            self.values["sample_weight"] = np.asarray(sample_weight)
        self.row_wise: list[str] = []
        self.evaluation: list[str] = []
        self.stuck: list[str] = []
        for name, value in self.values.items():
            if value is None:
                continue
            if name.rpartition("__")[2] in (*PAIRS, *TABLES, *TARGETS):
                try:
                    self._moved(name, lambda X: X, lambda y: y)
                    self.evaluation.append(name)
                except (TypeError, ValueError, LookupError):
                    self.stuck.append(name)
                continue
            if _length(value) == rows and not OF_EVALUATION.search(name):
                self.row_wise.append(name)
            elif name.endswith(("sample_weight", "groups")) and not OF_EVALUATION.search(name):
                raise TabsymError(
                    f"fit_params[{name!r}] needs one entry for each of the {rows:,} rows."
                )
            is_like_x = getattr(value, "shape", None) == (rows, *table.shape[1:])
            is_known = MARGINS.search(name) or OF_EVALUATION.search(name)
            if _is_table(value) and not is_known and (is_like_x or name not in self.row_wise):
                self.stuck.append(name)

    def behind_steps(self, model: Any) -> str | None:
        """A pipeline does not send such a table through its steps, so it may not be like X."""
        steps = [step for _, step in getattr(model, "steps", [])[:-1]]
        is_behind = any(step not in (None, "passthrough") for step in steps)
        names = [name for name in self.evaluation if is_behind and "__" in name]
        return f"The argument `{names[0]}` of fit skips a pipeline's steps" if names else None

    def given(self, rows: Codes, features: Change, target: Change) -> dict[str, Any]:
        """For a fit to these rows of X, with the table and the target changed."""
        moved = {name: self.values[name] for name in self.stuck}  # a CatBoost Pool has no copy
        moved |= {name: _take(self.values[name], rows) for name in self.row_wise}
        moved |= {name: self._moved(name, features, target) for name in self.evaluation}
        return deepcopy({k: v for k, v in self.values.items() if k not in moved}) | moved

    def _moved(self, name: str, features: Change, target: Change) -> Any:
        def table(X: Any) -> Any:
            changed = features(laid_out_like(self.layout, X).copy())
            return changed if hasattr(X, "columns") else np.asarray(changed)

        def labels(y: Any) -> Any:
            changed = target(as_series(y).to_numpy(copy=True))
            return pd.Series(changed, y.index, name=y.name) if isinstance(y, pd.Series) else changed

        def pair(given: Any) -> Any:
            if not isinstance(given, list | tuple):
                raise TypeError("not a pair")
            return type(given)([table(given[0]), labels(given[1]), *given[2:]])

        value, kind = self.values[name], name.rpartition("__")[2]
        if kind in PAIRS:
            is_one = not all(isinstance(one, list | tuple) and len(one) < 4 for one in value)
            return pair(value) if is_one else type(value)(map(pair, value))
        move = table if kind in TABLES else labels
        is_many = isinstance(value, list | tuple) and np.ndim(value[0]) > (kind in TABLES)
        return type(value)(map(move, value)) if is_many else move(value)


def _is_table(value: Any) -> bool:
    if isinstance(value, Mapping | list | tuple):
        parts = list(value.values() if isinstance(value, Mapping) else value)[:10]
        return any(_is_table(part) or _length(part) is not None for part in parts)
    return len(getattr(value, "shape", ())) > 1 or any(hasattr(value, one) for one in HOLDERS)


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple | range):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)


def _take(value: Any, positions: Codes) -> Any:
    if isinstance(value, list | tuple | range):
        return [value[position] for position in positions]
    return by_position(value)[np.asarray(positions)]
