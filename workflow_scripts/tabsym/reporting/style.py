"""One look for every figure, and one colour, marker and label for each model."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd

from tabsym.models.names import Name, with_full_attention
from tabsym.settings.figures import Figures

PAGE_WIDTH = 7.0  # inches: the text width of a two-column paper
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
    "axes.grid": True,
    "grid.color": "#E3E3E3",
    "grid.linewidth": 0.6,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "legend.handlelength": 1.6,
    "legend.columnspacing": 1.0,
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


def label_of(name: str) -> str:
    return look(name).label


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
