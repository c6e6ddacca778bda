"""What the ordering study shows: figures, typeset tables and findings. A docstring is a caption."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.reporting.prose import Findings, describe_tests
from tabsym.reporting.style import GREY, add_legend, count_axis, drawn_as, look, panels, task_rows
from tabsym.reporting.typeset import TypesetTable
from tabsym.tables import Tables
from tabsym.wording import change_size, counted, decimals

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


def cost(tables: Tables) -> Figure | None:
    """Accuracy against cost. Lines are repeated context permutations; an ordering costs one pass,
    and its marker is set a little to the side of 1."""
    summary = tables["summary"]
    if summary.empty:
        return None
    figure, axes = panels(2, 3.3)
    ordered = _named(summary[summary.ordering != "rcp"])
    for panel, (value, label) in zip(
        axes, {"auroc": "AUROC", "accuracy": "Accuracy"}.items(), strict=True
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


def dependence(tables: Tables) -> Figure | None:
    """How far predictions move with the order of the rows, with the other queries of a batch, and
    with the key of the canonical order. Changes below 1e-6, such as 0, are drawn there."""
    summary = _named(tables["summary"])
    if summary.empty:
        return None
    methods, recipes = list(summary.method.unique()), list(summary.recipe.unique())
    figure, axes = panels(len(CHANGE_TITLES), 0.9 + 0.2 * len(methods), share_x=True, share_y=True)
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


CHANGE_HEADINGS = {
    "row_order_change": "Change by\nrow order",
    "query_batch_change": "Change by\nquery batch",
    "key_change": "Change\nby key",
}


def summary_table(tables: Tables) -> TypesetTable:
    """Each way to order the context: its scores, and how far its predictions move."""
    summary = tables["summary"]
    shown = summary[["auroc", "accuracy"]].map(decimals).set_axis(["AUROC", "Accuracy"], axis=1)
    shown = shown.join(
        summary[list(CHANGE_HEADINGS)].map(change_size).rename(columns=CHANGE_HEADINGS)
    )
    names = [f"{look(row.recipe).label}, {method_name(row)}" for row in summary.itertuples()]
    return TypesetTable(
        caption=(
            f"Means over {counted(summary.tasks.max(), 'task')}. A change is that in probability "
            "when the context is shuffled, the queries are batched otherwise, or the canonical "
            "order gets another key."
        ),
        values=summary,
        shown=shown.set_index(pd.Index(names, name="method")),
    )


def method_name(row: Any) -> str:
    if row.ordering == "rcp":
        return f"RCP of {row.passes}"
    return str(row.ordering.replace("_", " ") + (", isolated" if row.readout == "isolated" else ""))


def findings(tables: Tables) -> Findings:
    tests = tables["tests"].assign(contrast=lambda tests: "AUROC of " + tests.contrast)
    return Findings(
        "Row orders: one pretraining seed",
        summary_table(tables).shown,
        [*orders(tables), *describe_tests(tests)],
    )


def orders(tables: Tables) -> Iterator[str]:
    for recipe, methods in tables["summary"].groupby("recipe", sort=False):
        single, name = methods[methods.ordering != "rcp"], look(recipe).label
        if (random := single[single.ordering == "random"]).empty:
            continue
        published = random.iloc[0]
        yield (
            f"{name} in a random order: other query batches move its probabilities by "
            f"{change_size(published.query_batch_change)} on average, and by up to "
            f"{published.query_batch_change_max:.2f}."
        )
        for row in single.query("ordering == 'canonical' and readout == 'isolated'").itertuples():
            yield (
                f"With the canonical order and the isolated read-out, its AUROC differs by "
                f"{row.auroc - published.auroc:+.4f}. No probability moves by more than "
                f"{change_size(row.row_order_change_max)} with the row order or "
                f"{change_size(row.query_batch_change_max)} with the batch. Over keys, a split's "
                f"AUROC has a standard deviation of {row.key_auroc_std:.4f}."
            )
