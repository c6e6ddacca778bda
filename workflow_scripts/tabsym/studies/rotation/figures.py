"""The rotation study's figures. A docstring is a caption."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabsym.reporting import plots
from tabsym.reporting.plots import Style, add_legend, draw_dots, draw_lines, in_rows, row_panels
from tabsym.reporting.style import GREY, figure_settings, first_seed, label_of, look
from tabsym.statistics import at_full_size
from tabsym.studies import published
from tabsym.studies.rotation.statistics import FULL_LENGTH, PAPER_MODELS, asked_for
from tabsym.tables import Tables

# A logarithmic axis has no zero, and a deterministic refit gives exactly that.
FLOOR = 1e-5
STDS = ["rotation_std", "rotation_std_low", "rotation_std_high"]
STD_LABEL = "Standard deviation of AUROC"
PROTOCOL_TITLES = {
    "coupled": "Both (the paper's protocol)",
    "fixed_subcontext": "Rotation alone",
    "zero_rotation": "Resampling alone",
}
LOSS_LINES: dict[str, Style] = {"Held-out (thin: training)": {}, "Published plateau": {"ls": "--"}}


def std(tables: Tables) -> Figure:
    """The paper's Figure 1: the standard deviation of AUROC over rotations, under its protocol.
    The published values stand beside the measured ones where the paper has these tasks."""
    summary, shown = at_full_size(tables["summary"]), _foremost(tables)
    tasks = summary.task.unique()
    paper = in_rows(published.rotation_stds().stack().reset_index(name="theirs"), tasks, shown)
    figure, axes = row_panels(2 if len(paper) else 1, _height(tasks, shown), tasks, share_x=True)
    _std_dots(axes[0], summary[summary.protocol == "coupled"], tables, shown)
    absent = [label_of(model) for model in shown if model not in set(summary.model)]
    note = f"\nnot_run: {', '.join(absent)}" if absent else ""
    axes[0].set_title("Measured, with 95% intervals" + note)
    if len(paper):
        draw_dots(axes[1], paper, "theirs", mfc="white")
        axes[1].set(title="Published", xlabel=STD_LABEL)
    add_legend(figure, shown, plots.seed_legend(tables["seed_summary"]))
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
    """Take the paper's models, unless the user chose some: a dozen markers crowd a row."""
    asked = asked_for(tables)
    if figure_settings().models is not None or not tables["summary"].model.isin(PAPER_MODELS).any():
        return asked
    return [model for model in asked if model in PAPER_MODELS]


def _under_the_controls(tables: Tables, models: list[str]) -> Figure:
    summary = at_full_size(tables["summary"])
    tasks, models = summary.task.unique(), [m for m in models if m in set(summary.model)]
    rotated = summary[summary.protocol != "zero_rotation"].sort_values("protocol", kind="stable")
    figure, (left, right) = row_panels(2, _height(tasks, models), tasks, share_x=True)
    _std_dots(left, rotated.drop_duplicates(["task", "model"], keep="last"), tables, models)
    _std_dots(right, summary[summary.protocol == "zero_rotation"], tables, models)
    left.set_title("Rotation alone:\nsub-contexts and seed held")
    right.set_title("No rotation:\nnew sub-contexts or a new seed")
    add_legend(figure, models, plots.seed_legend(tables["seed_summary"].query("model in @models")))
    return figure


def _std_dots(axes: Axes, rows: pd.DataFrame, tables: Tables, models: list[str]) -> None:
    rows = in_rows(rows, tables["summary"].task.unique(), models)
    seeds = tables["seed_summary"].merge(rows[["task", "model", "protocol", "y"]])
    draw_dots(axes, _floored(seeds), "rotation_std", **plots.SEED_TICK)
    draw_dots(axes, _floored(rows), "rotation_std", with_interval=True)
    is_clipped = (rows.rotation_std < FLOOR).any()
    note = f"\n(values below {FLOOR:g} are drawn there)" if is_clipped else ""
    axes.set(xscale="log", xlabel=STD_LABEL + note)


def _floored(summary: pd.DataFrame) -> pd.DataFrame:
    return summary.assign(**summary[STDS].clip(lower=FLOOR))


def variance_split(tables: Tables) -> Figure | None:
    """How much of a sub-context model's variance comes from rotation, how much from drawing new
    sub-contexts and, where there are several, how much from the pretraining seed. Values below
    1e-5, such as 0, are drawn there."""
    if tables["variance"].empty:
        return None
    tasks, models = tables["variance"].task.unique(), tables["variance"].model.unique()
    rows = in_rows(tables["variance"], tasks, models)
    figure, (sizes, shares) = row_panels(2, 0.8 * _height(tasks, models), tasks)
    sources: dict[str, tuple[str, Style]] = {
        "fixed_subcontext": ("Rotation alone", {}),
        "zero_rotation": ("Resampling alone", {"mfc": "white"}),
        "pretraining": ("Pretraining seed", {"marker": "x"}),
    }
    stds, legend = rows.assign(**(rows[list(sources)] ** 0.5).clip(lower=FLOOR)), {}
    colours = [look(model).colour for model in stds.model]
    sizes.hlines(stds.y, stds.zero_rotation, stds.fixed_subcontext, colours, lw=0.6)
    for source, (label, style) in sources.items():
        if stds[source].notna().any():
            draw_dots(sizes, stds, source, **style)
            legend[label] = {"marker": "o", "ls": "", **style}
    sizes.set(xscale="log", xlabel=STD_LABEL)
    draw_dots(shares, rows, "rotation_share", with_interval=True)
    shares.set_xlim(-0.03, 1.03)
    shares.set_xlabel("Rotation's share of the two\nvariances, with 95% interval")
    add_legend(figure, models, legend)
    return figure


