"""What the audit study shows: figures, typeset tables and findings. A docstring is a caption."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from tabsym.reporting.prose import Findings
from tabsym.reporting.saving import SMALLEST_FONT
from tabsym.reporting.style import add_legend, figure_width, look, panels
from tabsym.symmetries import SYMMETRIES
from tabsym.tables import Tables
from tabsym.wording import COLOURS, MISSING, counted, decimals, shade, shade_label

SIGNS = {"invariant": "=", "negligible": "≈", "within_noise": "~", "sensitive": "≠", "error": "!"}


def symmetry_map(tables: Tables) -> Figure | None:
    """Which model keeps which symmetry. A cell has the worst verdict on any task, and where
    predictions moved, the median change in probability on the tasks with that verdict. The seed
    noise is in brackets. A change of at most 0.01 is negligible. A symmetry that applies to fewer
    than half of the models is left out."""
    summary = tables["summary"].query("verdict != 'not_applicable'")
    tried_on = summary.groupby("symmetry").model.transform("nunique")
    summary = summary[2 * tried_on >= summary.model.nunique()]
    if summary.empty:
        return None
    models, symmetries = list(summary.model.unique()), list(summary.symmetry.unique())
    size = min(6.5, figure_width() * 6.5 / len(symmetries))
    is_narrow = size < SMALLEST_FONT  # then a cell has only a sign
    size = 6.5 if is_narrow else size
    figure, (axes,) = panels(1, 1.1 + (0.2 if is_narrow else 0.32) * len(models) + 0.5 * is_narrow)
    for cell in summary.itertuples():
        x, y = symmetries.index(cell.symmetry), models.index(cell.model)
        colour = COLOURS[shade(cell.verdict, cell.size)]
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=colour, ec="white"))
        text = SIGNS.get(shade(cell.verdict, cell.size), "") if is_narrow else _text(cell)
        axes.text(x, y, text, ha="center", va="center", size=size)
    for y, auroc in enumerate(summary.groupby("model", sort=False).auroc.median()):
        axes.text(len(symmetries) - 0.4, y, decimals(auroc, 3), va="center", size=size)
    headings = [name.replace("_", " " if is_narrow else "\n") for name in symmetries]
    places = [*range(len(symmetries)), len(symmetries) + 0.3 * is_narrow - 0.1]
    axes.set_xticks(places, [*headings, "AUROC"], size=size + 0.5, rotation=90 * is_narrow)
    axes.set_yticks(range(len(models)), [look(model).label for model in models], size=size + 0.5)
    axes.set(xlim=(-0.5, len(symmetries) + 0.3 + is_narrow), ylim=(len(models) - 0.5, -0.5))
    axes.set_xlabel("" if is_narrow else "Mean change in probability (seed noise)")
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    present = [key for key in COLOURS if key in set(map(shade, summary.verdict, summary["size"]))]
    labels = {key: shade_label(key) for key in present}
    if is_narrow:
        labels = {key: f"{SIGNS.get(key, '')} {label}" for key, label in labels.items()}
    add_legend(figure, [], *(Patch(fc=COLOURS[k], ec="#CCCCCC", label=labels[k]) for k in present))
    return figure


def _text(cell: Any) -> str:
    is_unanimous = cell.tasks_with_verdict == cell.tasks
    share = "" if is_unanimous else f" {cell.tasks_with_verdict}/{cell.tasks}"
    name = cell.verdict.removeprefix("within_") + share
    if cell.verdict == "invariant" or pd.isna(cell.mean_change):
        return str(name)
    return f"{name}\n{_size(cell.mean_change)} ({_size(cell.noise_mean_change)})"


def _size(change: float) -> str:
    return "0" if change < 1e-6 else f"{change:.3f}" if change >= 5e-4 else f"{change:.0e}"


def findings(tables: Tables) -> Findings:
    summary = tables["summary"]
    return Findings(
        f"Audit: the worst verdict on {counted(summary.tasks.max(), 'task')}",
        _verdicts(summary)
        .map(lambda verdict: verdict.removeprefix("within_").replace("not_applicable", MISSING))
        .rename(
            index=lambda model: look(model).label, columns=lambda name: name.replace("_", "\n")
        ),
        [*keepers(tables), *_encoded(tables["verdicts"]), *_failures(tables["verdicts"])],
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


def _encoded(rows: pd.DataFrame) -> Iterator[str]:
    names = rows.get("audited_as", rows.model).fillna(rows.model)
    encoded = rows.assign(name=names)[names.str.contains("Encoder + ", regex=False)]
    for row in encoded.drop_duplicates(["model", "task"]).itertuples():
        yield f"{look(row.model).label} cannot fit {row.task}: its verdicts are of `{row.name}`."


def _failures(rows: pd.DataFrame) -> Iterator[str]:
    failed = rows[rows.verdict.isin(["error", "not_run"])]
    for row in failed.drop_duplicates(["model", "task", "note"]).itertuples():
        yield f"{look(row.model).label} on {row.task}: {row.verdict}. {row.note}"
