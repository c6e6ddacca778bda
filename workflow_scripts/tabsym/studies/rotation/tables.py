"""The rotation study's typeset tables."""

import pandas as pd

from tabsym.reporting.style import look
from tabsym.reporting.typeset import TypesetTable
from tabsym.studies.rotation.statistics import stds_under
from tabsym.tables import Tables
from tabsym.wording import MISSING, decimals

MEDIAN_HEADINGS = {
    "published_coupled": "Published\nrotation_std",
    "coupled": "Measured\nrotation_std",
    "fixed_subcontext": "Fixed\nsub-contexts",
    "zero_rotation": "Zero\nrotation",
    "auroc": "Unrotated\nAUROC",
    "auroc_drop": "AUROC\ndrop",
    "mean_change": "Change in\nprobability",
}


def std_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: rotation_std for each task and model."""
    stds = _with_median(stds_under("coupled", tables["summary"]))
    every_model = list(tables["medians"].model)
    return TypesetTable(
        caption=(
            f"Measured rotation_std under the paper's protocol: the standard deviation of AUROC "
            f"over {tables['summary'].draws.max()} rotations."
        ),
        values=stds.reindex(columns=every_model, fill_value="not_run").reset_index(),
        shown=stds.map(decimals)
        .reindex(columns=every_model, fill_value="not_run")
        .rename(columns=lambda model: look(model).label),
    )


def controls_table(tables: Tables) -> TypesetTable:
    """rotation_std under the fixed-subcontext and zero-rotation controls."""
    titles = {"fixed_subcontext": "fixed", "zero_rotation": "zero"}
    columns = {
        (model, protocol): stds
        for protocol in titles
        for model, stds in stds_under(protocol, tables["summary"]).dropna(axis=1, how="all").items()
    }
    stds = _with_median(pd.DataFrame(columns))
    labels = [f"{look(model).label}\n{titles[protocol]}" for model, protocol in columns]
    return TypesetTable(
        caption=(
            "Measured rotation_std under the controls. Fixed: rotations with sub-contexts held. "
            "Zero: no rotation, but new sub-contexts or a new seed."
        ),
        values=stds.set_axis([":".join(key) for key in columns], axis=1).reset_index(),
        shown=stds.map(decimals).set_axis(labels, axis=1),
    )


def medians_table(tables: Tables) -> TypesetTable:
    """Medians over tasks, beside the published rotation_std."""
    medians = tables["medians"].set_index("model")
    shown = medians[list(MEDIAN_HEADINGS)].map(decimals)
    shown.loc[medians.status == "not_run", "coupled"] = "not_run"
    shown = shown.loc[:, (shown != MISSING).any()].rename(columns=MEDIAN_HEADINGS)
    if medians.tasks[medians.status == "measured"].nunique() > 1:
        shown["Tasks"] = medians.tasks.astype(str)
    return TypesetTable(
        caption=f"Medians over {tables['summary'].task.nunique()} tasks. Measured, except where a "
        "column says published.",
        values=tables["medians"],
        shown=shown.rename(index=lambda model: look(model).label),
    )


def _with_median(stds: pd.DataFrame) -> pd.DataFrame:
    """A model that did not take every task has no median here."""
    return pd.concat([stds, stds.median(skipna=False).to_frame("median").T]).rename_axis("task")
