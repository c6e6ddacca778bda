"""The evaluator: standardise, apply the symmetry, fit, predict and map back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from tabsym.data.on_columns import ON_NUMBERS, OnColumns
from tabsym.data.splits import Split, make_split
from tabsym.data.store import Dataset
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.evaluation.protocols import PROTOCOLS, Cell
from tabsym.evaluation.seeds import set_seeds
from tabsym.models.base import Average
from tabsym.models.orbit import OrbitAverage
from tabsym.progress import with_progress
from tabsym.settings.splits import SplitDesign
from tabsym.symmetries import Element, Shape, Table, element_of_draw


class _Fit(NamedTuple):
    """All that a cell's predictions depend on. Draw 0 is the same fit under several protocols."""

    split: int
    symmetry: str
    seed: int
    table_draw: int
    member_draw: int
    fit_draw: int
    averages_orbit: bool
    scale: float | None

    @classmethod
    def of(cls, cell: Cell) -> "_Fit":
        protocol = PROTOCOLS[cell.protocol]
        return cls(
            split=cell.split,
            # Draw 0 is the identity of every symmetry.
            symmetry=cell.symmetry if cell.draw or protocol.averages_orbit else "row_order",
            seed=cell.seed,
            table_draw=cell.draw if protocol.transforms_table else 0,
            member_draw=cell.draw if protocol.resamples_members else 0,
            fit_draw=cell.draw if protocol.reseeds_fit else 0,
            averages_orbit=protocol.averages_orbit,
            scale=protocol.scale,
        )


@dataclass(frozen=True)
class Evaluator:
    """Runs cells of one model on one task. A cell's result does not depend on the others."""

    model: Any
    dataset: Dataset
    task_key: int
    design: SplitDesign
    # An average is also recorded after each of these numbers of members.
    members: Sequence[int] = (1,)
    member_seed: int = 0
    # The same for a model that is no `Average`, but has `staged_predict_proba`.
    is_staged: bool = False
    # The CPU time of each single fit and prediction on the table as given.
    seconds: list[float] = field(default_factory=list, init=False)

    def predict(self, cells: Sequence[Cell], label: str) -> pd.DataFrame:
        """One row per cell and number of members, with the flattened probabilities and labels."""

        @lru_cache(maxsize=1)
        def split_of(number: int, scale: float | None) -> Split:
            design = self.design if scale else self.design.model_copy(update={"scaling": "none"})
            return make_split(self.dataset, design, self.task_key, number, scale or 1.0)

        done: dict[_Fit, dict[int, Table]] = {}
        rows = []
        for cell in with_progress(cells, label):
            fit = _Fit.of(cell)
            split = split_of(fit.split, fit.scale)
            if fit not in done:
                start = process_time()
                done[fit] = self._run(fit, split)
                if not (fit.table_draw or fit.averages_orbit):
                    self.seconds.append(process_time() - start)
            for members, probabilities in done[fit].items():
                if probabilities.shape != (len(split.queries), split.classes):
                    raise TabsymError(
                        f"{label}: predict_proba gave the shape {probabilities.shape}. It must "
                        "have a row for each query and a column for each class."
                    )
                if not np.isfinite(probabilities).all():
                    raise TabsymError(f"{label}: the predictions are not finite for {cell}.")
                labels = split.query_labels.astype(np.int16)
                positions = split.query_rows.astype(np.int32)
                rows.append((*cell, members, positions, labels, probabilities.ravel()))
        columns = [*Cell._fields, "members", "rows", "labels", "probabilities"]
        return pd.DataFrame(rows, columns=columns)

    def _run(self, fit: _Fit, split: Split) -> dict[int, Table]:
        element, model = self._element(fit, split), self._seeded_model(fit)
        model.fit(*element.context(split.context, split.labels))
        if not (self.is_staged or isinstance(model, Average)):
            return {1: np.asarray(element.predict(model.predict_proba, split.queries), np.float32)}
        stages = element.predict(
            lambda queries: np.stack(list(model.staged_predict_proba(queries))), split.queries
        )
        kept = sorted({min(members, len(stages)) for members in self.members} | {len(stages)})
        return {members: stages[members - 1].astype(np.float32) for members in kept}

    def _element(self, fit: _Fit, split: Split) -> Element:
        shape = Shape(len(split.context), split.context.shape[1], split.classes)
        numerical = self.dataset.numerical
        if numerical is None or fit.symmetry not in ON_NUMBERS:
            return element_of_draw(fit.symmetry, shape, self.task_key, fit.table_draw)
        if not numerical:
            raise BeyondLimitsError("The table has no numerical column to act on.")
        shape = shape._replace(features=len(numerical))
        element = element_of_draw(fit.symmetry, shape, self.task_key, fit.table_draw)
        return OnColumns(element, np.array(numerical))

    def _seeded_model(self, fit: _Fit) -> Any:
        model = clone(self.model, safe=False)
        if fit.averages_orbit:
            model = OrbitAverage(model, fit.symmetry, max(self.members))
        # The rotation paper's seed sequence, in its order.
        member_seed = (self.member_seed, self.task_key, fit.member_draw, fit.seed)
        entropy = np.random.SeedSequence([self.task_key, fit.fit_draw, fit.seed])
        fit_seed = int(entropy.generate_state(1)[0]) % 2**31
        set_seeds(model, lambda part: member_seed if isinstance(part, Average) else fit_seed)
        return model
