"""The ordering study's typeset table."""

from typing import Any

import pandas as pd

from tabsym.reporting.style import look
from tabsym.reporting.typeset import TypesetTable
from tabsym.tables import Tables
from tabsym.wording import change_size, counted, decimals

CHANGE_HEADINGS = {
    "row_order_change": "Change by\nrow order",
    "query_batch_change": "Change by\nquery batch",
    "key_change": "Change\nby key",
}


def summary_table(tables: Tables) -> TypesetTable:
    """Each way to order the context: its scores, and how far its predictions move."""
    summary = tables["summary"]
    shown = summary[["auroc", "accuracy"]].map(decimals).set_axis(["AUC", "Accuracy"], axis=1)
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
