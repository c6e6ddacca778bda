"""The `prior` study's figures."""

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.repeats import first_seed
from tabsym.reporting.curves import draw_curve
from tabsym.reporting.style import (
    GREY,
    add_legend,
    count_axis,
    drawn_as,
    look,
    not_run,
    panels,
)
from tabsym.studies.prior.preregistration import P1_LOSS
from tabsym.studies.rotation import published as rotation_paper
from tabsym.studies.rotation.statistics import FULL_LENGTH
from tabsym.tables import Tables
from tabsym.wording import counted

PUBLISHED_BEST = rotation_paper.plateaus().set_index("recipe").published_best
PUBLISHED_STDS = rotation_paper.rotation_stds().median()
PUBLISHED_SMALL_AUROC = 0.611
REFERENCE_LINES: dict[str, Any] = {
    "Chance, ln 2": {"color": "#BBBBBB", "ls": "-"},
    "Gate P1": {"color": GREY, "ls": ":"},
    "Oracle floor (calibrated)": {"color": "black", "ls": "-."},
}


def stump_risk(tables: Tables) -> Figure:
    """The least loss that any model can reach on stump tasks with a finite context, and the
    trained models above it. The Bayes predictor knows that the task is a stump; they do not."""
    risks = tables["stump_risk"]
    figure, (risk, excess) = panels(2, 2.9)
    for model, curve in risks.groupby("model", sort=False):
        is_network = model not in ("oracle", "bayes")
        for panel, value in ((risk, "risk"), (excess, "excess"))[: 1 + is_network]:
            low, high = curve[f"{value}_low"], curve[f"{value}_high"]
            colour = look(model).colour
            panel.fill_between(curve.context_rows, low, high, color=colour, alpha=0.2, lw=0)
            panel.plot(curve.context_rows, curve[value], ms=3, **drawn_as(model))
    excess.axhline(0, color=look("bayes").colour, lw=0.8)
    risk.set(ylabel="Binary cross-entropy", title="Stump tasks, with 95% intervals")
    excess.set(ylabel="Excess over the Bayes risk", title="On the same tasks")
    for panel in (risk, excess):
        count_axis(panel, risks.context_rows, "Context rows")
        panel.grid(visible=True)
    add_legend(figure, risks.model.unique())
    return figure


def pretraining(tables: Tables) -> Figure:
    """The paper's Figure 2 with its reference lines, and the small runs beside it. Each
    pretraining seed has its own lines."""
    full_names = {short: full for full, short in FULL_LENGTH.items()}
    full_length = tables["full_length"].replace({"recipe": full_names})
    plateaus = pd.DataFrame(
        tables["plateaus"].to_dict("records")
        + full_length.assign(experiment="full-length").to_dict("records")
    )
    if plateaus.empty:
        return not_run("a run of prior.experiments.small or scaled")
    figure, axes = panels(plateaus.experiment.nunique(), 3.1, share_y=True)
    for panel, (name, runs) in zip(axes, plateaus.groupby("experiment", sort=False), strict=True):
        _runs(panel, runs, tables)
        panel.set_title(f"The {name} runs")
    axes[0].set_ylabel("Binary cross-entropy")
    _legend(figure, plateaus)
    return figure


def capacity(tables: Tables) -> Figure:
    """The paper's Figure 3, with the standard run at the same steps."""
    runs = tables["capacity"]
    if len(runs) < 2:
        return not_run("the two runs of prior.experiments.capacity")
    figure, (axes,) = panels(1, 3.1)
    _runs(axes, runs, tables)
    sizes = " and ".join(f"{count:,}" for count in runs.parameters)
    axes.set(ylabel="Binary cross-entropy", title=f"{sizes} parameters, at matched steps")
    _legend(figure, runs)
    return figure


def _runs(axes: Axes, runs: pd.DataFrame, tables: Tables) -> None:
    curves = tables["curves"]
    for run in runs.itertuples():
        of_seeds = curves[(curves.model.map(first_seed) == run.recipe) & (curves.step <= run.step)]
        for _, curve in of_seeds.groupby("model"):
            draw_curve(axes, curve, "train_loss", lw=0.6, alpha=0.5)
            draw_curve(axes, curve, "held_out_loss")
        if (name := FULL_LENGTH.get(str(run.recipe), run.recipe)) in PUBLISHED_BEST:
            axes.axhline(PUBLISHED_BEST[name], color=look(run.recipe).colour, ls="--", lw=0.8)
    floors = tables["floors"].query("family == 'mixture'").set_index("geometry").monte_carlo
    heights = (math.log(2), P1_LOSS, floors.get(runs.geometry.iloc[0], math.nan))
    for height, style in zip(heights, REFERENCE_LINES.values(), strict=True):
        axes.axhline(height, lw=0.8, **style)


def _legend(figure: Figure, runs: pd.DataFrame) -> None:
    lines: dict[str, Any] = {
        "Held-out (thin: training)": {"color": GREY},
        "Published plateau": {"color": GREY, "ls": "--"},
    } | REFERENCE_LINES
    handles = (Line2D([], [], label=label, **style) for label, style in lines.items())
    add_legend(figure, runs.recipe.unique(), *handles)


def snapshots(tables: Tables) -> Figure:
    """Would a weaker model give the paper's rotation_std? Snapshots along pretraining, with a
    line for each seed."""
    table = tables["snapshots"]
    if table.empty:
        return not_run("a column model")
    figure, (against, over_steps) = panels(2, 3.3, share_y=True)
    for model, curve in table.sort_values("step", kind="stable").groupby("model", sort=False):
        style, colour = drawn_as(model), look(model).colour
        against.plot(curve.auroc, curve.rotation_std, lw=0.7, **style)
        last = curve.iloc[-1]
        against.plot(last.auroc, last.rotation_std, "o", ms=8, mfc="none", mew=0.6, color=colour)
        low, high = curve.rotation_std_low, curve.rotation_std_high
        over_steps.vlines(curve.step, low, high, colour, lw=0.6, alpha=0.6)
        over_steps.plot(curve.step, curve.rotation_std, **style)
    for model in ("column_pfn", "scalar_pfn"):
        for panel in (against, over_steps):
            panel.axhline(PUBLISHED_STDS[model], color=look(model).colour, ls="--", lw=0.8)
    against.axvline(PUBLISHED_SMALL_AUROC, color=GREY, ls=":", lw=0.8)
    against.set(yscale="log", xlabel="Unrotated AUROC", ylabel="rotation_std")
    against.set_title(f"Medians over {counted(table.tasks.max(), 'task')}; last step ringed")
    over_steps.set(xscale="log", xlabel="Step of pretraining", title="With quartiles over tasks")
    for panel in (against, over_steps):
        panel.grid(visible=True)
    papers = {"--": "Published std, nine tasks", ":": "Published AUROC, small run"}
    handles = (Line2D([], [], color=GREY, ls=ls, label=label) for ls, label in papers.items())
    add_legend(figure, table.model.map(first_seed).unique(), *handles)
    return figure
