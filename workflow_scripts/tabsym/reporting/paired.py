"""The table of a user's own models against the others."""

import pandas as pd

from tabsym.reporting.style import is_own, label_of
from tabsym.reporting.typeset import PRETRAINING, TypesetTable, pretraining_column, pretraining_note
from tabsym.statistics import corrected
from tabsym.tables import Tables
from tabsym.wording import MISSING, plus_minus

METRICS = {
    "auroc": "AUROC",
    "accuracy": "Accuracy",
    "auroc_drop": "AUROC lost",
    "rotation_std": "Rotation SD",
}


def paired_table(tables: Tables) -> TypesetTable | None:
    """Your own models against each of the others, paired by task."""
    own = tables["paired"][tables["paired"].model.map(is_own).astype(bool)]
    if own.empty:
        return None
    own = pd.concat(corrected(rivals) for _, rivals in own.groupby(["model", "metric"]))
    leads = zip(own.mean_difference, own.mean_difference_high - own.mean_difference, strict=True)
    p_values = own.p_holm.map(lambda p: "<0.001" if p < 0.001 else f"{p:.3f}")
    shown = {
        **pretraining_column(own.other),
        "Score": own.metric.map(METRICS),
        "Mean\ndifference": [plus_minus(lead, margin, 4, sign="+") for lead, margin in leads],
        "Larger\non": own.first_larger.astype(str) + "/" + own.tasks.astype(str),
        "Holm\np": p_values.where(own.can_reject, MISSING),
    }
    ours, others = own.model.map(label_of), own.other.map(label_of)
    is_alone = own.model.nunique() == 1
    names = others.rename("Against") if is_alone else (ours + " vs " + others).rename("Pair")
    caption = (
        f"{ours.iloc[0] if is_alone else 'Each of your models'} minus each other model, on the "
        "tasks that both took, with Student's 95% interval. The p-value is Wilcoxon's, with Holm's "
        "correction over the rivals shown."
    )
    if not own.can_reject.all():
        caption += " A dash for p means too few tasks for a test."
    caption += pretraining_note([*own.model, *own.other])
    for model in own.model.unique():  # the column is of the rivals
        if column := pretraining_column([model]):
            caption += f" {label_of(model)} has {column[PRETRAINING][0]}."
    return TypesetTable(caption, own, pd.DataFrame(shown).set_index(names))
