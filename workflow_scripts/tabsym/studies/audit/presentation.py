"""What the audit study shows: figures, typeset tables and findings. A docstring is a caption."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from tabsym.reporting.plots import add_legend, panels
from tabsym.reporting.prose import Findings
from tabsym.reporting.style import figure_width, label_of
from tabsym.tables import Tables
from tabsym.wording import COLOURS, MISSING, counted, decimals, shade, shade_label

SIGNS = {"invariant": "=", "negligible": "≈", "within_noise": "~", "sensitive": "≠", "error": "!"}
SWATCH = {"marker": "s", "ms": 8, "mec": "#CCCCCC", "ls": ""}
LABEL_INCHES, CELL_INCHES = 2.0, 0.52  # what a model's name and a cell with numbers need


def symmetry_map(tables: Tables) -> Figure | None:
    """Which model keeps which symmetry. A cell has the worst verdict on any task, and where
    predictions moved, the median change in probability on the tasks with that verdict. The seed
    noise is in brackets, and a fraction counts the tasks with that verdict. A narrow figure has
    the verdicts alone. A change of at most 0.01 is negligible. A symmetry that applies to fewer
    than half of the models is left out."""
    summary = tables["summary"].query("verdict != 'not_applicable'")
    tried_on = summary.groupby("symmetry").model.transform("nunique")
    summary = summary[2 * tried_on >= summary.model.nunique()]
    if summary.empty:
        return None
    models, symmetries = list(summary.model.unique()), list(summary.symmetry.unique())
    has_numbers = figure_width() >= LABEL_INCHES + CELL_INCHES * len(symmetries)
    figure, (axes,) = panels(1, 1.4 + (0.3 if has_numbers else 0.18) * len(models))
    for cell in summary.itertuples():
        x, y = symmetries.index(cell.symmetry), models.index(cell.model)
        verdict = shade(cell.verdict, cell.size)
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=COLOURS[verdict], ec="white"))
        text = SIGNS.get(verdict, "") + (_numbers(cell) if has_numbers else "")
        axes.text(x, y, text, ha="center", va="center", size=6 if has_numbers else 7)
    headings = [name.replace("_", "\n" if has_numbers else " ") for name in symmetries]
    axes.set_xticks(range(len(headings)), headings, size=7, rotation=0 if has_numbers else 90)
    axes.set_yticks(range(len(models)), [label_of(model) for model in models], size=7)
    axes.set(xlim=(-0.5, len(symmetries) - 0.5), ylim=(len(models) - 0.5, -0.5))
    if has_numbers:
        auroc = summary.groupby("model", sort=False).auroc.median().apply(decimals, places=3)
        right = axes.secondary_yaxis("right", ylabel="AUROC")
        right.set_yticks(range(len(models)), auroc, size=7)
        right.tick_params(length=0)
        right.spines[:].set_visible(False)
        axes.set_xlabel("Mean change in probability (seed noise)")
    axes.xaxis.tick_top()
    axes.tick_params(length=0, gridOn=False)
    axes.spines[:].set_visible(False)
    present = set(map(shade, summary.verdict, summary["size"]))
    swatches = {
        f"{SIGNS.get(key, '')} {shade_label(key)}": SWATCH | {"mfc": colour}
        for key, colour in COLOURS.items()
        if key in present
    }
    add_legend(figure, [], swatches)
    return figure


def _numbers(cell: Any) -> str:
    is_unanimous = cell.tasks_with_verdict == cell.tasks
    share = "" if is_unanimous else f" {cell.tasks_with_verdict}/{cell.tasks}"
    if cell.verdict == "invariant" or pd.isna(cell.mean_change):
        return share
    return f"{share}\n{_size(cell.mean_change)} ({_size(cell.noise_mean_change)})"


def _size(change: float) -> str:
    if change >= 5e-4:
        return f"{change:.3f}".removeprefix("0")
    return "0" if change < 1e-6 else f"{change:.0e}".replace("e-0", "e-")


def findings(tables: Tables) -> Findings:
    summary = tables["summary"]
    words = pd.Series(map(shade, summary.verdict, summary["size"]), summary.index)
    words = words.replace({"within_noise": "noise", "not_applicable": MISSING})
    table = summary.assign(word=words).pivot(index="model", columns="symmetry", values="word")
    table = table.loc[summary.model.unique(), summary.symmetry.unique()].fillna(MISSING)
    return Findings(
        f"Audit: the worst verdict on {counted(summary.tasks.max(), 'task')}",
        table.rename(index=label_of, columns=lambda name: name.replace("_", "\n")),
        list(_caveats(tables["verdicts"])),
    )


def _caveats(rows: pd.DataFrame) -> Iterator[str]:
    yield (
        "Noise is a change within that of a new seed, and negligible one of at most 0.01. The "
        "figure says on how many tasks a verdict holds."
    )
    yield "Breaking rotation is often a useful bias, and not a defect like breaking row order."
    names = rows.get("audited_as", rows.model).fillna(rows.model)
    encoded = rows.assign(name=names)[names.str.contains("Encoder + ", regex=False)]
    for row in encoded.drop_duplicates(["model", "task"]).itertuples():
        yield f"{label_of(row.model)} cannot fit {row.task}: its verdicts are of `{row.name}`."
    failed = rows[rows.verdict.isin(["error", "not_run"])]
    for row in failed.drop_duplicates(["model", "task", "note"]).itertuples():
        yield f"{label_of(row.model)} on {row.task}: {row.verdict}. {row.note}"
