"""The figures of the controls and sizes that the others leave out. A docstring is a caption."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tabsym.models.names import RESIZED, SIZES
from tabsym.reporting.plots import MEASURED, PUBLISHED, Style, add_legend, panels, row_panels
from tabsym.reporting.selection import chosen_models, shown_models
from tabsym.reporting.style import GREY, LOOKS, in_millions, label_of
from tabsym.studies import published
from tabsym.studies.sequence.statistics import as_published, means_by_task, shared_means
from tabsym.tables import Tables
from tabsym.wording import counted

SHOWS_EVERY_MODEL = True  # these figures choose their own
MARKERS: dict[str, Style] = {
    "One pass": MEASURED,
    "At step 0": {"color": GREY, "marker": "X", "ls": ""},
    "With the ensemble": {"color": "#56B4E9", "marker": "P", "ls": ""},
    "Published": PUBLISHED,
}
OPEN: Style = {"mfc": "white", "ms": 6, "ls": ""}
ABOVE: Style = {"xytext": (1, 5), "textcoords": "offset points", "ha": "right", "size": 7}
FLOPS_PER_PARAMETER_AND_ROW = 6.0  # two in the forward pass and four in the backward pass


def _pairs(models: pd.DataFrame) -> pd.DataFrame:
    """Return each untrained model and ensemble, with the `network` that it is a control of."""
    same = ["base", "size", "readout", "tails", "ordering", "pretraining_seed"]
    models = models.assign(control=np.where(models.trained, "With the ensemble", "At step 0"))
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
    auroc = pd.DataFrame({"One pass": means["mean"], "Published": means.published_mean}, networks)
    for control, rows in pairs.groupby("control"):
        auroc[control] = rows.set_index("network").model.map(means["mean"])
    styles = {label: MARKERS[label] for label in auroc.filter(MARKERS).dropna(axis=1, how="all")}
    figure, (axes,) = row_panels(1, 1.1 + 0.25 * len(networks), list(map(label_of, networks)))
    for label, style in styles.items():
        axes.plot(auroc[label], range(len(networks)), label=label, **style)
    if "logistic" in means.index:
        axes.axvline(means["mean"]["logistic"], color=GREY, lw=0.7, label=label_of("logistic"))
        styles[label_of("logistic")] = {"lw": 0.7}
    axes.set_xlabel(f"Mean AUROC over {counted(means.tasks.max(), 'task')}")
    add_legend(figure, [], styles)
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
    lines = {}
    for base, sizes in points.groupby("base"):
        label, colour, marker = LOOKS[base]
        lines[label] = {"color": colour, "marker": marker}
        axes.plot(sizes.flops, sizes.auroc, color=colour, marker=marker)
    for best in points.sort_values("auroc").groupby("size").tail(1).itertuples():
        axes.annotate(in_millions(best.parameters), (best.flops, best.auroc), **ABOVE)
    if has_papers_tasks:
        for run in published.sequence_pretraining().itertuples():
            rows = run.epochs * run.steps_per_epoch * run.batch_size * run.rows
            _, colour, marker = LOOKS[run.model]
            point = FLOPS_PER_PARAMETER_AND_ROW * run.parameters * rows, theirs[run.model].mean()
            axes.plot(*point, marker, color=colour, **OPEN)
            axes.annotate(in_millions(run.parameters), point, **ABOVE)
        lines["Published (open markers)"] = OPEN | {"marker": "o"}
    axes.set(xscale="log", xlabel="Pretraining compute (FLOPs, estimated)")
    axes.set_ylabel(f"Mean AUROC over {counted(len(auroc), 'task')}")
    axes.margins(0.14, 0.1)
    add_legend(figure, [], lines)
    return figure
