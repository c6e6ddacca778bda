"""The figures of the controls and sizes that the others leave out. A docstring is a caption."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.models.names import RESIZED, SIZES
from tabsym.reporting.effects import MEASURED, PUBLISHED
from tabsym.reporting.selection import chosen_models, shown_models
from tabsym.reporting.style import GREY, LOOKS, add_legend, in_millions, look, panels, task_rows
from tabsym.studies import published
from tabsym.studies.sequence.statistics import as_published, means_by_task, shared_means
from tabsym.tables import Tables
from tabsym.wording import counted

SHOWS_EVERY_MODEL = True  # these figures choose their own
CONTROLS: dict[str, dict[str, Any]] = {
    "untrained": {"label": "At step 0", "color": GREY, "marker": "X"},
    "ensemble": {"label": "With the ensemble", "color": "#56B4E9", "marker": "P"},
}
ABOVE: dict[str, Any] = {"xytext": (1, 5), "textcoords": "offset points", "ha": "right", "size": 7}
FLOPS_PER_PARAMETER_AND_ROW = 6.0  # two in the forward pass and four in the backward pass


def _pairs(models: pd.DataFrame) -> pd.DataFrame:
    """Return each untrained model and ensemble, with the `network` that it is a control of."""
    same = ["base", "size", "readout", "tails", "ordering", "pretraining_seed"]
    models = models.assign(control=np.where(models.trained, "ensemble", "untrained"))
    changes = (~models.trained).astype(int) + (models.ensemble > 0)
    networks = models[changes == 0][[*same, "model"]].rename(columns={"model": "network"})
    return models[changes == 1].merge(networks)[["model", "control", "network"]]


def controls(tables: Tables) -> Figure | None:
    """Each network before pretraining, after it, and with the authors' ensemble."""
    summary = tables["summary"]
    scored = chosen_models(tables["models"][tables["models"].model.isin(summary.model)])
    pairs, shown = _pairs(scored), shown_models(scored).model
    pairs = pairs[pairs.network.isin(shown)]
    if not (networks := [model for model in shown if model in set(pairs.network)]):
        return None
    means = shared_means({"summary": summary[summary.model.isin([*shown, *pairs.model])]})
    means = means.query("metric == 'auroc'").set_index("model")
    figure, (axes,) = panels(1, 1.1 + 0.25 * len(networks))
    theirs, places = means.published_mean.reindex(networks), range(len(networks))
    axes.plot(means["mean"].reindex(networks), places, ls="", label="One pass", **MEASURED)
    for control, rows in pairs.groupby("control"):
        scores = means["mean"].reindex(rows.set_index("network").model.reindex(networks))
        axes.plot(scores, places, ls="", **CONTROLS[control])
    if theirs.notna().any():
        axes.plot(theirs, places, label="Published", **PUBLISHED)
    if "logistic" in means.index:
        axes.axvline(means["mean"]["logistic"], color=GREY, lw=0.7, label=look("logistic").label)
    task_rows(axes, [look(model).label for model in networks], [""])
    axes.set_xlabel(f"Mean AUROC over {counted(means.tasks.max(), 'task')}")
    add_legend(figure, [], *axes.get_legend_handles_labels()[0])
    return figure


def scaling(tables: Tables) -> Figure | None:
    """Mean AUROC against pretraining compute, with a point for each size of a mixer. Compute is
    an estimate: 6 times the parameters times the rows seen, which leaves out the cost of mixing
    rows. The sizes differ in their priors too. A number gives the parameters of the point below it.
    Open markers are the paper's published scores."""
    auroc = means_by_task(tables["summary"], "auroc")
    names = [as_published(base, size) for base in RESIZED for size in SIZES]
    networks = chosen_models(tables["models"]).set_index("model")
    networks = networks.filter(items=auroc.columns.intersection(names), axis=0)
    auroc = auroc[networks.index].dropna()
    if networks["size"].nunique() < 2 or auroc.empty:
        return None
    theirs = means_by_task(published.sequence_scores(), "auroc", "published_mean")
    has_papers_tasks = set(theirs.index) <= set(auroc.index)
    if has_papers_tasks:
        auroc = auroc.loc[theirs.index]
    rows_seen = networks.recipe.map(tables["recipes"].set_index("recipe").rows_seen)
    flops = FLOPS_PER_PARAMETER_AND_ROW * networks.parameters * rows_seen
    points = networks.assign(flops=flops, auroc=auroc.mean()).sort_values("flops")
    figure, (axes,) = panels(1, 3.0)
    for base, sizes in points.groupby("base"):
        label, colour, marker = LOOKS[base]
        axes.plot(sizes.flops, sizes.auroc, color=colour, marker=marker, label=label)
    handles = list(axes.lines)
    for best in points.sort_values("auroc").groupby("size").tail(1).itertuples():
        axes.annotate(in_millions(best.parameters), (best.flops, best.auroc), **ABOVE)
    if has_papers_tasks:
        for run in published.sequence_pretraining().itertuples():
            rows = run.epochs * run.steps_per_epoch * run.batch_size * run.rows
            _, colour, marker = LOOKS[run.model]
            point = FLOPS_PER_PARAMETER_AND_ROW * run.parameters * rows, theirs[run.model].mean()
            axes.plot(*point, marker, color=colour, mfc="white", ms=6)
            axes.annotate(in_millions(run.parameters), point, **ABOVE)
        style: dict[str, Any] = {"color": GREY, "marker": "o", "mfc": "white", "ms": 6, "ls": ""}
        handles.append(Line2D([], [], label="Published (open markers)", **style))
    axes.set(xscale="log", xlabel="Pretraining compute (FLOPs, estimated)")
    axes.set_ylabel(f"Mean AUROC over {counted(len(auroc), 'task')}")
    axes.margins(0.14, 0.1)
    axes.grid(visible=True)
    add_legend(figure, [], *handles)
    return figure
