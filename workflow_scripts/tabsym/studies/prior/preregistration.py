"""The rotation paper's pre-registered decisions: gates P1 to P3, and hypotheses H1 to H3.

The thresholds are the paper's. docs/methods.md gives our choices where it is silent.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tabsym.statistics import wilcoxon_p
from tabsym.studies.rotation.statistics import stds_under

P1_LOSS, P2_GAP, P3_IMPROVEMENT = 0.55, 0.03, -0.005
DROP, H1_ALPHA, H3_TOLERANCE = 0.005, 0.10, 0.05
COLUMN, SCALAR, CONTROL = "column_pfn_small", "scalar_pfn_small", "tabpfn_v2"
NOT_RUN = "not_run"


class Decision(NamedTuple):
    name: str
    rule: str
    outcome: str
    published_outcome: str
    value: float = np.nan
    published_value: float = np.nan
    p_value: float = np.nan


def gates(plateaus: pd.DataFrame) -> pd.DataFrame:
    runs = plateaus[plateaus.experiment == "scaled"].drop_duplicates("encoder")
    runs = runs.set_index("encoder").reindex(["column", "scalar"])
    best, improvement = runs.best.astype(float), runs.improvement.astype(float)
    lowest, gap = best.min(skipna=False), abs(best.column - best.scalar)
    least = improvement.max(skipna=False)

    def gate(name: str, rule: str, value: float, limit: float, published: float) -> Decision:
        outcome, papers = ("pass" if v <= limit else "fail" for v in (value, published))
        outcome = NOT_RUN if np.isnan(value) else outcome
        return Decision(name, f"{rule} <= {limit}", outcome, papers, value, published)

    rows = [
        gate("P1", "best loss", lowest, P1_LOSS, 0.6059),
        gate("P2", "gap between the models", gap, P2_GAP, 0.0046),
        gate("P3", "worse change in second half", least, P3_IMPROVEMENT, -0.0014),
    ]
    outcomes = {row.outcome for row in rows}
    verdict = next(outcome for outcome in (NOT_RUN, "fail", "pass") if outcome in outcomes)
    return pd.DataFrame([*rows, Decision("Gates", "all three pass", verdict, "fail")])


def hypotheses(summary: pd.DataFrame) -> pd.DataFrame:
    drop, auroc = (
        stds_under("coupled", summary, value).reindex(columns=[COLUMN, SCALAR, CONTROL])
        for value in ("auroc_drop", "auroc")
    )
    over_scalar = (drop[COLUMN] - drop[SCALAR]).dropna()
    over_control = (drop[COLUMN] - drop[CONTROL]).dropna()
    over_control = over_control[drop[CONTROL] > DROP]
    lead = (auroc[COLUMN] - auroc[SCALAR]).mean()

    p_scalar, p_control = (wilcoxon_p(d) if len(d) else np.nan for d in (over_scalar, over_control))
    drops_more = drop[COLUMN].mean() > DROP and over_scalar.mean() > 0 and p_scalar < H1_ALPHA
    h1 = _outcome(not over_scalar.empty, drops_more)
    h2 = _outcome(not over_control.empty, over_control.mean() >= DROP)
    h3 = _outcome(not np.isnan(lead), abs(lead) <= H3_TOLERANCE)
    rules = (
        f"drop > {DROP}, above Scalar's, p < {H1_ALPHA}",
        f"drop above TabPFN v2's by {DROP}",
        f"AUROC within {H3_TOLERANCE} of Scalar's",
    )
    return pd.DataFrame(
        [
            Decision("H1", rules[0], h1, "rejected", over_scalar.mean(), -0.0037, p_scalar),
            Decision("H2", rules[1], h2, "rejected", over_control.mean(), -0.035, p_control),
            Decision("H3", rules[2], h3, "supported", lead, 0.008),
            Decision("Hypotheses", "the rubric", rubric(h1, h2, h3), "B-fail"),
        ]
    )


def rubric(h1: str, h2: str, h3: str) -> str:
    """A hypothesis that did not run leaves the verdict open only if it could change it."""
    if h1 != "supported":
        return "B-fail" if h1 == "rejected" else NOT_RUN
    if h3 != "supported":
        return "B-mixed-2" if h3 == "rejected" else NOT_RUN
    return {"supported": "B-pass", "rejected": "B-mixed"}.get(h2, NOT_RUN)


def _outcome(has_run: bool, holds: bool) -> str:
    return ("supported" if holds else "rejected") if has_run else NOT_RUN
