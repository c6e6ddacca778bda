"""The symmetries that an audit knows: the studies' six, and five that depend on a table's cells."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import ndtri
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer, StandardScaler

from tabsym.data.columns import category_codes
from tabsym.symmetries import SYMMETRIES, Permutation, Predict, QueryBatch, Symmetry, Table

# From metres to centimetres or back. An offset is a few standard deviations.
LARGEST_FACTOR, OFFSET_STDS = 100, 3


class Rescaling(Symmetry):
    """New units, in which a column that has one sign keeps it, or else stays `within_range`."""

    def __init__(self, *, within_range: bool = False) -> None:
        self.within_range = within_range

    def gentler(self) -> Symmetry | None:
        return None if self.within_range else type(self)(within_range=True)

    @np.errstate(all="ignore")
    def _units(self, column: Table, rng: Generator) -> tuple[float, float]:
        finite = column[np.isfinite(column)]
        values, factor = np.unique(finite), LARGEST_FACTOR ** rng.uniform(-1, 1)
        offset = factor * finite.std() * rng.normal(scale=OFFSET_STDS)
        if self.within_range:
            factor = min(factor, 1 / factor)
            offset = (1 - factor) * rng.uniform(values[0], values[-1])
        elif values[0] >= 0 or values[-1] <= 0:
            offset = np.copysign(offset, values[0] + values[-1])
        if _keeps_apart(values, factor * values + offset):
            return factor, offset
        return 2.0 ** np.round(np.log2(factor)), 0.0  # which rounds nothing


class ColumnScale(Rescaling):
    name = "column_scale"
    acts_on = "numbers"
    hidden_by = ("centred", "scaled")

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.factors, self.offsets = np.transpose([self._units(column, rng) for column in X.T])

    def features(self, X: Any) -> Any:
        return self.factors * X + self.offsets

    def remedy(self, step: Any) -> Any:
        return make_pipeline(StandardScaler(), step)


class TargetScale(Rescaling):
    name = "target_scale"
    only_for = "regression"
    hidden_by = ()

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.factor, self.offset = self._units(y, rng)

    def target(self, y: NDArray[Any]) -> Any:
        return self.factor * y + self.offset

    def restore(self, predictions: Table) -> Table:
        return (predictions - self.offset) / self.factor

    def remedy(self, step: Any) -> Any:
        return TransformedTargetRegressor(step, transformer=StandardScaler())


class Monotone(Symmetry):
    """Sinh-arcsinh warps, which skew a column and change its tails, within the column's range."""

    name = "monotone"
    acts_on = "numbers"
    hidden_by = ("ranks",)

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.warps = [self._warp(column[np.isfinite(column)], rng) for column in X.T]

    @np.errstate(all="ignore")
    def _warp(self, column: Table, rng: Generator) -> tuple[Table, Table]:
        values, tails, skew = np.unique(column), 2 ** rng.uniform(-1, 1), rng.uniform(-1, 1)
        ends = np.interp([rng.uniform(0, 0.25), rng.uniform(0.75, 1)], [0, 1], values[[0, -1]])
        # Where standardising would merge values, their normal scores are warped instead.
        scores = ndtri((np.arange(len(values)) + 0.5) / len(values))
        for start in ((values - column.mean()) / column.std(), scores):
            warped = np.sinh(tails * np.arcsinh(start) + skew)
            if _keeps_apart(values, warped := np.interp(warped, warped[[0, -1]], ends)):
                return values, warped
        return values, values

    def features(self, X: Any) -> Any:
        pairs = zip(X.T, self.warps, strict=True)
        warped = np.column_stack([np.interp(x, *warp, np.nan, np.nan) for x, warp in pairs])
        return np.where(np.isnan(warped), X, warped)

    def remedy(self, step: Any) -> Any:
        return make_pipeline(QuantileTransformer(), step)


class CategoryNames(Symmetry):
    """The training rows' levels trade names. So the type stays, and no name is new to a model."""

    name = "category_names"
    acts_on = "levels"
    hidden_by = ("unnamed", "unordered")

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.names = []
        for _, column in X.items():
            old = new = column.iloc[np.unique(category_codes(column)[0], return_index=True)[1]]
            while new.index.equals(old.index):
                old = old.dropna().astype(object)
                new = old.iloc[rng.permutation(len(old))]
            self.names.append((pd.Index(old), new.to_numpy()))

    def features(self, X: Any) -> Any:
        changed = {}
        for at, (old, new) in enumerate(self.names):
            cells, dtype = X.iloc[:, at].astype(object), X.dtypes.iloc[at]
            if isinstance(dtype, pd.CategoricalDtype) and not old.isin(dtype.categories).all():
                dtype = "category"  # test rows with categories of their own
            places = old.get_indexer(cells)
            changed[at] = cells.where(places < 0, new[places]).astype(dtype)
        return pd.DataFrame(changed)

    def remedy(self, step: Any) -> Any:
        one_hot = OneHotEncoder(handle_unknown="ignore", min_frequency=0.001, sparse_output=False)
        return None if hasattr(type(step), "predict") else one_hot


class QueryColumns(Permutation):
    name = "query_columns"
    acts_on = "queries"
    hidden_by = ("by_name",)
    advice = "Select the columns by name before it, with a ColumnTransformer."

    def draw(self, X: Any, y: NDArray[Any], rng: Generator) -> None:
        self.order = rng.permutation(X.shape[1])

    def obstacle(self, X: Any, y: NDArray[Any]) -> str | None:
        is_named = isinstance(X, pd.DataFrame) and X.shape[1] > 1
        return None if is_named else "The table does not have two columns with names."

    def predict(self, predict: Predict, queries: Any) -> Table:
        return predict(queries.iloc[:, self.order])


def _keeps_apart(before: Table, after: Table) -> bool:
    """Whether rounding merges none of these sorted values, nor a thousand of them in float32."""
    step = -(-len(before) // 1000)
    old, new = (len(np.unique(values[::step].astype(np.float32))) for values in (before, after))
    return bool((np.diff(after) > 0).all() and new >= old)


FURTHER = (ColumnScale(), Monotone(), CategoryNames(), QueryColumns(), TargetScale())
OURS = {one.name: one for one in (*SYMMETRIES.values(), QueryBatch(alone=3), *FURTHER)}
