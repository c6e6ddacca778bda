"""The rotation study's typeset tables."""

import pandas as pd

from tabsym.repeats import first_seed
from tabsym.reporting.style import look
from tabsym.reporting.typeset import TypesetTable, best_marks
from tabsym.statistics import on_shared_tasks
from tabsym.studies.rotation.statistics import PAPER_MODELS, medians, stds_under
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, decimals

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
    every_model = asked_for(tables)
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
    summary = on_shared_tasks(tables["summary"])
    values = medians(summary).set_index("model").reindex(asked_for(tables))
    values = values.fillna({"status": "not_run", "tasks": 0}).astype({"tasks": int})
    shown = values[list(MEDIAN_HEADINGS)].map(decimals)
    shown.loc[values.status == "not_run", "coupled"] = "not_run"
    shown = shown.loc[:, (shown != MISSING).any()].rename(columns=MEDIAN_HEADINGS)
    tasks = f"the {counted(summary.task.nunique(), 'task')} that the models share"
    if values.tasks[values.status == "measured"].min() < summary.task.nunique():
        shown["Tasks"], tasks = values.tasks.astype(str), "each model's own tasks: they share none"
    marks = {
        MEDIAN_HEADINGS["auroc"]: best_marks(values.auroc, 4),
        MEDIAN_HEADINGS["auroc_drop"]: best_marks(values.auroc_drop, 4, lowest=True),
    }
    labels = pd.Index([look(model).label for model in values.index], name="model")
    return TypesetTable(
        caption=f"Medians over {tasks}. Measured, except where a column says published.",
        values=values.reset_index(),
        shown=shown.set_axis(labels),
        marks=pd.DataFrame(marks).set_axis(labels),
    )


def asked_for(tables: Tables) -> list[str]:
    """The run's models, the paper's first. One that nobody asked for has no place in a table."""
    asked = [*tables["summary"].model, *map(first_seed, tables.get("models", {}).get("model", ()))]
    return list(dict.fromkeys([*(model for model in PAPER_MODELS if model in asked), *asked]))


def _with_median(stds: pd.DataFrame) -> pd.DataFrame:
    """Over the tasks that every column has."""
    shared = stds.dropna()
    name = "median" if len(shared) == len(stds) else f"median of {len(shared)} shared"
    return pd.concat([stds, shared.median().to_frame(name).T]).rename_axis("task")
