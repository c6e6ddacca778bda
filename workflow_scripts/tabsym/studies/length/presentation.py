"""What the length study shows: figures, typeset tables and findings. A docstring is a caption."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from tabsym.reporting import plots
from tabsym.reporting.prose import Findings
from tabsym.reporting.style import label_of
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
    tasks = summary.groupby("task", sort=False)
    labels = LABELS if plots.has_room_for(len(LABELS)) else {"auroc": LABELS["auroc"]}
    figure = plots.new_figure(0.6 + 2.1 * len(tasks))
    grid = figure.subplots(len(tasks), len(labels), squeeze=False)
    for row, (task, own) in zip(grid, tasks, strict=True):
        for axes, (value, label) in zip(row, labels.items(), strict=True):
            plots.draw_lines(axes, own, "rows", value, ms=2.5, lw=0.9)
            axes.set(xscale="log", xlabel="Context rows", ylabel=label, title=task)
            axes.set_yscale("log" if value == "seconds" else "linear")
            axes.xaxis.set_minor_formatter(NullFormatter())
    plots.add_legend(figure, summary.model.unique())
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
            "What a long context adds, paired by split. A star marks a model that reached the time "
            "limit, or its own, before the whole training split."
        ),
        values=gains,
        shown=pd.DataFrame(shown).set_index(gains.model.map(label_of)),
    )


def findings(tables: Tables) -> Findings:
    gains, table = tables["gains"], gains_table(tables)
    result = (
        f"Of {counted(gains.gain.count(), 'difference')}, the interval over splits shows a gain in "
        f"{(gains.gain_low > 0).sum()} and a loss in {(gains.gain_high < 0).sum()}. Any other is "
        "not significant."
    )
    if not gains.gain.count():
        result = "No model ran a context of more than about 1,000 rows."
    title = "Long contexts: AUROC gained beyond about 1,000 rows, with one seed"
    return Findings(title, table.shown, [table.caption, result])
