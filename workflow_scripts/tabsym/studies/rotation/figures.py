"""The rotation study's figures. A docstring is a caption."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.reporting.curves import draw_curve
from tabsym.reporting.style import (
    GREY,
    add_legend,
    count_axis,
    draw_seeds,
    drawn_as,
    error_bars,
    figure_settings,
    first_seed,
    look,
    panels,
    plain_log_ticks,
    seed_legend,
    task_rows,
)
from tabsym.statistics import at_full_size
from tabsym.studies import published
from tabsym.studies.rotation.statistics import FULL_LENGTH, PAPER_MODELS, asked_for
from tabsym.tables import Tables

# A logarithmic axis has no zero, and a deterministic refit gives exactly that.
FLOOR = 1e-5
STD_LABEL = "Standard deviation of AUROC"
PROTOCOL_TITLES = {
    "coupled": "Both (the paper's protocol)",
    "fixed_subcontext": "Rotation alone",
    "zero_rotation": "Resampling alone",
}
PUBLISHED_PLATEAUS = published.plateaus().set_index("recipe").published_best


def std(tables: Tables) -> Figure:
    """The paper's Figure 1: the standard deviation of AUROC over rotations, under its protocol.
    The published values stand beside the measured ones where the paper has these tasks."""
    summary, shown = at_full_size(tables["summary"]), _foremost(tables)
    tasks, models = list(summary.task.unique()), list(summary.model.unique())
    paper = published.rotation_stds().reindex(tasks).filter(items=shown)
    has_paper = paper.notna().any(axis=None)
    figure, axes = panels(2 if has_paper else 1, _height(tasks, shown), share_x=True, share_y=True)
    _std_dots(axes[0], summary[summary.protocol == "coupled"], tables, shown)
    absent = [look(model).label for model in shown if model not in models]
    note = f"\nnot_run: {', '.join(absent)}" if absent else ""
    axes[0].set_title("Measured, with 95% intervals" + note)
    if has_paper:
        positions = task_rows(axes[1], tasks, shown)
        for model in paper:
            axes[1].plot(paper[model], positions[model], ls="", mfc="white", **drawn_as(model))
        axes[1].set(title="Published", xlabel=STD_LABEL)
    add_legend(figure, shown, *seed_legend(tables["seed_summary"]))
    return figure


def controls(tables: Tables) -> Figure:
    """The two controls that the paper left undone: rotation without resampling, and resampling
    without rotation."""
    return _under_the_controls(tables, _foremost(tables))


def other_models(tables: Tables) -> Figure | None:
    """The same two controls, for the models that the paper does not have."""
    foremost = _foremost(tables)
    others = [model for model in tables["summary"].model.unique() if model not in foremost]
    return _under_the_controls(tables, others) if others else None


def _foremost(tables: Tables) -> list[str]:
    """The paper's models, unless the user chose some. A dozen markers in a row cannot be read."""
    asked = asked_for(tables)
    if figure_settings().models is not None or not tables["summary"].model.isin(PAPER_MODELS).any():
        return asked
    return [model for model in asked if model in PAPER_MODELS]


def _under_the_controls(tables: Tables, models: list[str]) -> Figure:
    summary = at_full_size(tables["summary"])
    tasks, models = list(summary.task.unique()), [m for m in models if m in set(summary.model)]
    rotated = summary[summary.protocol != "zero_rotation"].sort_values("protocol", kind="stable")
    figure, (left, right) = panels(2, _height(tasks, models), share_x=True, share_y=True)
    _std_dots(left, rotated.drop_duplicates(["task", "model"], keep="last"), tables, models)
    _std_dots(right, summary[summary.protocol == "zero_rotation"], tables, models)
    left.set_title("Rotation alone:\nsub-contexts and seed held")
    right.set_title("No rotation:\nnew sub-contexts or a new seed")
    add_legend(figure, models, *seed_legend(tables["seed_summary"].query("model in @models")))
    return figure


