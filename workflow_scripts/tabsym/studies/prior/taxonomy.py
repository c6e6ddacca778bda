"""The rotation paper's Table 1, with measured columns."""

from itertools import product

import numpy as np
import pandas as pd

from tabsym.models.names import RESIZED, SIZES, Name
from tabsym.reporting.style import label_of
from tabsym.reporting.typeset import TypesetTable, in_decimals
from tabsym.statistics import at_full_size
from tabsym.studies import published
from tabsym.tables import Tables
from tabsym.wording import MISSING

# In order of preference: the rotation study may have more seeds.
STUDIES = ("rotation", "prior")
VALUES = ["rotation_std", "auroc", "auroc_drop", "mean_change"]
HEADINGS = {
    "published_rotation_std": "Published\nrotation_std",
    "rotation_std": "Measured\nrotation_std",
    "auroc": "Unrotated\nAUROC",
    "auroc_drop": "AUROC\ndrop",
}


def measured_taxonomy(tables: Tables) -> pd.DataFrame:
    """Medians over the tasks on which a model ran. `left_out` names those beyond its limits."""
    papers = published.rotation_stds().median()
    rows = [
        row | {"published_rotation_std": papers.get(row["model"])} | _measured(row["model"], tables)
        for row in published.taxonomy().to_dict("records")
    ]
    return pd.DataFrame(rows)


def _measured(model: str, tables: Tables) -> dict[str, object]:
    """Take the largest size of the model that ran."""
    names = [str(Name(model, size=size)) for size in SIZES] if model in RESIZED else [model]
    for name, study in product(names, STUDIES):
        if (summary := tables.get(f"{study}_summary")) is None:
            continue
        cells = at_full_size(summary[(summary.model == name) & (summary.protocol == "coupled")])
        if not cells.empty:
            left_out = set(tables[f"{study}_datasets"].task) - set(cells.task)
            return {
                "model": name,
                **cells[VALUES].median(),
                "tasks": len(cells),
                "left_out": ", ".join(sorted(left_out)),
                "status": "measured",
            }
    return dict.fromkeys(VALUES, np.nan) | {"tasks": 0, "left_out": "", "status": "not_run"}


def taxonomy_table(tables: Tables) -> TypesetTable | None:
    """The rotation paper's Table 1: its conditions for each architecture, with measured medians."""
    taxonomy = tables["taxonomy"]
    if not taxonomy.tasks.any():
        return None
    rows = taxonomy.set_index("model")
    numbers = in_decimals(rows, HEADINGS)
    numbers.loc[rows.status == "not_run", HEADINGS["rotation_std"]] = "not_run"
    conditions = rows[["A1", "A2", "A3", "A4", "regime"]].replace("", MISSING)
    shown = conditions.join(numbers).assign(Tasks=rows.tasks.astype(str))
    limits = "".join(
        f" {label_of(model)} does not take {tasks}."
        for model, tasks in rows.left_out.items()
        if tasks
    )
    return TypesetTable(
        caption=(
            "The rotation paper's conditions A1 to A4 and predicted regimes, with medians over "
            f"tasks. The Transformer has the architecture of TabPFN v1.{limits}"
        ),
        values=taxonomy,
        shown=shown.rename(index=label_of, columns={"regime": "Regime"}),
    )
