"""One look for every figure, and one colour, marker and label for each model."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from tabsym.models.names import Name, with_full_attention
from tabsym.settings.figures import Figures

PAGE_WIDTH = 7.0  # inches: the text width of a two-column paper
NARROWEST_PANEL = 2.2
STACKED_HEIGHT = 0.8  # a panel's share of its usual height, when it stands above another
LEGEND_ROW_INCHES, LEGEND_HANDLE_INCHES, LEGEND_CHARACTER_INCHES = 0.15, 0.3, 0.056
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
    "oracle": Look("Oracle floor", "#BBBBBB", "."),
    "bayes": Look("Bayes risk", "#222222", "o"),
    "logistic": Look("Logistic", "#999999", "X"),
    "transformer_pfn": Look("Transformer", "#000000", "o"),
    "mamba_pfn": Look("Mamba", "#E69F00", "s"),
    "mamba2_pfn": Look("Mamba-2", "#CC79A7", "v"),
    "hydra_pfn": Look("Hydra", "#0072B2", "D"),
}
# The other sizes of the row-token networks. Their labels give the number of parameters.
SIZE_COLOURS = {
    "transformer_pfn": {"causal": "#552200", "small": "#888888"},
    "mamba_pfn": {"causal": "#997700", "small": "#EECC66"},
    "mamba2_pfn": {"causal": "#994455", "small": "#EE99AA"},
    "hydra_pfn": {"causal": "#364B9A", "small": "#56B4E9"},
}
# The sizes that are controls, with a word for the label and a marker.
CONTROL_SIZES = {
    "start": ("first steps", "o"),
    "lookup_label": ("looked-up label", "*"),
    "scalar_label": ("scalar label", "d"),
}
STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "figure.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E3E3E3",
    "grid.linewidth": 0.6,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "text.hinting": "no_hinting",  # or a label's width would differ between layout and file
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 200,
}
SPARE_COLOURS = ("#999933", "#661100", "#6699CC", "#DDCC77")
SPARE_MARKERS = ("*", "P", "H")


USUAL = Figures(width=PAGE_WIDTH, models=None, skip_models=(), labels={})
_chosen = ContextVar("figures", default=USUAL)
# The rows of the run's `models` tables, by the names of models and of their recipes.
_models = ContextVar[dict[str, Any]]("models")


def figure_settings() -> Figures:
    return _chosen.get()


def figure_width() -> float:
    return _chosen.get().width


def is_narrow() -> bool:
    """Whether the figure is too narrow for two panels side by side."""
    return figure_width() < 2 * NARROWEST_PANEL


def pretraining_of(name: str) -> tuple[int, int] | None:
    """Return the parameters and steps of a model that tabsym pretrained."""
    row = _models.get({}).get(name)
    return (row.parameters, row.steps) if row and pd.notna(row.parameters) else None


def is_own(name: str) -> bool:
    return bool(getattr(_models.get({}).get(name), "is_own", False))


def first_seed(name: str) -> str:
    return str(getattr(_models.get({}).get(name), "first_seed", name))


def look(name: str) -> Look:
    row = _models.get({}).get(name)
    if row and row.pretraining_seed:
        first = look(row.first_seed)
        return first._replace(label=f"{first.label}, seed {row.pretraining_seed}")
    usual = LOOKS.get(name)
    if row:
        usual = None if row.is_own else _look_of_variant(row)
    spare = zlib.crc32(name.encode())
    colour, marker = (choices[spare % len(choices)] for choices in (SPARE_COLOURS, SPARE_MARKERS))
    usual = usual or Look(name, colour, marker)
    return usual._replace(label=_chosen.get().labels.get(name, usual.label))


def _look_of_variant(row: Any) -> Look | None:
    found = LOOKS.get(str(Name(row.base, size=row.size))) or LOOKS.get(row.base)
    if found is None:
        return None
    label, colour, marker = found
    if row.base in SIZE_COLOURS:
        colour = SIZE_COLOURS[row.base].get(row.size, colour)
        label += "" if pd.isna(row.parameters) else f" {in_millions(row.parameters)}"
    for applies, word, own_marker in (
        (row.readout == "joint", "joint", marker),
        (row.size in CONTROL_SIZES, *CONTROL_SIZES.get(row.size, ("", ""))),
        (row.tails, "clipped tails", "H"),
        (row.ordering, f"{row.ordering.replace('_', ' ')} order", "p"),
        (row.ensemble, "ensemble", "P"),
        (not row.trained, "untrained", "X"),
        (row.has_full_attention, "full matrix", "h"),
    ):
        if applies:
            label, marker = f"{label}, {word}", own_marker
    if row.readout == "isolated" and marker == found.marker and row.has_joint_twin:
        marker = "<"
    return Look(label, colour, marker)


def in_millions(parameters: int) -> str:
    return f"{parameters / 1e6:.{2 if parameters < 1e5 else 1 if parameters < 1e7 else 0}f}M"


def _by_name(models: pd.DataFrame) -> dict[str, Any]:
    """Curves and timings go by the name of a recipe, which looks like its plain model."""
    models = models.drop_duplicates("model").assign(has_full_attention=False)
    joint = set(models.recipe[models.readout == "joint"])
    models["has_joint_twin"] = models.recipe.isin(joint)
    recipes = models[models.recipe != ""].sort_values("is_own", kind="stable")
    recipes = recipes.drop_duplicates("recipe").assign(
        model=lambda rows: rows.recipe,
        first_seed=lambda rows: rows.first_seed.map(models.set_index("model").recipe),
        **{"readout": "", "tails": 0, "ordering": "", "ensemble": 0, "trained": True},
    )
    recipes["first_seed"] = recipes.first_seed.fillna(recipes.model)
    names = recipes.model.map(with_full_attention)
    timed = recipes.assign(model=names, first_seed=names, has_full_attention=True)
    return {row.model: row for row in pd.concat([timed, recipes, models]).itertuples()}


def drawn_as(model: str) -> dict[str, Any]:
    """Keyword arguments for `plot` and `errorbar`."""
    return {"color": look(model).colour, "marker": look(model).marker}


@contextmanager
def paper_style(figures: Figures, models: pd.DataFrame | None = None) -> Iterator[None]:
    """Within this, figures have our style and the user's width, labels and choice of models."""
    before = _chosen.set(figures), _models.set({} if models is None else _by_name(models))
    try:
        with mpl.rc_context(STYLE):
            yield
    finally:
        _chosen.reset(before[0])
        _models.reset(before[1])


