"""The evaluator: standardise, apply the symmetry, fit, predict and map back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from time import process_time
from typing import Any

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
        rows: dict[Cell, list[tuple[Any, ...]]] = {cell: [] for cell in cells}
        # The cells of a split run together, so that it is made once and no other is in memory.
        splits = list(dict.fromkeys(map(_split_and_scale, cells)))
        in_turn = sorted(rows, key=lambda cell: splits.index(_split_and_scale(cell)))
        for (number, scale), of_split in groupby(with_progress(in_turn, label), _split_and_scale):
            design = self.design if scale else self.design.model_copy(update={"scaling": "none"})
            split = make_split(self.dataset, design, self.task_key, number, scale or 1.0)
            positions = split.query_rows.astype(np.int32)
            labels = split.query_labels.astype(np.int16)
            done: dict[Cell | int, dict[int, Table]] = {}
            for cell in of_split:
                # A seed's draw 0 is one fit under every symmetry and protocol, unless it averages.
                fit = cell if cell.draw or PROTOCOLS[cell.protocol].averages_orbit else cell.seed
                if fit not in done:
                    done[fit] = self._run(cell, split)
                for members, probabilities in done[fit].items():
                    if probabilities.shape != (len(split.queries), split.classes):
                        raise TabsymError(
                            f"{label}: predict_proba gave the shape {probabilities.shape}. It must "
                            "have a row for each query and a column for each class."
                        )
                    if not np.isfinite(probabilities).all():
                        raise TabsymError(f"{label}: the predictions are not finite for {cell}.")
                    rows[cell].append((*cell, members, positions, labels, probabilities.ravel()))
        columns = [*Cell._fields, "members", "rows", "labels", "probabilities"]
        return pd.DataFrame(chain.from_iterable(rows.values()), columns=columns)

    def _run(self, cell: Cell, split: Split) -> dict[int, Table]:
        """Return the probabilities after each number of members."""
        protocol, start = PROTOCOLS[cell.protocol], process_time()
        draw = cell.draw if protocol.transforms_table else 0
        element, model = self._element(cell.symmetry, draw, split), self._seeded_model(cell)
        model.fit(*element.context(split.context, split.labels))
        if self.is_staged or isinstance(model, Average):
            stages = element.predict(
                lambda queries: np.stack(list(model.staged_predict_proba(queries))), split.queries
            )
        else:
            stages = element.predict(model.predict_proba, split.queries)[None]
        if not (draw or protocol.averages_orbit):
            self.seconds.append(process_time() - start)
        kept = sorted({min(members, len(stages)) for members in self.members} | {len(stages)})
        return {members: stages[members - 1].astype(np.float32) for members in kept}

    def _element(self, symmetry: str, draw: int, split: Split) -> Element:
        shape = Shape(len(split.context), split.context.shape[1], split.classes)
        numerical = self.dataset.numerical
        if not draw or numerical is None or symmetry not in ON_NUMBERS:
            return element_of_draw(symmetry, shape, self.task_key, draw)
        if not numerical:
            raise BeyondLimitsError("The table has no numerical column to act on.")
        shape = shape._replace(features=len(numerical))
        return OnColumns(element_of_draw(symmetry, shape, self.task_key, draw), np.array(numerical))

    def _seeded_model(self, cell: Cell) -> Any:
        protocol, model = PROTOCOLS[cell.protocol], clone(self.model, safe=False)
        if protocol.averages_orbit:
            model = OrbitAverage(model, cell.symmetry, max(self.members))
        member_draw = cell.draw if protocol.resamples_members else 0
        fit_draw = cell.draw if protocol.reseeds_fit else 0
        # The rotation paper's seed sequence, in its order.
        member_seed = (self.member_seed, self.task_key, member_draw, cell.seed)
        entropy = np.random.SeedSequence([self.task_key, fit_draw, cell.seed])
        fit_seed = int(entropy.generate_state(1)[0]) % 2**31
        set_seeds(model, lambda part: member_seed if isinstance(part, Average) else fit_seed)
        return model


def _split_and_scale(cell: Cell) -> tuple[int, float | None]:
    return cell.split, PROTOCOLS[cell.protocol].scale