def _std_dots(axes: Axes, rows: pd.DataFrame, tables: Tables, models: list[str]) -> None:
    tasks, rows = list(tables["summary"].task.unique()), rows[rows.model.isin(models)]
    positions = task_rows(axes, tasks, models)
    for row in tables["seed_summary"].merge(rows[["task", "model", "protocol"]]).itertuples():
        y = positions[row.model][tasks.index(row.task)]
        draw_seeds(axes, max(row.rotation_std, FLOOR), y, row.model)
    ends = ["rotation_std", "rotation_std_low", "rotation_std_high"]
    for model, of_model in rows.groupby("model"):
        values = of_model.set_index("task").reindex(tasks)[ends].clip(lower=FLOOR)
        axes.errorbar(
            values.rotation_std,
            positions[model],
            xerr=error_bars(values, "rotation_std"),
            ls="",
            lw=0.8,
            **drawn_as(model),
        )
    is_clipped = (rows.rotation_std < FLOOR).any()
    note = f"\n(values below {FLOOR:g} are drawn there)" if is_clipped else ""
    axes.set(xscale="log", xlabel=STD_LABEL + note)


def variance_split(tables: Tables) -> Figure | None:
    """How much of a sub-context model's variance comes from rotation, how much from drawing new
    sub-contexts and, where there are several, how much from the pretraining seed. Values below
    1e-5, such as 0, are drawn there."""
    variance = tables["variance"]
    if variance.empty:
        return None
    tasks, models = list(variance.task.unique()), list(variance.model.unique())
    figure, axes = panels(2, 0.8 * _height(tasks, models), share_y=True)
    positions, *_ = (task_rows(panel, tasks, models) for panel in axes)
    for model in models:
        rows = variance[variance.model == model].set_index("task").reindex(tasks)
        y, style = positions[model], drawn_as(model)
        alone, resampled = (
            (rows[protocol] ** 0.5).clip(lower=FLOOR)
            for protocol in ("fixed_subcontext", "zero_rotation")
        )
        axes[0].hlines(y, resampled, alone, style["color"], lw=0.6)
        axes[0].plot(alone, y, ls="", **style)
        axes[0].plot(resampled, y, ls="", mfc="white", **style)
        axes[0].plot(rows.pretraining.clip(lower=FLOOR**2) ** 0.5, y, "x", color=style["color"])
        xerr = error_bars(rows, "rotation_share")
        axes[1].errorbar(rows.rotation_share, y, xerr=xerr, ls="", lw=0.8, **style)
    axes[0].set(xscale="log", xlabel=STD_LABEL)
    axes[1].set(
        xlim=(-0.03, 1.03), xlabel="Rotation's share of the two\nvariances, with 95% interval"
    )
    sources: dict[str, Any] = {
        "Rotation alone": {"marker": "o"},
        "Resampling alone": {"marker": "o", "mfc": "white"},
    }
    if variance.pretraining.notna().any():
        sources["Pretraining seed"] = {"marker": "x"}
    handles = (Line2D([], [], color=GREY, ls="", label=s, **sources[s]) for s in sources)
    add_legend(figure, models, *handles)
    return figure


def sweep(tables: Tables) -> Figure | None:
    """The third control. Averaging more sub-contexts can remove the spread that resampling
    causes, but not that of rotation."""
    summary, models = tables["summary"], list(tables["variance"].model.unique())
    if not models:
        return None
    summary = summary[summary.model.isin(models)]
    figure, axes = panels(len(PROTOCOL_TITLES), 2.6, share_y=True)
    for panel, (protocol, title) in zip(axes, PROTOCOL_TITLES.items(), strict=True):
        for model, rows in summary[summary.protocol == protocol].groupby("model"):
            stds = rows.pivot(index="members", columns="task", values="rotation_std")
            low, median, high = (
                stds.clip(lower=FLOOR).quantile(q, axis=1) for q in (0.25, 0.5, 0.75)
            )
            panel.fill_between(stds.index, low, high, color=look(model).colour, alpha=0.15, lw=0)
            panel.plot(median, **drawn_as(model))
        count_axis(panel, summary.members, "Sub-contexts averaged, K")
        panel.set(yscale="log", title=title)
        panel.grid(visible=True)
    plain_log_ticks(axes[0].yaxis, 1, 2, 5)
    axes[0].set_ylabel("rotation_std: median and\nquartiles over tasks")
    add_legend(figure, models)
    return figure


