"""The sequence study's figures. A docstring is a caption."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scikit_posthocs import critical_difference_diagram

from tabsym.reporting.curves import draw_curve
from tabsym.reporting.effects import MEASURED, PUBLISHED
from tabsym.reporting.style import (
    GREY,
    PAGE_WIDTH,
    add_legend,
    count_axis,
    draw_seeds,
    drawn_as,
    figure_width,
    first_seed,
    has_chosen_models,
    look,
    panels,
    seed_legend,
    task_rows,
)
from tabsym.statistics import on_shared_tasks
from tabsym.studies.sequence.statistics import (
    METRIC_NAMES,
    means_by_task,
    overall_means,
    shared_means,
)
from tabsym.tables import Tables
from tabsym.wording import counted

RCP_LABEL = "Context permutations averaged"
SMALLEST_KL = 1e-12  # a logarithmic axis has no zero
CONTROLS: dict[str, dict[str, Any]] = {
    "untrained": {"label": "At step 0", "color": GREY, "marker": "X"},
    "ensemble": {"label": "With the ensemble", "color": "#56B4E9", "marker": "P"},
}


def timing(tables: Tables) -> Figure | None:
    """The paper's Figure 2: the time of one pass against the context's length, with memory."""
    speed = tables["speed"].query("status != 'skipped'")
    if not (speed.status == "ok").any():
        return None
    figure, (time, memory) = panels(2, 3.1)
    for model, sizes in speed.groupby("model", sort=False):
        done, colour = sizes[sizes.status == "ok"], look(model).colour
        low, high = done.seconds - done.seconds_sem, done.seconds + done.seconds_sem
        time.fill_between(done.rows, low, high, color=colour, alpha=0.2, lw=0)
        for panel, value in ((time, "seconds"), (memory, "peak_mb")):
            panel.plot(done.rows, done[value], ms=3, **drawn_as(model))
            if 0 < len(done) < len(sizes):
                panel.plot(sizes.rows.iloc[-1], done[value].iloc[-1], "x", color=colour, ms=6)
    time.set(yscale="log", ylabel="Seconds per pass: mean and standard error")
    memory.set(yscale="log", ylabel="Peak memory (MiB)")
    for panel in (time, memory):
        panel.set_xscale("log", base=2)
        panel.set_xlabel(f"Context rows, on {speed.device.iloc[0]}")
        panel.grid(visible=True)
    failed = Line2D([], [], color=GREY, marker="x", ls="", label="Over the time or memory cap")
    add_legend(figure, speed.model.unique(), *([failed] if (speed.status != "ok").any() else []))
    return figure


def differences(tables: Tables) -> Figure | None:
    """The paper's Figure 3: each model's score minus the Transformer's, task by task. A network is
    set against the Transformer with its prior and trainer, and any other model against the largest.
    With several pretraining seeds, a tick is one seed's mean over the tasks."""
    summary, transformers = (
        _without_controls(tables),
        tables["models"].set_index("model").transformer,
    )
    compared = summary.dropna(subset="difference").model.unique()
    if not (models := [model for model in compared if model != transformers[model]]):
        return None
    rivals = transformers[models].unique()
    rival = look(rivals[0]).label if len(rivals) == 1 else "its Transformer"
    axis_label = f"Minus {rival} (a point is a task)"
    figure, axes = panels(2, 1.1 + 0.25 * len(models), share_y=True)
    for panel, (metric, label) in zip(axes, METRIC_NAMES.items(), strict=True):
        by_task = means_by_task(summary, metric, "difference")
        for position, model in enumerate(models):
            _box_with_points(panel, by_task[model].dropna(), position, model, 0.6, horizontal=True)
        baselines = means_by_task(summary, metric) - by_task
        for (model, _), rows in tables["seed_summary"].groupby(["model", "pretraining_seed"]):
            if model in models:
                lead = (rows.set_index("task")[metric] - baselines[model]).mean()
                draw_seeds(panel, lead, models.index(model) + 0.4, model)
        panel.axvline(0, color="black", lw=0.7)
        panel.set_yticks(range(len(models)), [look(model).label for model in models])
        panel.set(ylim=(len(models) - 0.5, -0.5), title=label)
        panel.set_xlabel(axis_label)
        panel.grid(axis="x")
    if handles := seed_legend(tables["seed_summary"]):
        add_legend(figure, [], *handles)
    return figure


def _controls(models: pd.DataFrame) -> pd.DataFrame:
    """Return each untrained model and ensemble, with the `network` that it is a control of."""
    same = ["base", "size", "readout", "tails", "ordering", "pretraining_seed"]
    models = models.assign(control=np.where(models.trained, "ensemble", "untrained"))
    changes = (~models.trained).astype(int) + (models.ensemble > 0)
    networks = models[changes == 0][[*same, "model"]].rename(columns={"model": "network"})
    return models[changes == 1].merge(networks)[["model", "control", "network"]]


def _without_controls(tables: Tables) -> pd.DataFrame:
    """Those have their own figure, unless the user chose the models."""
    summary, others = tables["summary"], _controls(tables["models"]).model
    return summary if has_chosen_models() else summary[~summary.model.isin(others)]


