"""The audit study's findings, in sentences computed from its tables."""

from collections.abc import Iterator

import pandas as pd

from tabsym.reporting.prose import Findings
from tabsym.reporting.style import look
from tabsym.symmetries import SYMMETRIES
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted


def findings(tables: Tables, preset: str) -> Findings:
    summary = tables["summary"]
    return Findings(
        f"Audit, preset {preset}: the worst verdict on {counted(summary.tasks.max(), 'task')}",
        _verdicts(summary)
        .map(lambda verdict: verdict.removeprefix("within_").replace("not_applicable", MISSING))
        .rename(
            index=lambda model: look(model).label, columns=lambda name: name.replace("_", "\n")
        ),
        [*keepers(tables), *_failures(tables["verdicts"])],
    )


def _verdicts(summary: pd.DataFrame) -> pd.DataFrame:
    verdicts = summary.pivot(index="model", columns="symmetry", values="verdict")
    return verdicts.loc[summary.model.unique(), summary.symmetry.unique()].fillna(MISSING)


def keepers(tables: Tables) -> Iterator[str]:
    summary, verdicts = tables["summary"], _verdicts(tables["summary"])
    auroc = summary.groupby("model").auroc.median().dropna()
    all_six = verdicts.index[(verdicts[list(SYMMETRIES)] == "invariant").all(axis=1)].intersection(
        auroc.index
    )
    if all_six.empty:
        yield "No model is invariant under all six default symmetries."
    else:
        listed = "; ".join(f"{look(model).label} (AUROC {auroc[model]:.3f})" for model in all_six)
        yield (
            f"Invariant under all six default symmetries: {listed}. The best AUROC of any model is "
            f"{auroc.max():.3f}, by {look(auroc.idxmax()).label}."
        )

    def named(model: str, symmetry: str) -> str:
        cell = summary.set_index(["model", "symmetry"]).loc[model, symmetry]
        some = f" (on {cell.tasks_with_verdict} of {cell.tasks})"
        slight = ", negligibly" if cell["size"] == "negligible" else ""
        return look(model).label + slight + (some if cell.tasks_with_verdict < cell.tasks else "")

    for symmetry, column in verdicts.items():
        if len(sensitive := column.index[column == "sensitive"]):
            models = "; ".join(named(model, symmetry) for model in sensitive)
            yield f"Sensitive to {symmetry}: {models}."
    if (verdicts.rotation == "sensitive").any():
        yield "Breaking rotation is often a useful bias, and not a defect like breaking row order."


def _failures(rows: pd.DataFrame) -> Iterator[str]:
    failed = rows[rows.verdict.isin(["error", "not_run"])]
    for row in failed.drop_duplicates(["model", "task", "note"]).itertuples():
        yield f"{look(row.model).label} on {row.task}: {row.verdict}. {row.note}"
