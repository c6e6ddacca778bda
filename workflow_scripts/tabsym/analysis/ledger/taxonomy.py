"""The rotation paper's Table 1, with measured columns."""

import numpy as np
import pandas as pd

from tabsym.analysis import published
from tabsym.analysis.statistics import Tables, at_full_size

# In order of preference: the rotation study may have more seeds.
STUDIES = ("rotation", "prior")
VALUES = ["rotation_std", "auroc", "auroc_drop", "mean_change"]


def measured_taxonomy(tables: Tables) -> pd.DataFrame:
    """Medians over the tasks on which a model ran. `left_out` names those beyond its limits."""
    papers = published.rotation_stds().median()
    rows = [
        row | {"published_rotation_std": papers.get(row["model"])} | _measured(row["model"], tables)
        for row in published.taxonomy().to_dict("records")
    ]
    return pd.DataFrame(rows)


def _measured(model: str, tables: Tables) -> dict[str, object]:
    for study in STUDIES:
        if (summary := tables.get(f"{study}_summary")) is None:
            continue
        cells = at_full_size(summary[(summary.model == model) & (summary.protocol == "coupled")])
        if not cells.empty:
            left_out = set(tables[f"{study}_datasets"].task) - set(cells.task)
            return {
                **cells[VALUES].median(),
                "tasks": len(cells),
                "left_out": ", ".join(sorted(left_out)),
                "status": "measured",
            }
    return dict.fromkeys(VALUES, np.nan) | {"tasks": 0, "left_out": "", "status": "not_run"}
