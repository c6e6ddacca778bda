"""The step of a scikit-learn pipeline at which a symmetry breaks, and the remedy.

The table and its transformed copy go through the steps side by side. The source is the step after
the last point at which the two are still alike.
"""

import warnings
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import _safe_indexing

from tabsym.auditing.experiments import AT_PREDICTION
from tabsym.auditing.fits import Draw, Fit, Fitter
from tabsym.auditing.instructions import instructions
from tabsym.auditing.likeness import RELABELLED, are_alike, as_frame
from tabsym.auditing.symmetries import QueryColumns
from tabsym.evaluation.seeds import set_seeds
from tabsym.symmetries import Element, QueryBatch, RowOrder

CANONICAL = 'tabsym.Canonical(model, symmetries=["{}"]) makes the prediction repeatable.'
AVERAGE = 'If that matters to you, tabsym.OrbitAverage(model, "{}") averages it out.'
REMEDIES = {
    "rotation": AVERAGE,
    "sign_flip": AVERAGE,
    "row_order": f"Shuffle any rows or folds that it takes in order. {CANONICAL}",
    "column_order": CANONICAL,
    "label_order": CANONICAL,
    "category_names": f"One-hot encoding that keeps every level avoids an order. {CANONICAL}",
    "query_batch": "Let it learn its statistics in fit, and treat each row alone afterwards.",
    "query_columns": "Select the columns by name before it, with a ColumnTransformer.",
    "column_scale": "Put a StandardScaler before it.",
    "monotone": "If that matters to you, put a QuantileTransformer before it.",
    "target_scale": "Standardise the target, with a TransformedTargetRegressor.",
}
BY_INSTRUCTION = "Change that setting: take columns by name, and name no row, class or level."


class Source(NamedTuple):
    # Its position at each depth, so that the earliest can be chosen.
    place: tuple[int, ...] = ()
    # None if the step at that place may be innocent.
    names: tuple[str, ...] | None = ()

    def within(self, position: int, name: str) -> "Source":
        return Source((position, *self.place), None if self.names is None else (name, *self.names))


UNKNOWN = Source(names=None)


class Flow(NamedTuple):
    """What enters or leaves a step, and the step as fitted."""

    context: Any
    queries: Any
    fitted: Any = None


Pair = tuple[Flow, Flow]


def locate(fitter: Fitter, draws: Iterable[Draw]) -> str:
    """The step's name as `set_params` takes it, or "" where it cannot be told."""
    pipeline, arguments = fitter.estimator, fitter.view.fit_arguments
    if not isinstance(pipeline, Pipeline):
        return ""
    last = f"{pipeline.steps[-1][0]}__"
    if not all(name.startswith(last) for name in (*arguments.row_wise, *arguments.others)):
        return ""
    distinct = {(draw.number, draw.real_order and draw.real_order[0]): draw for draw in draws}
    try:
        with warnings.catch_warnings(action="ignore"):
            sources = [Trace.of(fitter, draw).source() for draw in distinct.values()]
    except Exception:  # such as a step that drops rows, or gives no table
        return ""
    return "__".join(min(sources, key=lambda source: source.place).names or ())


def remedy(estimator: Any, symmetry: str, source: str) -> str:
    is_told = any(instructions(estimator, symmetry))
    advice = BY_INSTRUCTION if is_told else REMEDIES[symmetry].format(symmetry)
    return f"It first breaks at the step `{source}`. {advice}"


@dataclass(frozen=True)
class Trace:
    """One draw. In each pair the untransformed table comes first."""

    fitter: Fitter
    symmetry: str
    element: Element
    tables: Pair
    targets: tuple[Any, Any]

    @classmethod
    def of(cls, fitter: Fitter, draw: Draw) -> "Trace":
        view, element, given = fitter.view, fitter.element(draw), fitter.handed_over
        context, labels = element.context(view.context, view.labels)
        queries = element.features(view.queries)
        if isinstance(element, QueryColumns):
            queries = view.queries.iloc[:, element.order]
        tables = (
            Flow(given(view.context), given(view.queries)),
            Flow(given(context), given(queries)),
        )
        targets = fitter.target(view.context, view.labels), fitter.target(context, labels)
        return cls(fitter, draw.symmetry, element, tables, targets)

    def source(self) -> Source:
        return self._in_pipeline(self.fitter.seeded(Fit().seeds), self.tables, predicts=True)

    def _in_pipeline(self, pipeline: Pipeline, inputs: Pair, *, predicts: bool) -> Source:
        """`inputs` are alike, and what the pipeline makes of them is not."""
        flows = [inputs]
        for _, step in pipeline.steps[:-1]:
            flows.append(self._through(step, flows[-1]))
        at = max(at for at, pair in enumerate(flows) if at == 0 or self._are_alike(pair))
        name, step = pipeline.steps[at]
        is_model = predicts and at == len(flows) - 1
        if isinstance(step, Pipeline):
            found = self._in_pipeline(step, flows[at], predicts=is_model)
        else:
            found = Source() if is_model else self._in_transformer(step, flows[at])
        return found.within(at, name)

    def _in_transformer(self, step: Any, inputs: Pair) -> Source:
        if isinstance(step, Pipeline):
            return self._in_pipeline(step, inputs, predicts=False)
        outputs = self._through(step, inputs)
        if isinstance(step, ColumnTransformer | FeatureUnion):
            for at, (name, branch, parts) in enumerate(self._branches(step, inputs, outputs)):
                if not self._are_alike(parts):
                    return Source()
                if not self._are_alike(self._through(branch, parts)):
                    return self._in_transformer(branch, parts).within(at, name)
        if self._is_random(step, inputs[0], outputs[0]):
            return UNKNOWN
        # A later step may not mind that a column is mirrored, and be at fault for its own reason.
        may_be_harmless = self.symmetry in ("label_order", "target_scale", "sign_flip")
        return UNKNOWN if may_be_harmless and self._are_alike(outputs, RELABELLED) else Source()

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
        if isinstance(self.element, QueryBatch):
            # The batches' rows keep their own places, so that the next step can take them whole.
            batched = self.element.predict(
                lambda rows: (
                    as_frame(changed.fitted.transform(_safe_indexing(inputs[1].queries, rows)))
                    .astype(object)
                    .to_numpy()
                ),
                np.arange(inputs[1].queries.shape[0]),
            )
            changed = changed._replace(queries=_like(changed.queries, batched))
        return plain, changed

    def _is_random(self, step: Any, given: Flow, made: Flow) -> bool:
        reseeded = deepcopy(step)
        set_seeds(reseeded, lambda _: 1)
        again = _fit_transform(reseeded, given, self.targets[0])
        return not are_alike(_whole(made), _whole(again), "", self.fitter.options.tolerance)

    def _are_alike(self, pair: Pair, kind: str | None = None) -> bool:
        if self.symmetry in AT_PREDICTION:
            one, other = (as_frame(flow.queries) for flow in pair)
        else:
            order = self.element.order if isinstance(self.element, RowOrder) else slice(None)
            one, other = _whole(pair[0], order), _whole(pair[1])
        return are_alike(one, other, kind or self.symmetry, self.fitter.options.tolerance)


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


def _like(table: Any, cells: Any) -> Any:
    """`table` if `cells` are its own, and otherwise those."""
    frame = as_frame(table)
    other = pd.DataFrame(cells, columns=frame.columns).astype(frame.dtypes.to_dict())
    if are_alike(frame, other, "", 0):
        return table
    return other if isinstance(table, pd.DataFrame) else other.to_numpy()
