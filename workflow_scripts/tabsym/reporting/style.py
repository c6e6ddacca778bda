"""One look for every figure, and one colour, marker and label for each model."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.repeats import first_seed, seed_of
from tabsym.settings.figures import Figures

PAGE_WIDTH = 7.0  # inches: the text width of a two-column paper
NARROWEST_PANEL = 2.2
LEGEND_ROW_INCHES = 0.17
LEGEND_CHARACTER_INCHES = 0.062
GREY = "#666666"


class Look(NamedTuple):
    label: str
    colour: str
    marker: str


# From Paul Tol's and Okabe and Ito's colour-blind safe palettes. Markers repeat what colours say.
LOOKS = {
    "mlp": Look("MLP", "#88CCEE", "o"),
    "xgboost": Look("XGBoost", "#117733", "^"),
    "ft_row_affine": Look("FT (row-affine)", "#332288", "s"),
    "tabpfn_v2": Look("TabPFN v2", "#44AA99", "v"),
    "column_pfn": Look("ColumnPFN", "#CC6677", "D"),
    "scalar_pfn": Look("Scalar PFN", "#882255", "p"),
    "column_pfn_full": Look("ColumnPFN, 100k steps", "#DDAA33", "X"),
    "scalar_pfn_full": Look("Scalar PFN, 100k steps", "#663333", "H"),
    "column_pfn_small": Look("ColumnPFN, small prior", "#EE8866", "d"),
    "scalar_pfn_small": Look("Scalar PFN, small prior", "#7755AA", "P"),
    "column_pfn_large": Look("ColumnPFN, large", "#225555", "s"),
    "ft_transformer": Look("FT (per feature)", "#77AADD", "h"),
    "tabicl": Look("TabICL", "#AAAA00", "<"),
    "tabpfn_v2_small": Look("Small TabPFN v2, ≤1k rows", "#009988", ">"),
    "tabicl_small": Look("Small TabICL, ≤1k rows", "#808000", "<"),
    "gram_pfn": Look("Gram PFN", "#EE3377", "*"),
    "rank_pfn": Look("Rank PFN", "#CC3311", "h"),
    "xgboost_tuned": Look("XGBoost, tuned", "#66A61E", "v"),
    "hydra_pfn_invariant": Look("Hydra, invariant", "#004488", "P"),
    "hydra_pfn_long": Look("Hydra, clipped tails", "#33BBEE", "X"),
    "oracle": Look("Oracle floor", "#BBBBBB", "."),
    "bayes": Look("Bayes risk", "#222222", "o"),
    "logistic": Look("Logistic", "#999999", "X"),
    "transformer_pfn": Look("Transformer", "#000000", "o"),
    "transformer_pfn_full_attention": Look("Transformer, full matrix", "#777777", "h"),
    "mamba_pfn": Look("Mamba", "#E69F00", "s"),
    "mamba2_pfn": Look("Mamba-2", "#CC79A7", "v"),
    "hydra_pfn": Look("Hydra", "#0072B2", "D"),
    "mamba_pfn_isolated": Look("Mamba, isolated", "#D55E00", "<"),
    "mamba2_pfn_isolated": Look("Mamba-2, isolated", "#AA4499", ">"),
    "hydra_pfn_isolated": Look("Hydra, isolated", "#56B4E9", "d"),
    "transformer_pfn_causal": Look("Transformer, longer recipe", "#552200", "*"),
    "transformer_pfn_causal_full_attention": Look("Longer recipe, full matrix", "#AA7744", "h"),
    "mamba_pfn_causal": Look("Mamba, longer recipe", "#997700", "*"),
    "mamba2_pfn_causal": Look("Mamba-2, longer recipe", "#994455", "*"),
    "hydra_pfn_causal": Look("Hydra, longer recipe", "#364B9A", "*"),
}
# Words in the name of a row-token PFN. Each adds to its label, and may change its marker.
VARIANTS = {"joint": None, "ensemble": "P", "untrained": "X"}
ROW_PFNS = ("transformer_pfn", "mamba_pfn", "mamba2_pfn", "hydra_pfn")
STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "figure.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E3E3E3",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 200,
}
SPARE_COLOURS = ("#999933", "#661100", "#6699CC", "#DDCC77")
SPARE_MARKERS = ("*", "P", "H")


USUAL = Figures(width=PAGE_WIDTH, models=None, skip_models=(), labels={})
_chosen = ContextVar("figures", default=USUAL)


def figure_width() -> float:
    return _chosen.get().width


def has_stamp() -> bool:
    return _chosen.get().stamp


def has_chosen_models() -> bool:
    return _chosen.get().models is not None


def is_shown(model: str) -> bool:
    return _chosen.get().shows(model)


def look(model: str) -> Look:
    if seed := seed_of(model):
        first = look(first_seed(model))
        return first._replace(label=f"{first.label}, seed {seed}")
    spare = zlib.crc32(model.encode())
    colour, marker = (choices[spare % len(choices)] for choices in (SPARE_COLOURS, SPARE_MARKERS))
    usual = _built_in_look(model) or Look(model, colour, marker)
    return usual._replace(label=_chosen.get().labels.get(model, usual.label))


def is_built_in(model: str) -> bool:
    """Any other model is one that the user has added to a study."""
    return _built_in_look(model) is not None


def _built_in_look(model: str) -> Look | None:
    words = model.split("_")
    variants = [word for word in words if word in VARIANTS and model.startswith(ROW_PFNS)]
    found = LOOKS.get("_".join(word for word in words if word not in variants))
    for word in variants:
        found = found and Look(
            f"{found.label}, {word}", found.colour, VARIANTS[word] or found.marker
        )
    return found


def drawn_as(model: str) -> dict[str, Any]:
    """Keyword arguments for `plot` and `errorbar`."""
    return {"color": look(model).colour, "marker": look(model).marker}


@contextmanager
def paper_style(figures: Figures) -> Iterator[None]:
    """Within this, figures have our style and the user's width, labels and choice of models."""
    before = _chosen.set(figures)
    try:
        with mpl.rc_context(STYLE):
            yield
    finally:
        _chosen.reset(before)


