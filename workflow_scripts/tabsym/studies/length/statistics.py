"""The long-context study's statistics."""

import pandas as pd

from tabsym.statistics import mean_estimate
from tabsym.tables import Tables

# The state-space paper's longest context.
REFERENCE_ROWS = 1000
GAIN_COLUMNS = [
    *("task", "model", "reference_rows", "rows", "is_whole"),
    *("reference_auroc", "auroc", "gain", "gain_low", "gain_high"),
]


def gains(measured: Tables) -> Tables:
    passes = measured["passes"]
    summary = passes.groupby(["task", "model", "rows"], sort=False, as_index=False).agg(
        auroc=("auroc", "mean"),
        auroc_sem=("auroc", "sem"),
        seconds=("seconds", "median"),
        peak_mb=("peak_mb", "max"),
        status=("status", "last"),
    )
    done = passes[passes.status == "ok"].groupby(["task", "model"], sort=False)
    rows = [{"task": task, "model": model} | _gain(own) for (task, model), own in done]
    return {"summary": summary, "gains": pd.DataFrame(rows, columns=GAIN_COLUMNS)}


def _gain(passes: pd.DataFrame) -> dict[str, object]:
    """From the length nearest the paper's to the longest that ran, paired by split."""
    auroc = passes.pivot(index="split", columns="rows", values="auroc")
    reference, longest = auroc.columns[abs(auroc.columns - REFERENCE_ROWS).argmin()], max(auroc)
    gain = auroc[longest] - auroc[reference]
    return {
        "reference_rows": reference,
        "rows": longest,
        "is_whole": bool(passes.is_whole.any()),
        "reference_auroc": auroc[reference].mean(),
        "auroc": auroc[longest].mean(),
        **mean_estimate("gain", gain if longest > reference else gain * float("nan")),
    }
