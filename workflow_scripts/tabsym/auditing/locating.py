"""The steps of a scikit-learn pipeline that break a symmetry.

The table and its transformed copy go through the steps side by side. The step after the last point
at which the two are still alike is at fault, so an equivariant step is not. A stand-in then takes
its place, and the search starts again.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import _safe_indexing

from tabsym.auditing.experiments import Evidence, Experiment
from tabsym.auditing.fits import Draw, Fitter
from tabsym.auditing.solver import tightened
from tabsym.auditing.stand_in import StandIn, as_frame
from tabsym.auditing.views import IDENTITY
from tabsym.data.columns import as_numbers, category_codes, kind_of
from tabsym.evaluation.seeds import set_seeds
from tabsym.statistics import ALPHA
from tabsym.symmetries import Table, changes

# The last step is not blamed beside others for what a solver's `tol` this much smaller removes.
TIGHTER = 1e-4
# Stands for a missing value, where no real one is likely to be.
MISSING = -np.pi * 1e3
# Any affine change of each column, and any order of the columns.
RELABELLED = ("unnamed", "centred", "scaled", "unsigned", "unordered")

Forms = tuple[str, ...]


class Suspect(NamedTuple):
    name: str
    stand_in: StandIn
    # False if the step may be innocent, although its two outputs differ.
    is_certain: bool


class Flow(NamedTuple):
    """A step's input or output, and the step as fitted."""

    context: Any
    queries: Any
    fitted: Any = None


Pair = tuple[Flow, Flow]


def locate(experiment: Experiment, found: Evidence) -> list[str]:
    """The steps' names as `set_params` takes them, as far as they can be told."""
    fitter, draws = experiment.fitter, {str(draw): draw for draw in found.repeated}.values()
    is_traceable = found.draws[0].symmetry.hidden_by is not None and fitter.front != "Encoder"
    if not (is_traceable and isinstance(fitter.estimator, Pipeline)):
        return []
    last = f"{fitter.estimator.steps[-1][0]}__"
    if not all(name.startswith(last) for name in fitter.view.arguments.values):
        return []
    blamed, stand_ins = list[str](), dict[str, StandIn]()
    # The search ends at a step that drops rows or gives no table, or that refuses a stand-in's.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        while suspects := [s for draw in draws for s in Trace(fitter, draw).suspects(stand_ins)]:
            if any(suspect.name in stand_ins for suspect in suspects):
                return blamed
            blamed += dict.fromkeys(suspect.name for suspect in suspects if suspect.is_certain)
            stand_ins |= {suspect.name: suspect.stand_in for suspect in suspects}
        if not stand_ins or _is_still_sensitive(experiment, found, stand_ins):
            blamed.append(_last_step(fitter.estimator))
    return blamed


def _is_still_sensitive(experiment: Experiment, found: Evidence, steps: dict[str, StandIn]) -> bool:
    rest = experiment.with_settings(steps)
    if settings := tightened(rest.fitter.estimator, TIGHTER):
        rest = rest.with_settings(settings)
    return rest.evidence(found.draws).p_value <= ALPHA


def _last_step(pipeline: Pipeline) -> str:
    name, step = pipeline.steps[-1]
    return f"{name}__{_last_step(step)}" if isinstance(step, Pipeline) else str(name)


