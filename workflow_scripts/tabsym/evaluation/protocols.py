"""Cells, and what each protocol lets the draw change."""

from typing import NamedTuple


class Cell(NamedTuple):
    """One fit and prediction of a model on a task."""

    split: int
    symmetry: str
    protocol: str
    draw: int
    seed: int


class Protocol(NamedTuple):
    transforms_table: bool
    resamples_members: bool
    reseeds_fit: bool = False
    averages_orbit: bool = False
    scale: float | None = 1.0  # of the z-scores; None gives the raw columns


PROTOCOLS = {
    # The rotation paper's: each rotation comes with new sub-contexts.
    "coupled": Protocol(transforms_table=True, resamples_members=True),
    # Its two controls: rotation alone, and chance alone.
    "fixed_subcontext": Protocol(transforms_table=True, resamples_members=False),
    "zero_rotation": Protocol(transforms_table=False, resamples_members=True, reseeds_fit=True),
    # The paper's again, with inputs of other scales.
    "raw_columns": Protocol(transforms_table=True, resamples_members=True, scale=None),
    "times_0.2": Protocol(transforms_table=True, resamples_members=True, scale=0.2),
    "times_5": Protocol(transforms_table=True, resamples_members=True, scale=5.0),
    # The state-space paper's: one pass, and repeated context permutations.
    "single_pass": Protocol(transforms_table=True, resamples_members=False),
    "rcp": Protocol(transforms_table=True, resamples_members=True, averages_orbit=True),
    # A canonical order freezes one arbitrary order. Its key is the model's seed.
    "new_key": Protocol(transforms_table=False, resamples_members=False, reseeds_fit=True),
}
# The protocols of the scale study, with their labels.
SCALES = {
    "coupled": "z-scores",
    "raw_columns": "raw columns",
    "times_0.2": "z-scores times 0.2",
    "times_5": "z-scores times 5",
}
