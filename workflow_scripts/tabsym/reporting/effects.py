"""The main findings, each as an effect with its 95% interval over tasks."""

import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tabsym.reporting import plots
from tabsym.reporting.typeset import TypesetTable, without_blank_columns
from tabsym.statistics import mean_estimate
from tabsym.tables import Tables
from tabsym.wording import MISSING

NO_EFFECT = {"ratio": 1.0, "difference": 0.0}
AXES = {
    "ratio": "Ratio of standard deviations\nof AUROC (1 is no effect)",
    "difference": "Difference in mean AUROC\n(0 is no effect)",
}
COLUMNS = [
    *("finding", "sample", "scale", "tasks", "effect", "effect_low", "effect_high", "published"),
    *("excludes_no_effect", "excludes_published", "conclusion"),
]


class Conclusion(NamedTuple):
    """The words of an effect that opens the report."""

    sentence: str  # with a place for the effect
    caveat: str


class Effect(NamedTuple):
    finding: str
    sample: str  # on which tasks, or with which networks
    scale: str  # "ratio" or "difference"
    by_task: pd.Series
    published_by_task: pd.Series | None = None
    conclusion: Conclusion | None = None


def estimates(effects: Iterable[Effect]) -> pd.DataFrame:
    """Take Student's interval over tasks: of the logarithm, for a ratio. One task gives no row.
    If several samples of a finding have a conclusion, only the last keeps it."""
    rows = [_estimate(effect) for effect in effects if effect.by_task.count() > 1]
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"excludes_published": "boolean"})
    is_replaced = table.finding.where(table.conclusion != "").duplicated(keep="last")
    table["conclusion"] = table.conclusion.mask(is_replaced, "")
    order = table.groupby(["scale", "finding"], sort=False).ngroup()
    in_groups = table.loc[order.sort_values(kind="stable").index]
    return in_groups.sort_values("scale", ascending=False, kind="stable", ignore_index=True)


def _estimate(effect: Effect) -> dict[str, Any]:
    def mean(by_task: pd.Series) -> dict[str, float]:
        if effect.scale == "difference":
            return mean_estimate("effect", by_task)
        return {end: np.exp(log) for end, log in mean_estimate("effect", np.log(by_task)).items()}

    def excludes(value: float) -> bool:
        return not measured["effect_low"] <= value <= measured["effect_high"]

    measured, theirs = mean(effect.by_task.dropna()), effect.published_by_task
    published = np.nan if theirs is None else mean(theirs)["effect"]
    row = {
        **effect._asdict(),
        **{"tasks": effect.by_task.count(), **measured, "published": published},
        "excludes_no_effect": excludes(NO_EFFECT[effect.scale]),
        "excludes_published": None if np.isnan(published) else excludes(published),
    }
    return row | {"conclusion": _stated(effect.conclusion, row) if effect.conclusion else ""}


def _stated(conclusion: Conclusion, row: dict[str, Any]) -> str:
    number = ("{:.1f}" if row["scale"] == "ratio" else "{:+z.3f}").format
    interval = f"95% interval {number(row['effect_low'])} to {number(row['effect_high'])}"
    sentence = f"{conclusion.sentence.format(number(row['effect']))} ({interval}; {row['sample']})"
    if not row["excludes_no_effect"]:
        sentence += ", which is not significant by this interval"
    if pd.notna(row["published"]):
        sentence += f"; the paper's table gives {number(row['published'])}"
    return f"{sentence}. {conclusion.caveat}"


def effects_table(tables: Tables) -> TypesetTable | None:
    """Each effect with its interval, beside the paper's value."""
    effects = tables["effects"]
    if effects.empty:
        return None

    def numbers(name: str) -> pd.Series:
        ratios, differences = (effects[name].map(f.format) for f in ("{:.2f}", "{:+z.4f}"))
        return ratios.where(effects.scale == "ratio", differences).mask(
            effects[name].isna(), MISSING
        )

    answers = {True: "yes", False: "no"}
    shown = {
        "On": effects["sample"],
        "Effect": numbers("effect"),
        "95% interval": numbers("effect_low") + " to " + numbers("effect_high"),
        "Excludes\nno effect": effects.excludes_no_effect.map(answers),
        "Published": numbers("published"),
        "Excludes\npublished": effects.excludes_published.map(answers).fillna(MISSING),
    }
    findings = effects.finding.mask(effects.finding.duplicated(), "").rename("Finding")
    caption = (
        "Measured effects, with Student's 95% intervals over tasks and no correction for their "
        "number. A ratio is a geometric mean of ratios of rotation_std within a task. A signed "
        "number is a difference in mean AUROC."
    )
    table = without_blank_columns(pd.DataFrame(shown).set_index(findings))
    return TypesetTable(caption, effects, table)


def effects_figure(tables: Tables) -> Figure | None:
    """Each headline effect with its 95% interval over tasks, beside the same statistic of the
    paper's own table. The table of effects has the others."""
    effects = tables["effects"].query("conclusion != ''")
    if effects.empty:
        return None
    scales, letters = effects.groupby("scale", sort=False), 60 if plots.has_room_for(2) else 24
    figure = plots.new_figure(0.45 * len(effects) + 0.6 * len(scales) + 0.3)
    grid = figure.subplots(len(scales), squeeze=False, height_ratios=scales.size())
    for axes, (scale, rows) in zip(grid.flat, scales, strict=True):
        labels = [f"{textwrap.fill(e.finding, letters)}\n({e.sample})" for e in rows.itertuples()]
        plots.label_rows(axes, labels)
        axes.tick_params(axis="y", labelsize=7)
        axes.axvline(NO_EFFECT[scale], color="black", lw=0.8)
        axes.hlines(range(len(rows)), rows.effect_low, rows.effect_high, plots.MEASURED["color"])
        axes.plot(rows.effect, range(len(rows)), **plots.MEASURED)
        axes.plot(rows.published, range(len(rows)), **plots.PUBLISHED)
        axes.set_xlabel(AXES[scale])
        axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
        if scale == "ratio":
            axes.set_xscale("log")
            plots.plain_log_ticks(axes.xaxis, 1, 2, 5)
    measured = {"Measured, with its 95% interval": plots.MEASURED | {"ls": "-"}}
    published = {"Published": plots.PUBLISHED} if effects.published.count() else {}
    plots.add_legend(figure, [], measured, published)
    return figure
