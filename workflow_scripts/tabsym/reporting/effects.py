"""The headline findings, each as an effect with its 95% interval over tasks."""

import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.reporting.style import add_legend, is_narrow, new_figure, plain_log_ticks, task_rows
from tabsym.reporting.typeset import TypesetTable
from tabsym.statistics import mean_estimate
from tabsym.wording import MISSING

NO_EFFECT = {"ratio": 1.0, "difference": 0.0}
AXES = {
    "ratio": "Ratio of standard deviations\nof AUROC (1 is no effect)",
    "difference": "Difference in mean AUROC\n(0 is no effect)",
}
COLUMNS = [
    *("finding", "sample", "scale", "tasks", "effect", "effect_low", "effect_high", "published"),
    *("excludes_no_effect", "excludes_published"),
]
MEASURED: dict[str, Any] = {"color": "#0B5394", "marker": "o", "ms": 4}
PUBLISHED: dict[str, Any] = {"color": "#D55E00", "marker": "D", "mfc": "none", "ms": 4.5, "ls": ""}


class Effect(NamedTuple):
    finding: str
    sample: str  # on which tasks, or with which networks
    scale: str  # "ratio" or "difference"
    by_task: pd.Series
    published_by_task: pd.Series | None = None


def estimates(effects: Iterable[Effect]) -> pd.DataFrame:
    """Student's interval over tasks: of the logarithm, for a ratio. One task gives no row."""
    rows = [_estimate(effect) for effect in effects if effect.by_task.count() > 1]
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"excludes_published": "boolean"})
    order = table.groupby(["scale", "finding"], sort=False).ngroup()
    in_groups = table.loc[order.sort_values(kind="stable").index]
    return in_groups.sort_values("scale", ascending=False, kind="stable", ignore_index=True)


def _estimate(effect: Effect) -> dict[str, object]:
    def mean(by_task: pd.Series) -> dict[str, float]:
        if effect.scale == "difference":
            return mean_estimate("effect", by_task)
        return {end: np.exp(log) for end, log in mean_estimate("effect", np.log(by_task)).items()}

    def excludes(value: float) -> bool:
        return not measured["effect_low"] <= value <= measured["effect_high"]

    measured, theirs = mean(effect.by_task.dropna()), effect.published_by_task
    published = np.nan if theirs is None else mean(theirs)["effect"]
    return {
        **{"finding": effect.finding, "sample": effect.sample, "scale": effect.scale},
        **{"tasks": effect.by_task.count(), **measured, "published": published},
        "excludes_no_effect": excludes(NO_EFFECT[effect.scale]),
        "excludes_published": None if np.isnan(published) else excludes(published),
    }


def effects_table(effects: pd.DataFrame) -> TypesetTable | None:
    """Each headline effect with its interval, beside the paper's value."""
    if effects.empty:
        return None

    def number(value: float, scale: str) -> str:
        if pd.isna(value):
            return MISSING
        return f"{value:.2f}" if scale == "ratio" else f"{value:+z.4f}"

    effect, low, high, published = (
        effects[name].combine(effects.scale, number)
        for name in ("effect", "effect_low", "effect_high", "published")
    )
    answers = {True: "yes", False: "no"}
    shown = {
        "On": effects["sample"],
        "Effect": effect,
        "95% interval": low + " to " + high,
        "Excludes\nno effect": effects.excludes_no_effect.map(answers),
        "Published": published,
        "Excludes\npublished": effects.excludes_published.map(answers).fillna(MISSING),
    }
    findings = effects.finding.mask(effects.finding.duplicated(), "").rename("Finding")
    table = pd.DataFrame(shown).set_index(findings)
    caption = (
        "Measured effects, with Student's 95% intervals over tasks and no correction for their "
        "number. A ratio is a geometric mean of ratios of rotation_std within a task. A signed "
        "number is a difference in mean AUROC."
    )
    return TypesetTable(caption, effects, table.loc[:, (table != MISSING).any()])


def effects_figure(effects: pd.DataFrame) -> Figure | None:
    if effects.empty:
        return None
    scales = dict(list(effects.groupby("scale", sort=False)))
    rows = [len(part) for part in scales.values()]
    figure = new_figure(0.45 * sum(rows) + 0.6 * len(rows) + 0.3)
    grid = figure.subplots(len(rows), squeeze=False, height_ratios=rows)
    for axes, (scale, part) in zip(grid.flat, scales.items(), strict=True):
        _draw(axes, part, scale)
    handles = [Line2D([], [], label="Measured, with its 95% interval", **MEASURED)]
    if effects.published.count():
        handles.append(Line2D([], [], label="Published", **PUBLISHED))
    add_legend(figure, [], *handles)
    return figure


def _draw(axes: Axes, effects: pd.DataFrame, scale: str) -> None:
    letters = 24 if is_narrow() else 60
    labels = [f"{textwrap.fill(e.finding, letters)}\n({e.sample})" for e in effects.itertuples()]
    (y,) = task_rows(axes, labels, [scale]).values()
    axes.tick_params(axis="y", labelsize=7)
    axes.axvline(NO_EFFECT[scale], color="black", lw=0.8)
    axes.hlines(y, effects.effect_low, effects.effect_high, MEASURED["color"])
    axes.plot(effects.effect, y, ls="", **MEASURED)
    axes.plot(effects.published, y, **PUBLISHED)
    axes.set_xlabel(AXES[scale])
    axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    if scale == "ratio":
        axes.set_xscale("log")
        plain_log_ticks(axes.xaxis, 1, 2, 5)
