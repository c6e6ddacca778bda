"""The audit study's verdicts, gathered over tasks."""

import pandas as pd

from tabsym.tables import Tables
from tabsym.wording import size_of_change

# From best to worst. The last two judge nothing, and count only where nothing else is known.
VERDICTS = ["invariant", "within_noise", "sensitive", "error", "not_applicable", "not_run"]
JUDGEMENTS = VERDICTS[:4]


def summary(measured: Tables) -> Tables:
    rows = [
        {"model": model, "symmetry": symmetry} | _over_tasks(tasks)
        for (model, symmetry), tasks in measured["verdicts"].groupby(
            ["model", "symmetry"], sort=False
        )
    ]
    return {"summary": pd.DataFrame(rows)}


def _over_tasks(tasks: pd.DataFrame) -> dict[str, object]:
    """The worst verdict on any task, the number of tasks that had it, and their median changes."""
    judged = tasks.verdict[tasks.verdict.isin(JUDGEMENTS)]
    verdict = max(judged if len(judged) else tasks.verdict, key=VERDICTS.index)
    changes = tasks.loc[tasks.verdict == verdict, ["mean_change", "noise_mean_change"]]
    return {
        "verdict": verdict,
        "tasks_with_verdict": int((tasks.verdict == verdict).sum()),
        "tasks_judged": len(judged),
        "tasks": len(tasks),
        **changes.astype(float).median(),
        **tasks[["auroc", "auroc_drop"]].astype(float).median(),
        "size": size_of_change(verdict, tasks.max_change[tasks.verdict == verdict].max()),
    }