def sweep(tables: Tables) -> Figure | None:
    """The third control. Averaging more sub-contexts can remove the spread that resampling
    causes, but not that of rotation."""
    summary = _floored(tables["summary"][tables["summary"].model.isin(tables["variance"].model)])
    if summary.empty:
        return None
    stds = summary.groupby(["protocol", "model", "members"]).rotation_std
    quartiles = (
        stds.quantile([0.25, 0.5, 0.75]).unstack().set_axis(["y_low", "y", "y_high"], axis=1)
    )
    figure, axes = plots.panels(len(PROTOCOL_TITLES), 2.6, share_y=True)
    for panel, (protocol, title) in zip(axes, PROTOCOL_TITLES.items(), strict=True):
        draw_lines(panel, quartiles.loc[protocol].reset_index(), "members", "y", with_interval=True)
        plots.count_axis(panel, summary.members, "Sub-contexts averaged, K")
        panel.set(yscale="log", title=title)
    plots.plain_log_ticks(axes[0].yaxis, 1, 2, 5)
    axes[0].set_ylabel("rotation_std: median and\nquartiles over tasks")
    add_legend(figure, tables["variance"].model.unique())
    return figure


def drop(tables: Tables) -> Figure:
    """What rotation_std hides: a model can lose as much on every rotation, and so look stable.
    A point is a task, and a bar the median."""
    summary = _floored(at_full_size(tables["summary"]).query("protocol == 'coupled'"))
    models = [model for model in asked_for(tables) if model in set(summary.model)]
    rows = summary.assign(y=summary.model.map(models.index))
    figure, (spread, loss) = row_panels(2, 0.9 + 0.22 * len(models), list(map(label_of, models)))
    for panel, value in ((spread, "rotation_std"), (loss, "auroc_drop")):
        draw_dots(panel, rows, value, alpha=0.6, mew=0)
        panel.plot(rows.groupby("y")[value].median(), range(len(models)), "k|", ms=10)
    spread.set(xscale="log", xlabel="rotation_std")
    loss.set_xlabel("AUROC lost under rotation")
    loss.locator_params(axis="x", nbins=4)
    loss.axvline(0, color=GREY, lw=0.6)
    return figure


def invariance(tables: Tables) -> Figure | None:
    """What exact invariance costs against XGBoost on a table's own axes, and what it gains once
    they are rotated."""
    table = tables["invariance"]
    if table.empty or not {"gram_pfn", "xgboost"} <= set(tables["models"].model):
        return None
    figure, (axes,) = row_panels(1, 1.2 + 0.22 * len(table), table.task)
    y, dot = range(len(table)), plots.drawn_as("gram_pfn", marker="o", ls="")
    axes.hlines(y, table.lead_on_original, table.lead_on_rotated, dot["color"], lw=0.7)
    axes.plot(table.lead_on_original, y, **dot)
    axes.plot(table.lead_on_rotated, y, mfc="white", **dot)
    axes.locator_params(axis="x", nbins=4)
    axes.axvline(0, color=look("xgboost").colour, lw=0.8)
    axes.set_xlabel(f"AUROC of {label_of('gram_pfn')} minus {label_of('xgboost')}")
    add_legend(figure, [], {"Original axes": dot, "Rotated": dot | {"mfc": "white"}})
    return figure


def pretraining(tables: Tables) -> Figure | None:
    """The paper's Figure 2: the loss during pretraining, on tabsym's prior, with a line for each
    run that is shown. The published plateaus are on the paper's own prior."""
    columns = tables["recipes"].query("encoder != ''").recipe
    curves = tables["curves"][tables["curves"].model.isin(columns)]
    if curves.empty:
        return None
    models = curves.groupby(curves.model.map(first_seed).replace(FULL_LENGTH), sort=False)
    figure, axes = plots.panels(len(models), 2.7, share_y=True)
    for panel, (model, of_seeds) in zip(axes, models, strict=True):
        draw_losses(panel, of_seeds)
        panel.set_title(label_of(model))
    axes[0].set_ylabel("Binary cross-entropy")
    add_legend(figure, curves.model.map(first_seed).unique(), LOSS_LINES)
    return figure


def draw_losses(axes: Axes, curves: pd.DataFrame) -> None:
    """Draw the losses of each run, and the plateau that the paper gives for it."""
    draw_lines(axes, curves, "step", "train_loss", marker="", lw=0.6, alpha=0.5)
    draw_lines(axes, curves, "step", "held_out_loss", marker="")
    plots.step_axis(axes)
    theirs = published.plateaus().published_best
    for recipe in curves.model.map(first_seed).unique():
        if (name := FULL_LENGTH.get(recipe, recipe)) in theirs:
            axes.axhline(theirs[name], color=look(recipe).colour, ls="--", lw=0.8)


def _height(tasks: list[str], models: list[str]) -> float:
    return 1.4 + max(0.35, 0.04 * len(models)) * len(tasks)
