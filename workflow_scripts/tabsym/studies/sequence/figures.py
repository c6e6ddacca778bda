"""The sequence study's figures. A docstring is a caption."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabsym.models.names import with_full_attention
from tabsym.reporting import plots
from tabsym.reporting.plots import Style, add_legend, draw_lines, drawn_as, has_room_for, panels
from tabsym.reporting.style import first_seed, label_of, look
from tabsym.studies.sequence.statistics import METRIC_NAMES, means_by_task, shared_means
from tabsym.tables import Tables
from tabsym.wording import counted

RCP_LABEL = "Context permutations averaged"
SMALLEST_KL = 1e-12  # a logarithmic axis has no zero
# Why a curve ends, by the status of its last size. Any other status is a failure.
ENDS: dict[str, tuple[str, Style]] = {
    "timeout": ("Stopped by our time cap", {"marker": ">", "mfc": "white"}),
    "out_of_memory": ("Then out of memory", {"marker": "X"}),
}
FAILED: tuple[str, Style] = ("Then failed", {"marker": "1"})


def timing(tables: Tables) -> Figure | None:
    """The paper's Figure 2: the mean time of one pass, with its standard error, and the memory,
    against the context's length. An arrowhead ends a curve that we stopped because the next length
    took too long, which is no limit of the model's. A cross ends one whose next length ran out of
    memory."""
    speed = tables["speed"].query("status != 'skipped'")
    if not (speed.status == "ok").any():
        return None
    figure, (time, memory) = panels(2, 3.1)
    full_matrices = set(map(with_full_attention, tables["models"].recipe))
    lines, ends = dict[str, Style](), dict[str, Style]()
    for model, sizes in speed.groupby("model", sort=False):
        done, colour = sizes[sizes.status == "ok"], look(model).colour
        low, high = done.seconds - done.seconds_sem, done.seconds + done.seconds_sem
        time.fill_between(done.rows, low, high, color=colour, alpha=0.2, lw=0)
        style = drawn_as(model, ms=3)
        if model in full_matrices:  # a marker would hide the dashes in the legend
            style.update(ls="--", marker="")
        lines[label_of(model)] = style
        for panel, value in ((time, "seconds"), (memory, "peak_mb")):
            panel.plot(done.rows, done[value], **style)
            if 0 < len(done) < len(sizes):
                label, end = ENDS.get(sizes.status.iloc[-1], FAILED)
                ends[label] = end | {"ms": 7, "ls": ""}
                panel.plot(done.rows.iloc[-1], done[value].iloc[-1], color=colour, **ends[label])
    time.set(yscale="log", ylabel="Seconds per pass")
    memory.set(yscale="log", ylabel="Peak memory (MiB)")
    plots.plain_log_ticks(memory.yaxis, 1, 3)
    for panel in (time, memory):
        panel.set_xscale("log", base=2)
        panel.set_xlabel("Context rows")
    # A scan's device goes on to name its kernels, and then covers the same device without them.
    devices = speed.device.unique()
    where = "; ".join(d for d in devices if sum(other.startswith(d) for other in devices) == 1)
    figure.supxlabel(textwrap.fill(f"On {where}", 120 if has_room_for(2) else 55), size=7)
    add_legend(figure, [], lines, ends)
    return figure


def differences(tables: Tables) -> Figure | None:
    """The paper's Figure 3: each model's score minus the Transformer's, task by task. A network is
    set against the Transformer with its prior and trainer, and any other model against the largest.
    A point is a task. With several pretraining seeds, a tick is one seed's mean over the tasks.
    A figure for one column has AUROC alone."""
    summary, transformers = tables["summary"], tables["models"].set_index("model").transformer
    compared = summary.dropna(subset="difference").model.unique()
    if not (models := [model for model in compared if model != transformers[model]]):
        return None
    rivals = transformers[models].unique()
    rival = label_of(rivals[0]) if len(rivals) == 1 else "its Transformer"
    seeds, metrics = tables["seed_summary"].query("model in @models"), _metrics()
    labels = list(map(label_of, models))
    figure, axes = plots.row_panels(len(metrics), 1.2 + 0.28 * len(models), labels)
    for panel, (metric, label) in zip(axes, metrics.items(), strict=True):
        by_task = means_by_task(summary, metric, "difference")
        for position, model in enumerate(models):
            _box_with_points(panel, by_task[model].dropna(), position, model, 0.6, horizontal=True)
        baselines = means_by_task(summary, metric) - by_task
        for (model, _), rows in seeds.groupby(["model", "pretraining_seed"]):
            lead = (rows.set_index("task")[metric] - baselines[model]).mean()
            panel.plot(lead, models.index(model) + 0.4, **drawn_as(model, **plots.SEED_TICK))
        panel.axvline(0, color="black", lw=0.7)
        panel.set_xscale("symlog", linthresh=0.01)  # or a few tasks would squeeze every box
        panel.xaxis.set_major_formatter(lambda difference, _: f"{100 * difference:g}")
        panel.set_xlabel(f"{label} minus that of\n{rival}, in points\n(logarithmic beyond ±1)")
    if len(seeds):
        add_legend(figure, [], plots.seed_legend(seeds))
    return figure


def _metrics() -> dict[str, str]:
    return METRIC_NAMES if has_room_for(2) else {"auroc": METRIC_NAMES["auroc"]}


def permutations(tables: Tables) -> Figure | None:
    """The paper's Figure 4: what averaging over permutations of the context does to the
    dependence on row order, and to accuracy. Means over tasks, with 95% intervals over splits."""
    rcp = tables["rcp"]
    if rcp.empty:
        return None
    figure, axes = panels(2, 2.8)
    labels = {"kl": "KL between two shuffles", "accuracy": "Accuracy"}
    for panel, (value, label) in zip(axes, labels.items(), strict=True):
        draw_lines(panel, rcp, "members", value, with_interval=True)
        plots.count_axis(panel, rcp.members, RCP_LABEL)
        panel.set_ylabel(label)
    if (rcp.kl > 0).any():
        axes[0].set_yscale("log")
    add_legend(figure, rcp.model.unique())
    return figure


def divergence(tables: Tables) -> Figure | None:
    """The paper's Figure 5: the dependence on row order, task by task."""
    tasks = tables["rcp_tasks"]
    if tasks.empty:
        return None
    models, counts = list(tasks.model.unique()), sorted(tasks.members.unique())
    figure, (axes,) = panels(1, 3.0)
    width = 0.8 / len(models)
    for (model, members), rows in tasks.groupby(["model", "members"]):
        position = counts.index(members) + (models.index(model) - (len(models) - 1) / 2) * width
        _box_with_points(axes, rows.kl.clip(lower=SMALLEST_KL), position, model, 0.8 * width)
    axes.set_xticks(range(len(counts)), map(str, counts))
    axes.set(yscale="log", xlabel=RCP_LABEL, ylabel="KL divergence (a point is a task)")
    axes.grid(visible=False, axis="x")
    add_legend(figure, models)
    return figure


