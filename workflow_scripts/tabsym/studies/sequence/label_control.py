"""A control: does feeding the class number, as the authors' code does, widen Hydra's lead?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tabsym.statistics import mean_estimate
from tabsym.studies.sequence.statistics import HYDRA, MAMBA, METRICS, as_published, means_by_task
from tabsym.tables import Tables

ENCODINGS = {"lookup": "lookup_label", "scalar": "scalar_label"}  # and their sizes' names
# The small networks' untrained starts score this on the 30 sets, by `sequence_controls`.
LEAST_AUROC = 0.80
ESTIMATES = [name + end for name in (*ENCODINGS, "change") for end in ("", "_low", "_high")]


def gaps(tables: Tables) -> Tables:
    """Hydra minus Mamba under each encoding, and the `change` from the lookup to the scalar."""
    pairs = {
        name: [as_published(b, size) for b in (HYDRA, MAMBA)] for name, size in ENCODINGS.items()
    }
    models, rows = [model for pair in pairs.values() for model in pair], []
    if set(models) <= set(tables["summary"].model):
        lowest = means_by_task(tables["summary"], "auroc")[models].mean().min()
        classes = tables["datasets"].set_index("task").classes
        for metric in METRICS:
            scores = means_by_task(tables["summary"], metric)[models].dropna()
            leads = pd.DataFrame({name: scores[a] - scores[b] for name, (a, b) in pairs.items()})
            leads["change"] = leads.scalar - leads.lookup
            kinds = np.where(classes[leads.index] > 2, "multiclass", "binary")
            for sets, part in leads.groupby(kinds):
                row = {"metric": metric, "sets": sets, "tasks": len(part), "lowest_auroc": lowest}
                for name in part:
                    row |= mean_estimate(name, part[name])
                rows.append(row)
    columns = ["metric", "sets", "tasks", "lowest_auroc", *ESTIMATES]
    return {"label_control": pd.DataFrame(rows, columns=columns)}


def described(table: pd.DataFrame) -> Iterator[str]:
    control = "Control"
    if (table.lowest_auroc < LEAST_AUROC).any():
        control = "Inconclusive control"
        yield (
            "The control on the label's encoding is inconclusive: one of its networks has a mean "
            f"AUROC of only {table.lowest_auroc.min():.3f}, so they learn too little at this size."
        )
    for row in table.itertuples():
        verdict = "not significant"
        if row.change_low > 0 or row.change_high < 0:
            verdict = "significant, without a correction for these four"
        yield (
            f"{control}, the label's encoding: on the {row.tasks} {row.sets} sets, Hydra minus "
            f"Mamba in {row.metric} is {row.lookup:+z.3f} with a lookup and {row.scalar:+z.3f} "
            f"with a scalar. The change, {row.change_low:+z.3f} to {row.change_high:+z.3f}, is "
            f"{verdict}."
        )
