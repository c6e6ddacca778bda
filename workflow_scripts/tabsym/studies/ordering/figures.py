"""The ordering study's figures."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.reporting.style import (
    GREY,
    add_legend,
    count_axis,
    drawn_as,
    look,
    not_run,
    panels,
    task_rows,
)
from tabsym.studies.ordering.tables import method_name
from tabsym.tables import Tables
from tabsym.wording import counted

MARKERS = {
    "random": "o",
    "class sorted": "v",
    "class interleaved": "^",
    "principal component": "P",
    "canonical": "s",
    "canonical, isolated": "*",
}
CHANGE_TITLES = {
    "row_order_change": "Another row order",
    "query_batch_change": "Other query batches",
    "key_change": "Another key",
}
FLOOR = 1e-6  # a logarithmic axis has no zero
ORDERED_MODEL = "a model with an ordering or with RCP"


def cost(tables: Tables) -> Figure:
    """Accuracy against cost. Lines are repeated context permutations; an ordering costs one pass,
    and its marker is set a little to the side of 1."""
    summary = tables["summary"]
    if summary.empty:
        return not_run(ORDERED_MODEL)
    figure, axes = panels(2, 3.3)
    ordered = _named(summary[summary.ordering != "rcp"])
    for panel, (value, label) in zip(
        axes, {"auroc": "AUC", "accuracy": "Accuracy"}.items(), strict=True
    ):
        for recipe, curve in summary[summary.ordering == "rcp"].groupby("recipe"):
            panel.plot(curve.passes, curve[value], color=look(recipe).colour, marker=".")
        for row in ordered.itertuples():
            place = list(MARKERS).index(row.method) if row.method in MARKERS else len(MARKERS)
            style = drawn_as(row.recipe)
            style["marker"] = MARKERS.get(row.method, "x")
            panel.plot(0.93**place, getattr(row, value), mfc="white", ms=5, **style)
        count_axis(panel, summary.passes, "Passes through the network")
        panel.set(ylabel=label, title=f"Mean over {counted(summary.tasks.max(), 'task')}")
        panel.grid(visible=True)
    lines = (
        Line2D([], [], color=look(r).colour, label=look(r).label) for r in summary.recipe.unique()
    )
    markers = (
        Line2D([], [], color=GREY, marker=MARKERS.get(name, "x"), mfc="white", ls="", label=name)
        for name in ordered.method.unique()
    )
    add_legend(figure, [], *lines, *markers)
    return figure


def dependence(tables: Tables) -> Figure:
    """How far predictions move with the order of the rows, with the other queries of a batch, and
    with the key of the canonical order. Changes below 1e-6, such as 0, are drawn there."""
    summary = _named(tables["summary"])
    if summary.empty:
        return not_run(ORDERED_MODEL)
    methods, recipes = list(summary.method.unique()), list(summary.recipe.unique())
    figure, axes = panels(len(CHANGE_TITLES), 1.2 + 0.22 * len(methods), share_x=True, share_y=True)
    for panel, (value, title) in zip(axes, CHANGE_TITLES.items(), strict=True):
        positions = task_rows(panel, methods, recipes)
        for recipe, rows in summary.drop_duplicates(["recipe", "method"]).groupby("recipe"):
            changes = rows.set_index("method")[value].reindex(methods).clip(lower=FLOOR)
            panel.plot(changes, positions[recipe], ls="", **drawn_as(recipe))
        panel.set(xlim=(FLOOR / 2, 0.5), xscale="log", xlabel="Change in probability", title=title)
    add_legend(figure, recipes)
    return figure


def _named(summary: pd.DataFrame) -> pd.DataFrame:
    return summary.assign(method=[method_name(row) for row in summary.itertuples()])
