"""What the length study shows: figures, typeset tables and findings. A docstring is a caption."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from tabsym.reporting.prose import Findings
from tabsym.reporting.style import (
    NARROWEST_PANEL,
    add_legend,
    drawn_as,
    figure_width,
    look,
    new_figure,
)
from tabsym.reporting.typeset import TypesetTable
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, decimals

LABELS = {"auroc": "AUROC", "seconds": "Seconds to fit and predict", "peak_mb": "Peak memory (MiB)"}


def curves(tables: Tables) -> Figure | None:
    """AUROC, time and memory from a short context to the whole training split, on the same
    queries. A curve ends early where the model passed the time limit. Memory is that of the whole
    process on a CPU, and torch's on a GPU. A narrow figure has AUROC alone."""
    summary = tables["summary"].query("status == 'ok'")
    if summary.empty:
        return None
    tasks = list(summary.task.unique())
    is_wide = figure_width() >= NARROWEST_PANEL * len(LABELS)
    labels = LABELS if is_wide else {"auroc": LABELS["auroc"]}
    figure = new_figure(0.6 + 2.1 * len(tasks))
    grid = figure.subplots(len(tasks), len(labels), squeeze=False)
    for row, task in zip(grid, tasks, strict=True):
        for axes, (value, label) in zip(row, labels.items(), strict=True):
            for model, curve in summary[summary.task == task].groupby("model", sort=False):
                axes.plot(curve.rows, curve[value], ms=2.5, lw=0.9, **drawn_as(model))
            axes.set(xscale="log", xlabel="Context rows", ylabel=label, title=task)
            axes.set_yscale("log" if value == "seconds" else "linear")
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.grid(visible=True)
    add_legend(figure, summary.model.unique())
    return figure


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


def findings(tables: Tables) -> Findings:
    gains = tables["gains"]
    table = gains.pivot(index="model", columns="task", values="gain").map(decimals)
    table = table.loc[gains.model.unique(), gains.task.unique()]
    return Findings(
        "Long contexts: AUROC gained beyond about 1,000 rows, with one seed",
        table.rename(index=lambda model: look(model).label),
        list(long_contexts(tables)),
    )


def long_contexts(tables: Tables) -> Iterator[str]:
    gains = tables["gains"].dropna(subset="gain")
    if gains.empty:
        yield "No model ran a context of more than about 1,000 rows."
        return
    if (gains.gain >= 0).all():
        yield "No model is worse with its longest context than with about 1,000 rows."
    for model, worse in gains[gains.gain < 0].groupby("model", sort=False):
        losses = ", ".join(f"{-row.gain:.4f} on {row.task}" for row in worse.itertuples())
        is_clear = (worse.gain_high < 0).any()
        yield (
            f"{look(model).label} is worse with its longest context, by {losses}, which is "
            f"{'more than' if is_clear else 'within'} the noise of the splits."
        )
    for model, early in tables["gains"].query("not is_whole").groupby("model", sort=False):
        yield (
            f"{look(model).label} reached the time limit or its own before the whole split on "
            f"{counted(len(early), 'task')}."
        )
