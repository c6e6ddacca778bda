"""The long-context study's typeset table."""

import pandas as pd

from tabsym.reporting.style import look
from tabsym.reporting.typeset import TypesetTable
from tabsym.tables import Tables
from tabsym.wording import MISSING, decimals


def gains_table(tables: Tables) -> TypesetTable:
    """The AUROC that each model gains from its longest context."""
    gains = tables["gains"]
    interval = gains.gain_low.map(decimals) + " to " + gains.gain_high.map(decimals)
    shown = {
        "Task": gains.task,
        "Short\ncontext": gains.reference_rows.map("{:,}".format),
        "Its\nAUROC": gains.reference_auroc.map(decimals),
        "Longest\ncontext": gains.rows.map("{:,}".format)
        + gains.is_whole.map({True: "", False: "*"}),
        "Its AUROC": gains.auroc.map(decimals),
        "Gain": gains.gain.map(decimals),
        "95%\ninterval": interval.where(gains.gain.notna(), MISSING),
    }
    return TypesetTable(
        caption=(
            "What a long context adds, paired by split. A star marks a model that passed the time "
            "limit before the whole training split."
        ),
        values=gains,
        shown=pd.DataFrame(shown).set_index(gains.model.map(lambda model: look(model).label)),
    )