def controls(tables: Tables) -> Figure | None:
    """Each network before pretraining, after it, and with the authors' ensemble."""
    pairs = _controls(tables["models"])
    pairs = pairs[pairs.model.isin(tables["summary"].model)]
    if not (networks := [m for m in tables["summary"].model.unique() if m in set(pairs.network)]):
        return None
    means = shared_means(tables).query("metric == 'auroc'").set_index("model")
    figure, (axes,) = panels(1, 1.1 + 0.25 * len(networks))
    theirs, places = means.published_mean.reindex(networks), range(len(networks))
    axes.plot(means["mean"].reindex(networks), places, ls="", label="One pass", **MEASURED)
    for control, rows in pairs.groupby("control"):
        scores = means["mean"].reindex(rows.set_index("network").model.reindex(networks))
        axes.plot(scores, places, ls="", **CONTROLS[control])
    if theirs.notna().any():
        axes.plot(theirs, range(len(networks)), label="Published", **PUBLISHED)
    if "logistic" in means.index:
        axes.axvline(means["mean"]["logistic"], color=GREY, lw=0.7, label=look("logistic").label)
    task_rows(axes, [look(model).label for model in networks], [""])
    axes.set_xlabel(f"Mean AUROC over {counted(means.tasks.max(), 'task')}")
    add_legend(figure, [], *axes.get_legend_handles_labels()[0])
    return figure


def permutations(tables: Tables) -> Figure | None:
    """The paper's Figure 4: what averaging over permutations of the context does to the
    dependence on row order, and to accuracy."""
    rcp = tables["rcp"]
    if rcp.empty:
        return None
    figure, axes = panels(2, 2.8)
    labels = {"kl": "KL divergence between two shuffles", "accuracy": "Accuracy"}
    for panel, (value, label) in zip(axes, labels.items(), strict=True):
        for model, curve in rcp.groupby("model", sort=False):
            low, high = curve[f"{value}_low"], curve[f"{value}_high"]
            panel.fill_between(curve.members, low, high, color=look(model).colour, alpha=0.2, lw=0)
            panel.plot(curve.members, curve[value], **drawn_as(model))
        count_axis(panel, rcp.members, RCP_LABEL)
        panel.set(ylabel=label, title="Mean over tasks, 95% interval over splits")
        panel.grid(visible=True)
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
    axes.grid(axis="y")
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
    """Critical-difference diagrams, by Nemenyi's test. Ranks are among the models that are shown,
    and a lower one is better."""
    means = overall_means(on_shared_tasks(_without_controls(tables)))
    means = means.dropna(subset="mean_rank")
    models = means.model.nunique()
    if models < 2:
        return None
    # Placed by hand: a constrained layout would shrink the axes to make room for a long label.
    figure = Figure(figsize=(figure_width(), 1.9 + 0.24 * models))
    top = 1 - 0.55 / figure.get_figheight()
    figure.subplots_adjust(left=0.04, right=0.96, bottom=0.01, top=top, hspace=0.5)
    for axes, (metric, label) in zip(figure.subplots(2), METRIC_NAMES.items(), strict=True):
        rows = means[means.metric == metric].sort_values("mean_rank")
        critical = rows.critical_difference.iloc[0]
        _rank_diagram(axes, rows.set_index("model").mean_rank, critical)
        axes.set_title(
            f"{label}: mean rank over {counted(rows.tasks.iloc[0], 'task')}\n"
            f"Bars: within the critical difference of {critical:.2f}"
        )
    return figure


def _rank_diagram(axes: Axes, mean_ranks: pd.Series, critical: float) -> None:
    ranks, count = mean_ranks.to_numpy(), len(mean_ranks)
    # It takes p-values: 1 joins two models by a bar, and 0 keeps them apart.
    joined = (abs(ranks[:, None] - ranks) <= critical).astype(float)
    drawn = critical_difference_diagram(
        mean_ranks,
        pd.DataFrame(joined, mean_ranks.index, mean_ranks.index),
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={model: look(model).colour for model in mean_ranks.index},
    )
    for label in drawn["labels"]:  # two models may share a label, so it drew them by name
        model = label.get_text()
        label.set(text=f" {look(model).label} ({mean_ranks[model]:.2f}) ", color="black")
    room = 0.3 * count * PAGE_WIDTH / figure_width()  # for the labels
    axes.set(xlim=(1 - room, count + room), xticks=range(1, count + 1))
    axes.spines["top"].set(visible=True, bounds=(1, count))


def pretraining(tables: Tables) -> Figure | None:
    """The loss on the prior and the AUROC on the validation sets during pretraining, with a line
    for each seed. Losses compare only on one prior, so each size has its own panels."""
    others = tables["models"].query("kind != 'row_pfn'").recipe
    curves = tables["curves"][~tables["curves"].model.isin(others)]
    if curves.empty:
        return None
    labels = {
        "held_out_loss": "Loss on held-out tasks",
        "validation_auroc": "AUROC on validation sets",
    }
    # Networks that share their Transformer share its prior.
    transformers = tables["models"].groupby("recipe").transformer.first()
    recipes = curves.groupby(curves.model.map(transformers).fillna(""), sort=False)
    figure = Figure(figsize=(figure_width(), 0.5 + 2.2 * len(recipes)), layout="constrained")
    grid = figure.subplots(len(recipes), len(labels), squeeze=False)
    for axes, (_, of_recipe) in zip(grid, recipes, strict=True):
        for panel, (value, label) in zip(axes, labels.items(), strict=True):
            for model, curve in of_recipe.groupby("model", sort=False):
                draw_curve(panel, curve, value)
                draw_curve(panel, curve[curve.selected], value, marker=look(model).marker)
            panel.set(ylabel=label, title="A marker is the chosen checkpoint")
            panel.yaxis.set_major_locator(MaxNLocator(5))
    add_legend(figure, curves.model.map(first_seed).unique())
    return figure