class Trace:
    """One draw. In each pair the untransformed table comes first."""

    def __init__(self, fitter: Fitter, draw: Draw) -> None:
        view, give = fitter.view, fitter.handed_over
        self.fitter, self.symmetry, self.element = fitter, draw.symmetry, fitter.element(draw)
        self.forms = draw.symmetry.hidden_by or ()
        context, self.rows = fitter.changed(self.element)
        # Of a draw's batches of queries, the first is a single row and the last a large one.
        self.asked, queries = np.arange(len(view.queries)), self._batch(view.queries, draw.number)
        if len(queries) < len(self.asked):
            self.asked = self._batch(self.asked, draw.number)
        tables = (view.context, view.queries), (context, queries)
        self.tables = Flow(*map(give, tables[0])), Flow(*map(give, tables[1]))
        plain = fitter.target(view.context, np.sort(self.rows), IDENTITY)
        self.targets = plain, fitter.target(context, self.rows, self.element)

    def _batch(self, queries: Any, number: int) -> Any:
        batches, width = [], len(self.fitter.view.classes) or 1

        def keep(batch: Any) -> Table:
            batches.append(batch)
            return np.zeros((len(batch), width))

        self.element.predict(keep, queries)
        return batches[-(number % 2)]

    def suspects(self, stand_ins: dict[str, StandIn]) -> Iterator[Suspect]:
        """The first transformer at fault in each branch, or none if the model gets like tables."""
        pipeline = self.fitter.seeded().set_params(**stand_ins)
        return self._in_pipeline("", pipeline, self.tables, predicts=True)

    def _in_pipeline(
        self, prefix: str, pipeline: Pipeline, inputs: Pair, *, predicts: bool
    ) -> Iterator[Suspect]:
        """`inputs` are alike, and what the pipeline makes of them is not."""
        flows = [inputs]
        for _, step in pipeline.steps[:-1]:
            flows.append(self._through(step, flows[-1]))
        at = max(at for at, pair in enumerate(flows) if at == 0 or self._are_alike(pair))
        name, step = pipeline.steps[at]
        if not predicts or at < len(flows) - 1:
            yield from self._in_transformer(prefix + name, step, flows[at])
        elif isinstance(step, Pipeline):
            yield from self._in_pipeline(f"{prefix}{name}__", step, flows[at], predicts=True)

    def _in_transformer(self, name: str, step: Any, inputs: Pair) -> Iterable[Suspect]:
        if isinstance(step, Pipeline):
            return self._in_pipeline(f"{name}__", step, inputs, predicts=False)
        outputs, found = self._through(step, inputs), list[Suspect]()
        is_certain = True
        if isinstance(step, ColumnTransformer | FeatureUnion):
            for inner, branch, parts in self._branches(step, inputs, outputs):
                if not self._are_alike(parts):  # the choice of columns is at fault
                    break
                if not self._are_alike(self._through(branch, parts)):
                    found += self._in_transformer(f"{name}__{inner}", branch, parts)
        elif self._is_random(step, inputs[0], outputs[0]):
            is_certain = False
        # A later step may not mind that a column is mirrored, and be at fault for its own reason.
        elif changes(self.symmetry, "target") or "unsigned" in self.forms:
            is_certain = not self._are_alike(outputs, RELABELLED)
        # Standardising would itself break or hide a change to the numbers.
        stand_in = StandIn.like(outputs[0].context, scales=self.symmetry.acts_on != "numbers")
        return found or [Suspect(name, stand_in, is_certain)]

    def _branches(self, step: Any, inputs: Pair, outputs: Pair) -> Iterable[tuple[str, Any, Pair]]:
        if isinstance(step, FeatureUnion):
            yield from ((n, b, inputs) for n, b in step.transformer_list if b != "drop")
            return
        unfitted = {name: branch for name, branch, _ in step.transformers}
        for one, other in zip(*(flow.fitted.transformers_ for flow in outputs), strict=False):
            branch = unfitted.get(one[0], step.remainder)
            parts = _columns(inputs[0], one[2]), _columns(inputs[1], other[2])
            if branch != "drop" and parts[0].context.shape[1]:
                yield one[0], branch, parts

    def _through(self, step: Any, inputs: Pair) -> Pair:
        if step is None or step == "passthrough":
            return inputs
        plain, changed = map(_fit_transform, (step, step), inputs, self.targets)
        return plain, changed

    def _is_random(self, step: Any, given: Flow, made: Flow) -> bool:
        reseeded = deepcopy(step)
        set_seeds(reseeded, lambda _: 1)
        again = _fit_transform(reseeded, given, self.targets[0])
        return not _alike(_whole(made), _whole(again), (), self.fitter.options.tolerance)

    def _are_alike(self, pair: Pair, forms: Forms = ()) -> bool:
        if self.symmetry.acts_on == "queries":
            one, other = as_frame(pair[0].queries).iloc[self.asked], as_frame(pair[1].queries)
        else:
            one, other = _whole(pair[0], self.rows), _whole(pair[1])
        return _alike(one, other, forms or self.forms, self.fitter.options.tolerance)


def _fit_transform(step: Any, given: Flow, target: Any) -> Flow:
    fitted, context = deepcopy(step), deepcopy(given.context)
    if hasattr(fitted, "fit_transform"):
        context = fitted.fit_transform(context, target)
    else:
        context = fitted.fit(context, target).transform(context)
    return Flow(context, fitted.transform(deepcopy(given.queries)), fitted)


def _columns(flow: Flow, chosen: Any) -> Flow:
    return Flow(*(_safe_indexing(table, chosen, axis=1) for table in flow[:2]))


def _whole(flow: Flow, order: Any = slice(None)) -> pd.DataFrame:
    parts = as_frame(flow.context).iloc[order], as_frame(flow.queries)
    return pd.concat([part.set_axis(range(part.shape[1]), axis=1) for part in parts])


def _alike(first: pd.DataFrame, second: pd.DataFrame, forms: Forms, tolerance: float) -> bool:
    """`forms` are a symmetry's `hidden_by`. `tolerance` is in standard deviations of a column."""
    if first.shape != second.shape:
        return False
    if "by_name" in forms and set(first.columns) == set(second.columns):
        second = second[first.columns]
    one, other = (_normal_form(table, forms) for table in (first, second))
    slack = tolerance * np.where(one == MISSING, 0, one).std(axis=0) + 1e-9 * (1 + np.abs(one))
    return bool((np.abs(one - other) <= slack).all())


def _normal_form(table: pd.DataFrame, forms: Forms) -> Table:
    probe = np.random.default_rng(0).normal(size=len(table))
    values = np.column_stack([_numbers(column, forms) for _, column in table.items()])
    is_missing = ~np.isfinite(values)
    values[is_missing] = np.nan
    if "ranks" in forms:
        values = rankdata(values, "dense", axis=0, nan_policy="omit").astype(float)
    if "centred" in forms:
        values = np.nan_to_num(values - pd.DataFrame(values).mean().to_numpy())
    if "scaled" in forms:
        values /= np.where(values.std(axis=0) > 1e-12, values.std(axis=0), np.inf)
    if "unsigned" in forms:
        values *= np.sign(probe @ values)
    if "inner_products" in forms:  # of the rows with each other, seen along one direction
        return np.asarray(values @ (values.T @ probe))[:, None]
    values[is_missing] = MISSING
    return values[:, np.argsort(probe @ values)] if "unordered" in forms else values


def _numbers(column: pd.Series, forms: Forms) -> Table:
    if kind_of(column) != "category":
        return as_numbers(column)
    if column.dtype.kind == "b":
        return np.asarray(column.to_numpy(float, na_value=np.nan))
    if "unnamed" in forms:
        return np.asarray(pd.factorize(category_codes(column)[0])[0], dtype=float)
    return np.asarray(pd.util.hash_pandas_object(column.astype(str), index=False) / 2.0**64)
