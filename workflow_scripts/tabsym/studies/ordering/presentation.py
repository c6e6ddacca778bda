"""What the ordering study shows: figures, typeset tables and findings. A docstring is a caption."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tabsym.reporting import plots
from tabsym.reporting.prose import Findings, describe_tests
from tabsym.reporting.style import label_of, look
from tabsym.reporting.typeset import TypesetTable, in_decimals
from tabsym.studies.sequence.statistics import METRIC_NAMES
from tabsym.tables import Tables
from tabsym.wording import change_size, counted

MARKERS = {
    "random": "o",
    "class sorted": "v",
    "class interleaved": "^",
    "principal component": "P",
    "canonical": "s",
    "canonical, isolated": "*",
}
CHANGES = {
    "row_order_change": "row order",
    "query_batch_change": "query batch",
    "key_change": "key",
}
FLOOR = 1e-6  # a logarithmic axis has no zero


def _by_network(summary: pd.DataFrame) -> pd.DataFrame:
    """Let `model` name each row's network, and `method` what is done with its context."""
    return summary.assign(model=summary.recipe, method=list(map(_method, summary.itertuples())))


def _method(row: Any) -> str:
    if row.ordering == "rcp":
        return f"RCP of {row.passes}"
    return str(row.ordering.replace("_", " ") + (", isolated" if row.readout == "isolated" else ""))


def _marker(method: str) -> plots.Style:
    return {"marker": MARKERS.get(method, "x"), "mfc": "white", "ms": 5, "ls": ""}


def cost(tables: Tables) -> Figure | None:
    """Accuracy against cost. Lines are repeated context permutations; an ordering costs one pass,
    and its marker is set a little to the side of 1."""
    if tables["summary"].empty:
        return None
    rows = _by_network(tables["summary"])
    orderings = rows[rows.ordering != "rcp"].groupby("method", sort=False)
    markers = {method: _marker(method) for method, _ in orderings}
    figure, axes = plots.panels(2, 3.3)
    for panel, (value, label) in zip(axes, METRIC_NAMES.items(), strict=True):
        plots.draw_lines(panel, rows[rows.ordering == "rcp"], "passes", value, marker=".")
        for place, (method, own) in enumerate(orderings):
            plots.draw_lines(panel, own.assign(x=0.93**place), "x", value, **markers[method])
        plots.count_axis(panel, rows.passes, "Passes through the network")
        panel.set(ylabel=label, title=f"Mean over {counted(rows.tasks.max(), 'task')}")
    colours = {label_of(model): {"color": look(model).colour} for model in rows.model}
    plots.add_legend(figure, [], colours, markers)
    return figure


def dependence(tables: Tables) -> Figure | None:
    """How far predictions move with the order of the rows, with the other queries of a batch, and
    with the key of the canonical order. Changes below 1e-6, such as 0, are drawn there."""
    if tables["summary"].empty:
        return None
    rows = _by_network(tables["summary"]).drop_duplicates(["model", "method"])
    methods, models = rows.method.unique(), rows.model.unique()
    rows = plots.in_rows(rows, methods, models, by="method")
    figure, axes = plots.row_panels(len(CHANGES), 0.9 + 0.2 * len(methods), methods, share_x=True)
    for panel, (value, what) in zip(axes, CHANGES.items(), strict=True):
        plots.draw_dots(panel, rows.assign(change=rows[value].clip(lower=FLOOR)), "change")
        panel.set(xlim=(FLOOR / 2, 0.5), xscale="log", xlabel="Change in probability")
        panel.set_title(f"Another {what}")
    plots.add_legend(figure, models)
    return figure


def summary_table(tables: Tables) -> TypesetTable:
    """Each way to order the context: its scores, and how far its predictions move."""
    summary = tables["summary"]
    shown = in_decimals(summary, METRIC_NAMES)
    for value, what in CHANGES.items():
        shown[f"Change by\n{what}"] = summary[value].map(change_size)
    names = [f"{label_of(row.model)}, {row.method}" for row in _by_network(summary).itertuples()]
    caption = (
        f"Means over {counted(summary.tasks.max(), 'task')}. A change is that in probability "
        "when the context is shuffled, the queries are batched otherwise, or the canonical "
        "order gets another key."
    )
    return TypesetTable(caption, summary, shown.set_index(pd.Index(names, name="method")))


def findings(tables: Tables) -> Findings:
    table = summary_table(tables)
    tests = describe_tests(
        tables["tests"],
        lambda test: f"{test.contrast}: AUROC changes by {test.mean_difference:+z.4f}, and rises",
    )
    return Findings("Row orders: one pretraining seed", table.shown, [table.caption, *tests])
