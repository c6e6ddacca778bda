"""The long-context study's figure."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from tabsym.reporting.style import NARROWEST_PANEL, add_legend, drawn_as, figure_width, not_run
from tabsym.tables import Tables

LABELS = {"auroc": "AUROC", "seconds": "Seconds to fit and predict", "peak_mb": "Peak memory (MiB)"}


def curves(tables: Tables) -> Figure:
    """AUROC, time and memory from a short context to the whole training split, on the same
    queries. A curve ends early where the model passed the time limit. Memory is that of the whole
    process on a CPU, and torch's on a GPU."""
    summary = tables["summary"].query("status == 'ok'")
    if summary.empty:
        return not_run("a model that takes one of the tasks")
    tasks = list(summary.task.unique())
    is_wide = figure_width() >= NARROWEST_PANEL * len(LABELS)
    rows, columns = (len(tasks), len(LABELS)) if is_wide else (len(tasks) * len(LABELS), 1)
    figure = Figure(figsize=(figure_width(), 0.6 + 2.1 * rows), layout="constrained")
    panels = iter(figure.subplots(rows, columns, squeeze=False).flat)
    for task in tasks:
        for value, label in LABELS.items():
            axes = next(panels)
            for model, curve in summary[summary.task == task].groupby("model", sort=False):
                axes.plot(curve.rows, curve[value], ms=2.5, lw=0.9, **drawn_as(model))
            axes.set(xscale="log", xlabel="Context rows", ylabel=label, title=task)
            axes.set_yscale("log" if value == "seconds" else "linear")
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.grid(visible=True)
    add_legend(figure, summary.model.unique())
    return figure