def _box_with_points(
    axes: Axes,
    values: pd.Series,
    position: float,
    model: str,
    width: float,
    *,
    horizontal: bool = False,
) -> None:
    line = {"color": look(model).colour, "linewidth": 0.9}
    axes.boxplot(
        [values],
        positions=[position],
        widths=width,
        orientation="horizontal" if horizontal else "vertical",
        showfliers=False,
        showcaps=False,
        manage_ticks=False,
        boxprops=line,
        whiskerprops=line,
        medianprops=line | {"linewidth": 1.8},
    )
    spread = position + np.linspace(-0.3, 0.3, len(values)) * width
    points = (values, spread) if horizontal else (spread, values)
    axes.plot(*points, ls="", ms=2.5, alpha=0.55, mew=0, **drawn_as(model))


def ranks(tables: Tables) -> Figure | None:
    """Mean ranks among the models that are shown. A bar is as long as Nemenyi's critical
    difference, so two models differ significantly if their bars do not overlap. A figure for one
    column has AUROC alone."""
    means, metrics = shared_means(tables).dropna(subset="mean_rank"), _metrics()
    models = list(means.query("metric == 'auroc'").sort_values("mean_rank").model)
    if len(models) < 2:
        return None
    figure, axes = plots.row_panels(
        len(metrics), 0.9 + 0.17 * len(models), list(map(label_of, models))
    )
    for panel, (metric, label) in zip(axes, metrics.items(), strict=True):
        rows = means[means.metric == metric].set_index("model")
        critical = rows.critical_difference.iloc[0]
        for place, model in enumerate(models):
            panel.errorbar(rows.mean_rank[model], place, xerr=critical / 2, **drawn_as(model))
        panel.locator_params(axis="x", nbins=6, integer=True)
        panel.set_xlabel(f"Mean rank (1 is best)\nCritical difference {critical:.2f}")
        panel.set_title(f"{label}, {counted(rows.tasks.iloc[0], 'task')}")
    return figure


def pretraining(tables: Tables) -> Figure | None:
    """The loss on the prior and the AUROC on the validation sets during pretraining, with a line
    for each seed and a marker at the chosen checkpoint. Losses compare only on one prior, so each
    prior has its own panels."""
    networks = tables["models"].query("kind == 'row_pfn'").drop_duplicates("recipe")
    networks = networks.set_index("recipe")
    curves = tables["curves"][tables["curves"].model.isin(networks.index)]
    if curves.empty:
        return None
    # Networks share a prior if they share their Transformer or, without one, a size of ours.
    alike = networks["size"].mask(networks.is_own, networks.first_seed)
    priors = networks.transformer.mask(networks.transformer == "", alike)
    groups = curves.groupby(curves.model.map(priors), sort=False)
    labels = {
        "held_out_loss": ("Loss", "Held-out tasks from"),
        "validation_auroc": ("AUROC", "Validation sets, after"),
    }
    columns = 2 if has_room_for(2) else 1
    rows = len(groups) * len(labels) // columns
    figure = plots.new_figure(0.4 + 1.9 * rows)
    grid = figure.subplots(rows, columns, squeeze=False).reshape(len(groups), len(labels))
    for axes, (_, of_prior) in zip(grid, groups, strict=True):
        name = label_of(first_seed(of_prior.model.iloc[0]))
        for panel, (value, (label, where)) in zip(axes, labels.items(), strict=True):
            draw_lines(panel, of_prior, "step", value, marker="", lw=0.9)
            draw_lines(panel, of_prior[of_prior.selected], "step", value)
            plots.step_axis(panel)
            panel.set(ylabel=label, title=f"{where} the prior\nof {name}")
            panel.locator_params(axis="y", nbins=5)
    add_legend(figure, curves.model.map(first_seed).unique())
    return figure