def new_figure(height: float) -> Figure:
    return Figure(figsize=(figure_width(), height), layout="constrained")


def panels(
    count: int, height: float, *, share_x: bool = False, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """Side by side, or one below the other if the figure is too narrow for that."""
    rows = 1 if figure_width() / count >= NARROWEST_PANEL else count
    figure = new_figure(height if rows == 1 else STACKED_HEIGHT * height * rows)
    grid = figure.subplots(rows, count // rows, sharex=share_x, sharey=share_y, squeeze=False)
    for axes in grid.flat:
        axes.tick_params(labelbottom=True)
    return figure, list(grid.flat)


def add_legend(figure: Figure, models: Iterable[str], *others: Any) -> None:
    handles = [Line2D([], [], ls="", label=look(m).label, **drawn_as(m)) for m in models]
    handles += others
    letters = np.array([len(str(handle.get_label())) for handle in handles])
    inches = LEGEND_HANDLE_INCHES + LEGEND_CHARACTER_INCHES * letters
    for rows in range(1, len(handles) + 1):
        columns = np.array_split(inches, np.ceil(len(handles) / rows))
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
        columnspacing=1.0,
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


def plain_log_ticks(axis: Axis, *multiples: float) -> None:
    """Label these multiples of each power of ten, as plain numbers, unless the axis is long."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=multiples if high < 1000 * low else (1,)))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())
