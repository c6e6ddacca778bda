"""The table of a user's own models against the others."""

import pandas as pd

from tabsym.reporting.style import LOOKS, look
from tabsym.reporting.typeset import TypesetTable
from tabsym.tables import Tables
from tabsym.wording import decimals


def paired_table(tables: Tables) -> TypesetTable:
    """Your own models against each of the others, paired by task."""
    # A model that has no look of ours is one that the user has added to the study.
    own = tables["paired"][~tables["paired"].model.isin(list(LOOKS))]
    if own.empty:
        shown = pd.DataFrame({"Paired tests": "not_run"}, pd.Index(["your own"], name="model"))
        return TypesetTable("This run has no model of yours to set against others.", own, shown)
    shown = {
        "Against": own.other.map(lambda model: look(model).label),
        "Metric": own.metric,
        "Mean\ndifference": own.mean_difference.map(decimals),
        "Larger\non": own.first_larger.astype(str) + " of " + own.tasks.astype(str),
        "Holm p": own.p_holm.map("{:.2g}".format).where(own.can_reject, "too few tasks"),
    }
    return TypesetTable(
        caption="Your models minus each other model, paired by task, with Wilcoxon's test.",
        values=own,
        shown=pd.DataFrame(shown).set_index(own.model.map(lambda model: look(model).label)),
    )