def drop(tables: Tables) -> Figure:
    """What rotation_std hides: a model can lose as much on every rotation, and so look stable.
    A point is a task, and a bar the median."""
    summary = at_full_size(tables["summary"]).query("protocol == 'coupled'")
    summary = summary.assign(rotation_std=summary.rotation_std.clip(lower=FLOOR))
    models = [model for model in asked_for(tables) if model in set(summary.model)]
    labels = {"rotation_std": "rotation_std", "auroc_drop": "AUROC lost under rotation"}
    figure, axes = panels(2, 0.9 + 0.22 * len(models), share_y=True)
    for panel, (value, label) in zip(axes, labels.items(), strict=True):
        task_rows(panel, [look(model).label for model in models], models)
        for y, model in enumerate(models):
            values = summary[value][summary.model == model]
            panel.plot(values, [y] * len(values), ls="", alpha=0.6, mew=0, **drawn_as(model))
            panel.plot(values.median(), y, "|", color="black", ms=10)
        panel.set_xlabel(label)
    axes[0].set_xscale("log")
    axes[1].locator_params(axis="x", nbins=4)
    axes[1].axvline(0, color=GREY, lw=0.6)
    return figure


def invariance(tables: Tables) -> Figure | None:
    """What exact invariance costs against XGBoost on a table's own axes, and what it gains once
    they are rotated."""
    table = tables["invariance"]
    if table.empty or not {"gram_pfn", "xgboost"} <= set(tables["models"].model):
        return None
    figure, (axes,) = panels(1, 1.2 + 0.22 * len(table))
    y, style = task_rows(axes, table.task, ["gram_pfn"])["gram_pfn"], drawn_as("gram_pfn")
    axes.hlines(y, table.lead_on_original, table.lead_on_rotated, style["color"], lw=0.7)
    points = [
        *axes.plot(table.lead_on_original, y, "o", color=style["color"], label="Original axes"),
        *axes.plot(
            table.lead_on_rotated, y, "o", color=style["color"], mfc="white", label="Rotated"
        ),
    ]
    axes.locator_params(axis="x", nbins=4)
    axes.axvline(0, color=look("xgboost").colour, lw=0.8)
    axes.set_xlabel(f"AUROC of {look('gram_pfn').label} minus {look('xgboost').label}")
    add_legend(figure, [], *points)
    return figure


def pretraining(tables: Tables) -> Figure | None:
    """The paper's Figure 2: the loss during pretraining, on tabsym's prior, with a line for each
    run that is shown."""
    columns = tables["recipes"].query("encoder != ''").recipe
    curves = tables["curves"][tables["curves"].model.isin(columns)]
    if curves.empty:
        return None
    models = curves.groupby(curves.model.map(first_seed).replace(FULL_LENGTH), sort=False)
    figure, axes = panels(len(models), 2.7, share_y=True)
    for panel, (model, of_seeds) in zip(axes, models, strict=True):
        for _, curve in of_seeds.groupby("model"):
            draw_curve(panel, curve, "train_loss", ls=":")
            draw_curve(panel, curve, "held_out_loss")
        if model in PUBLISHED_PLATEAUS:
            panel.axhline(PUBLISHED_PLATEAUS[model], color=GREY, ls="--", lw=0.8)
        panel.set_title(look(model).label)
    axes[0].set_ylabel("Binary cross-entropy")
    lines = {
        ":": "Training",
        "-": "Held-out tasks",
        "--": "Published plateau (the paper's own prior)",
    }
    handles = (Line2D([], [], color=GREY, ls=ls, label=lines[ls]) for ls in lines)
    add_legend(figure, curves.model.map(first_seed).unique(), *handles)
    return figure


def _height(tasks: list[str], models: list[str]) -> float:
    return 1.4 + max(0.35, 0.04 * len(models)) * len(tasks)
