"""An audit's options, checked, and the random streams that its seed gives."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from numbers import Integral, Real

import numpy as np

from tabsym.auditing.statistics import smallest_p_value
from tabsym.auditing.symmetries import FURTHER, Symmetry
from tabsym.errors import TabsymError, require_known
from tabsym.statistics import ALPHA
from tabsym.symmetries import SYMMETRIES

MIN_ROWS = 4
ALL = "all"

Symmetries = str | Symmetry | Iterable[str | Symmetry] | None


@dataclass(frozen=True)
class Options:
    symmetries: tuple[str, ...]
    draws: int
    seed: int
    n_jobs: int
    tolerance: float
    max_rows: int | None
    # Those of `symmetries` that are the user's own, by name.
    own: Mapping[str, Symmetry] = field(default_factory=dict)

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


def listed(symmetries: Symmetries) -> list[str | Symmetry]:
    if symmetries is None:
        return list(SYMMETRIES)
    is_one = isinstance(symmetries, str | Symmetry | type)
    return [symmetries] if is_one else list(symmetries)  # type: ignore[arg-type,list-item]


def chosen_symmetries(
    symmetries: Symmetries, applies: Callable[[str], bool] = lambda _: True
) -> dict[str, Symmetry | None]:
    """By name, with the object of a user's own. "all" is the six, and the others that apply."""
    chosen: dict[str, Symmetry | None] = {}
    known = [*SYMMETRIES, *FURTHER, ALL]
    for one in listed(symmetries):
        if isinstance(one, Symmetry):
            if one.name in known or chosen.setdefault(one.name, one) is not one:
                raise TabsymError(f"Two symmetries are called {one.name!r}. Give yours a `name`.")
        elif not isinstance(one, str):
            raise TabsymError(
                f"A symmetry is a name or an instance of tabsym.Symmetry, got {one!r}."
            )
        else:
            require_known("symmetry", known, one)
            chosen |= dict.fromkeys(
                [*SYMMETRIES, *filter(applies, FURTHER)] if one == ALL else [one]
            )
    if not chosen:
        raise TabsymError(f"No symmetry was given. Choose from {', '.join(known)}.")
    return chosen


def _check_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise TabsymError(f"{name} must be a whole number of at least {least}, got {value!r}.")