def panels(
    count: int, height: float, *, share_x: bool = False, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """Side by side, or one below the other if the figure is too narrow for that."""
    rows = 1 if figure_width() / count >= NARROWEST_PANEL else count
    figure = Figure(figsize=(figure_width(), height * rows), layout="constrained")
    grid = figure.subplots(rows, count // rows, sharex=share_x, sharey=share_y, squeeze=False)
    return figure, list(grid.flat)


def add_legend(figure: Figure, models: Iterable[str], *others: Any) -> None:
    handles = [Line2D([], [], ls="", label=look(m).label, **drawn_as(m)) for m in models]
    handles += others
    inches = [0.45 + LEGEND_CHARACTER_INCHES * len(str(handle.get_label())) for handle in handles]
    for rows in range(1, len(handles) + 1):
        columns = [inches[start : start + rows] for start in range(0, len(inches), rows)]
        if sum(map(max, columns)) <= figure_width():
            break
    # A figure's height allows for two rows. More would squeeze the panels of a low one to nothing.
    figure.set_figheight(figure.get_figheight() + LEGEND_ROW_INCHES * max(rows - 2, 0))
    figure.legend(
        handles=handles,
        loc="outside upper center",
        ncols=len(columns),
        handletextpad=0.5,
        handlelength=1.6,
        columnspacing=1.4,
    )


def task_rows(axes: Axes, tasks: Sequence[str], models: Sequence[str]) -> dict[str, Any]:
    """Give each task a band of the y axis, and return each model's positions within the bands."""
    rows = np.arange(len(tasks))
    axes.set_yticks(rows, tasks)
    axes.set_ylim(len(tasks) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    for row in rows[::2]:
        axes.axhspan(row - 0.5, row + 0.5, color="#F4F4F4", lw=0, zorder=0)
    offsets = (np.arange(len(models)) - (len(models) - 1) / 2) * 0.8 / len(models)
    return {model: rows + offset for model, offset in zip(models, offsets, strict=True)}


def draw_seeds(axes: Axes, values: Any, positions: Any, model: str) -> None:
    """A tick for each pretraining seed, beside the marker of their mean."""
    axes.plot(values, positions, "|", color=look(model).colour, ms=6, mew=0.7)


def seed_legend(seeds: Any) -> list[Line2D]:
    """`seeds` is the table of single seeds that the figure drew."""
    tick = Line2D([], [], color=GREY, marker="|", ms=6, ls="", label="One pretraining seed")
    return [tick] if len(seeds) else []


def error_bars(table: Any, name: str) -> Any:
    """The distances from an estimate to the ends of its interval."""
    return np.abs([table[name] - table[f"{name}_low"], table[f"{name}_high"] - table[name]])


def count_axis(axes: Axes, counts: Iterable[int], label: str) -> None:
    """A logarithmic x axis with a plain tick at each count."""
    ticks = sorted(set(counts))
    axes.set_xscale("log")
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_xticks([], minor=True)
    axes.set_xlabel(label)
