"""The parts that figures share: panels, a legend, and a table's dots or lines for each model."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, StrMethodFormatter

from tabsym.reporting.style import GREY, figure_width, label_of, look

NARROWEST_PANEL = 2.2  # inches
STACKED_HEIGHT = 0.8  # a panel's share of its usual height, when it stands above another
LEGEND_ROW_INCHES, LEGEND_HANDLE_INCHES, LEGEND_CHARACTER_INCHES = 0.15, 0.3, 0.056

Style = dict[str, Any]  # keyword arguments for `plot`
MEASURED: Style = {"color": "#0B5394", "marker": "o", "ls": ""}
PUBLISHED: Style = {"color": "#D55E00", "marker": "D", "mfc": "none", "ms": 4.5, "ls": ""}
SEED_TICK: Style = {"marker": "|", "ms": 6, "mew": 0.7, "ls": ""}


def drawn_as(model: str, **changes: Any) -> Style:
    return {"color": look(model).colour, "marker": look(model).marker, **changes}


def has_room_for(panels: int) -> bool:
    """Whether that many panels fit side by side."""
    return figure_width() / panels >= NARROWEST_PANEL


def new_figure(height: float) -> Figure:
    return Figure(figsize=(figure_width(), height), layout="constrained")


def panels(
    count: int, height: float, *, share_x: bool = False, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """Side by side, or one below the other if the figure is too narrow for that."""
    rows = 1 if has_room_for(count) else count
    figure = new_figure(height if rows == 1 else STACKED_HEIGHT * height * rows)
    grid = figure.subplots(rows, count // rows, sharex=share_x, sharey=share_y, squeeze=False)
    for axes in grid.flat:
        axes.tick_params(labelbottom=True)
    return figure, list(grid.flat)


def row_panels(
    count: int, height: float, labels: Collection[str], *, share_x: bool = False
) -> tuple[Figure, list[Axes]]:
    """Make panels that share a row for each label."""
    figure, axes = panels(count, height, share_x=share_x, share_y=True)
    for panel in axes:
        label_rows(panel, labels)
    return figure, axes


def label_rows(axes: Axes, labels: Collection[str]) -> None:
    """Give each label a band of the y axis: 0 is the first, at the top."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, gridOn=False)
    for row in range(0, len(labels), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#F4F4F4", lw=0, zorder=0)


def in_rows(
    table: pd.DataFrame, rows: Collection[str], models: Collection[str], by: str = "task"
) -> pd.DataFrame:
    """Keep these rows and models, and add `y`: the model's own height within its row's band."""
    table = table[table[by].isin(rows) & table.model.isin(models)]
    places = pd.Index(models).get_indexer(table.model) - (len(models) - 1) / 2
    return table.assign(y=pd.Index(rows).get_indexer(table[by]) + places * 0.8 / len(models))


def draw_dots(
    axes: Axes, table: pd.DataFrame, value: str, *, with_interval: bool = False, **style: Any
) -> None:
    """Draw `value` at the height `y`, in the look of each row's model."""
    for model, own in table.groupby("model", sort=False):
        if with_interval:
            axes.hlines(
                own.y, own[f"{value}_low"], own[f"{value}_high"], look(model).colour, lw=0.8
            )
        axes.plot(own[value], own.y, **drawn_as(model, ls="") | style)


def draw_lines(
    axes: Axes, table: pd.DataFrame, x: str, y: str, *, with_interval: bool = False, **style: Any
) -> None:
    """Draw a line for each model."""
    for model, own in table.groupby("model", sort=False):
        if with_interval:
            low, high = own[f"{y}_low"], own[f"{y}_high"]
            axes.fill_between(own[x], low, high, color=look(model).colour, alpha=0.2, lw=0)
        axes.plot(own[x], own[y], **drawn_as(model, **style))


def add_legend(figure: Figure, models: Iterable[str], *others: Mapping[str, Style]) -> None:
    """Name the models' markers, and then other styles by their labels. Those are grey unless they
    have a colour."""
    handles = [Line2D([], [], label=label_of(m), **drawn_as(m, ls="")) for m in models]
    for styles in others:
        handles += (Line2D([], [], label=s, **{"color": GREY, **styles[s]}) for s in styles)
    letters = np.array([len(str(handle.get_label())) for handle in handles])
    inches = LEGEND_HANDLE_INCHES + LEGEND_CHARACTER_INCHES * letters
    for rows in range(1, len(handles) + 1):
        columns = np.array_split(inches, np.ceil(len(handles) / rows))
        if sum(map(max, columns)) <= figure_width():
            break
    # A figure's height allows for two rows. More would squeeze the panels of a low one to nothing.
    figure.set_figheight(figure.get_figheight() + LEGEND_ROW_INCHES * max(rows - 2, 0))
    figure.legend(handles=handles, loc="outside upper center", ncols=len(columns))


def seed_legend(seeds: pd.DataFrame) -> dict[str, Style]:
    """Explain the ticks, if the figure's table of single seeds has any."""
    return {"One pretraining seed": SEED_TICK} if len(seeds) else {}


def step_axis(axes: Axes) -> None:
    axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10], integer=True)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlabel("Step")


def count_axis(axes: Axes, counts: Iterable[int], label: str) -> None:
    """Make the x axis logarithmic, with a plain tick at each count."""
    ticks = sorted(set(counts))
    axes.set(xscale="log", xlabel=label)
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_xticks([], minor=True)


def plain_log_ticks(axis: Axis, *multiples: float) -> None:
    """Label these multiples of each power of ten, as plain numbers, unless the axis is long."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=multiples if high < 1000 * low else (1,)))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())
