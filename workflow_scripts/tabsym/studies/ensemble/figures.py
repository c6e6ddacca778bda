"""The ensemble study's figure."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.reporting.style import (
    GREY,
    NARROWEST_PANEL,
    add_legend,
    count_axis,
    figure_width,
    look,
    seed_legend,
)
from tabsym.tables import Tables

ARMS: dict[str, Any] = {
    "permutation": {"label": "Permutation", "color": "#0072B2", "marker": "o"},
    "sign_flips": {"label": "Sign flips", "color": "#D55E00", "marker": "^"},
    "preprocessing": {"label": "Preprocessing", "color": "#009E73", "marker": "s"},
    "package": {"label": "Permutation and preprocessing", "color": "black", "marker": "D"},
}
LABELS = {
    "rotation_std": "rotation_std,\nmedian over tasks",
    "auroc_drop": "AUROC lost to rotation,\nmean over tasks",
}


def members(tables: Tables) -> Figure:
    """What each part of an ensemble does to rotation_std and to the AUROC lost to rotation, as
    members are added. The packages' own ensembles combine permutation and preprocessing."""
    curves, seeds = tables["over_tasks"], tables["seed_summary"]
    models = list(curves.model.unique())
    is_wide = figure_width() >= NARROWEST_PANEL * len(models)
    rows, columns = (2, len(models)) if is_wide else (2 * len(models), 1)
    figure = Figure(figsize=(figure_width(), 0.5 + 2.1 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False).reshape(2, len(models))
    for row, (value, label) in zip(grid, LABELS.items(), strict=True):
        for axes, model in zip(row, models, strict=True):
            own = curves[curves.model == model]
            axes.axhline(own[own.arm == "plain"][value].item(), color=GREY, ls="--", lw=0.8)
            for arm, style in ARMS.items():
                axes.plot("members", value, data=own[own.arm == arm], ms=3, **style)
                single = seeds[(seeds.model == model) & (seeds.arm == arm)]
                axes.plot(single.members, single[value], "|", color=style["color"], mew=0.7)
            count_axis(axes, own.members, "Members")
            axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
            axes.set(ylabel=label if axes is row[0] or not is_wide else "", title=look(model).label)
            axes.grid(visible=True)
    plain = Line2D([], [], color=GREY, ls="--", label="One plain pass")
    arms = (Line2D([], [], ms=3, **style) for style in ARMS.values())
    add_legend(figure, [], plain, *arms, *seed_legend(seeds))
    return figure
