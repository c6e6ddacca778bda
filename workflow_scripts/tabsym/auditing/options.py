"""An audit's options, checked, and the random streams that its seed gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from numbers import Integral, Real

import numpy as np

from tabsym.auditing.statistics import smallest_p_value
from tabsym.auditing.symmetries import OURS
from tabsym.errors import TabsymError, require_known
from tabsym.statistics import ALPHA
from tabsym.symmetries import SYMMETRIES, TOLERANCE, Symmetry

MIN_ROWS = 4
DEFAULT, ALL = "default", "all"
# Beyond the studies' six, a group's symmetries are tried only where they apply.
GROUPS = {DEFAULT: (*SYMMETRIES, "category_names"), ALL: tuple(OURS)}

Symmetries = str | Symmetry | Iterable[str | Symmetry] | None


@dataclass(frozen=True)
class Options:
    draws: int = 10
    seed: int = 0
    n_jobs: int = 1
    tolerance: float = TOLERANCE
    max_rows: int | None = None

    def __post_init__(self) -> None:
        rows = MIN_ROWS if self.max_rows is None else self.max_rows
        wholes = {"seed": (self.seed, 0), "draws": (self.draws, 1), "max_rows": (rows, MIN_ROWS)}
        for name, (value, least) in wholes.items():
            if not isinstance(value, Integral) or value < least:
                raise TabsymError(f"{name} must be a whole number from {least}, got {value!r}.")
        if not isinstance(self.n_jobs, Integral) or self.n_jobs == 0:
            raise TabsymError(
                f"n_jobs must be a number of processes, or -1 for all cores, got {self.n_jobs!r}."
            )
        if not isinstance(self.tolerance, Real) or not 0 <= self.tolerance < 1:
            raise TabsymError(f"tolerance must be from 0 to below 1, got {self.tolerance!r}.")

    def check_power(self, tests: int) -> None:
        if self.draws < (needed := fewest_draws(tests)):
            raise TabsymError(
                f"With draws={self.draws} no model could ever be found sensitive: the smallest "
                f"p-value is {smallest_p_value(self.draws):.3f}, and it must reach "
                f"{ALPHA / tests:.3f}. Use at least {needed} draws."
            )

    def rng(self, stream: str, number: int = 0) -> np.random.Generator:
        """Each stream is its own, so a symmetry's draws do not depend on which others are run."""
        return np.random.default_rng([self.seed, number, *stream.encode()])


def fewest_draws(tests: int) -> int:
    """Below this many, no test could reject after Holm's correction."""
    return next(draws for draws in count(1) if tests * smallest_p_value(draws) <= ALPHA)


def listed(symmetries: Symmetries) -> list[str | Symmetry]:
    if symmetries is None:
        return [DEFAULT]
    is_one = isinstance(symmetries, str | Symmetry | type)
    return [symmetries] if is_one else list(symmetries)  # type: ignore[arg-type,list-item]


def chosen_symmetries(
    symmetries: Symmetries, applies: Callable[[Symmetry], bool] = lambda _: False
) -> dict[str, Symmetry]:
    """Return the symmetries by name, with each group expanded."""
    chosen: dict[str, Symmetry] = {}
    for one in listed(symmetries):
        if isinstance(one, str):
            require_known("symmetry", [*OURS, *GROUPS], one)
            for name in GROUPS.get(one, [one]):
                if name == one or name in SYMMETRIES or applies(OURS[name]):
                    chosen[name] = OURS[name]
        elif not isinstance(one, Symmetry):
            raise TabsymError(f"Give a name or an instance of tabsym.Symmetry, not {one!r}.")
        elif type(one) is not type(OURS.get(one.name, one)) or chosen.get(one.name, one) is not one:
            raise TabsymError(f"Two symmetries are called {one.name!r}. Give yours a `name`.")
        else:
            chosen[one.name] = one
    if not chosen:
        raise TabsymError(f"No symmetry was given. Choose from {', '.join(OURS)} and {ALL}.")
    return chosen
