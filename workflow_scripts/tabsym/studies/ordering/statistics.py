"""The ordering study's statistics."""

import pandas as pd

from tabsym.statistics import compare_across_tasks
from tabsym.tables import Tables

# The change in the probabilities that each kind of draw causes.
CHANGES = {
    "row_order_change": ("row_order", "single_pass"),
    "query_batch_change": ("query_batch", "single_pass"),
    "key_change": ("row_order", "new_key"),
}
METHOD = ["recipe", "model", "ordering", "readout", "passes"]
METRICS = ["auroc", "accuracy"]


def summary(tables: Tables) -> Tables:
    methods = _methods(tables)
    rows = [dict(zip(METHOD, key, strict=True)) | _summarise(methods[key]) for key in methods]
    sizes = [name + end for name in CHANGES for end in ("", "_max")]
    columns = [*METHOD, "tasks", *METRICS, *sizes, "key_auroc_std"]
    return {"summary": pd.DataFrame(rows, columns=columns), "tests": _tests(methods)}


def _tests(methods: dict[tuple[str, ...], pd.DataFrame]) -> pd.DataFrame:
    """Test each ordering against the same network in a random order."""
    auroc = {key: _scored(cells).groupby("task").auroc.mean() for key, cells in methods.items()}
    baselines = {key[0]: by_task for key, by_task in auroc.items() if key[2] == "random"}
    contrasts = {
        f"{model} vs random order": by_task - baselines[recipe]
        for (recipe, model, ordering, *_), by_task in auroc.items()
        if recipe in baselines and ordering not in ("random", "rcp")
    }
    return compare_across_tasks(contrasts)


def _methods(tables: Tables) -> dict[tuple[str, ...], pd.DataFrame]:
    """The scores of each method: a model with an ordering, or RCP with some number of passes."""
    models = tables["models"].set_index("model")
    scores = tables["scores"].join(models[["recipe", "ordering", "readout"]], on="model")
    is_rcp = scores.protocol == "rcp"
    scores = scores[is_rcp | (scores.ordering != "")].assign(
        ordering=scores.ordering.mask(is_rcp, "rcp"), passes=scores.members
    )
    return dict(list(scores.groupby(METHOD, sort=False)))


def _scored(cells: pd.DataFrame) -> pd.DataFrame:
    """Two shuffles of each split, with all queries in one batch."""
    return cells[(cells.symmetry == "row_order") & (cells.protocol != "new_key")]


def _summarise(cells: pd.DataFrame) -> dict[str, float]:
    """Means over tasks, and for a change also the largest of any prediction."""
    row = {"tasks": cells.task.nunique(), **_scored(cells)[METRICS].mean()}
    protocols = cells.protocol.replace("rcp", "single_pass")
    for name, (symmetry, protocol) in CHANGES.items():
        moved = cells[(cells.symmetry == symmetry) & (protocols == protocol) & (cells.draw > 0)]
        row |= {name: moved.mean_change.mean(), f"{name}_max": moved.max_change.max()}
    over_keys = cells[cells.protocol == "new_key"].groupby(["task", "split"]).auroc.var()
    return row | {"key_auroc_std": over_keys.mean() ** 0.5}
