"""Table 1, and the ledger of claims in brief."""

import pandas as pd

from tabsym.analysis.ledger.claim import VERDICTS
from tabsym.reporting.prose import Findings
from tabsym.reporting.style import look
from tabsym.reporting.typeset import MISSING, TypesetTable, decimals

HEADINGS = {
    "published_rotation_std": "Published\nrotation_std",
    "rotation_std": "Measured\nrotation_std",
    "auroc": "Unrotated\nAUROC",
    "auroc_drop": "AUROC\ndrop",
}


def taxonomy_table(taxonomy: pd.DataFrame) -> TypesetTable:
    rows = taxonomy.set_index("model")
    numbers = rows[list(HEADINGS)].map(decimals)
    numbers.loc[rows.status == "not_run", "rotation_std"] = "not_run"
    conditions = rows[["A1", "A2", "A3", "A4", "regime"]].replace("", MISSING)
    shown = conditions.join(numbers.rename(columns=HEADINGS)).assign(Tasks=rows.tasks.astype(str))
    limits = "".join(
        f" {look(model).label} does not take {tasks}."
        for model, tasks in rows.left_out.items()
        if tasks
    )
    return TypesetTable(
        caption=(
            "The paper's conditions A1 to A4 and predicted regimes, with medians over tasks. The "
            f"Transformer has the architecture of TabPFN v1.{limits}"
        ),
        values=taxonomy,
        shown=shown.rename(index=lambda model: look(model).label, columns={"regime": "Regime"}),
    )


def findings(claims: pd.DataFrame, preset: str) -> Findings:
    counts = pd.crosstab(claims.paper + " paper", claims.verdict)
    return Findings(
        f"The papers' claims, preset {preset}",
        counts.reindex(columns=list(VERDICTS), fill_value=0).astype(str),
        ["tables/claims.csv has each claim with its rule, the published value and ours."],
    )
