"""An audit's options, checked, and the random streams that its seed gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from numbers import Integral, Real

import numpy as np

from tabsym.auditing.statistics import smallest_p_value
from tabsym.errors import TabsymError, unknown_name
from tabsym.statistics import ALPHA
from tabsym.symmetries import SYMMETRIES

MIN_ROWS = 4


@dataclass(frozen=True)
class Options:
    symmetries: tuple[str, ...]
    draws: int
    seed: int
    n_jobs: int
    tolerance: float
    max_rows: int | None

    def __post_init__(self) -> None:
        _check_whole("seed", self.seed, 0)
        _check_whole("draws", self.draws, 1)
        if self.max_rows is not None:
            _check_whole("max_rows", self.max_rows, MIN_ROWS)
        if not isinstance(self.n_jobs, Integral) or self.n_jobs == 0:
            raise TabsymError(
                f"n_jobs must be a number of processes, or -1 for all cores, got {self.n_jobs!r}."
            )
        if not isinstance(self.tolerance, Real) or not 0 <= self.tolerance < 1:
            raise TabsymError(f"tolerance must be from 0 to below 1, got {self.tolerance!r}.")
        tests = len(self.symmetries)
        needed = next(draws for draws in count(1) if tests * smallest_p_value(draws) <= ALPHA)
        if self.draws < needed:
            raise TabsymError(
                f"With draws={self.draws} no model could ever be found sensitive: the smallest "
                f"p-value is {smallest_p_value(self.draws):.3f}, and it must reach "
                f"{ALPHA / tests:.3f}. Use at least {needed} draws."
            )

    def rng(self, stream: str, number: int = 0) -> np.random.Generator:
        """Each stream is its own, so a symmetry's draws do not depend on which others are run."""
        return np.random.default_rng([self.seed, number, *stream.encode()])


def chosen_symmetries(names: str | Iterable[str] | None) -> tuple[str, ...]:
    if names is None:
        return tuple(SYMMETRIES)
    chosen = (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))
    if not chosen:
        raise TabsymError(f"No symmetry was given. Choose from {', '.join(SYMMETRIES)}.")
    for name in chosen:
        if name not in SYMMETRIES:
            raise unknown_name("symmetry", name, SYMMETRIES)
    return chosen


def _check_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise TabsymError(f"{name} must be a whole number of at least {least}, got {value!r}.")
