"""Setting every seed of a model, however deeply it is nested."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

SEED_NAMES = ("random_state", "seed", "random_seed")


def set_seeds(model: Any, seed_of: Callable[[Any], object]) -> int:
    """Give each part of `model` that takes a seed `seed_of(part)`, and count those parts."""
    seeded = 0
    for part in list(_parts(model, set())):
        settings = _settings(part)
        names = [name for name in SEED_NAMES if name in settings]
        if not names:
            continue
        seeded += 1
        seeds = dict.fromkeys(names, seed_of(part))
        if hasattr(part, "set_params"):
            part.set_params(**seeds)
        else:
            vars(part).update(seeds)
    return seeded


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    """The estimators and cross-validation splitters in `value`, outermost first."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _parts(item, seen)
    elif _is_part(value) and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _parts(_settings(value), seen)


def _is_part(value: Any) -> bool:
    methods = ("fit", "get_params", "get_n_splits")
    return not isinstance(value, type) and any(hasattr(value, method) for method in methods)


def _settings(part: Any) -> Mapping[str, Any]:
    if hasattr(part, "get_params"):
        return dict(part.get_params(deep=False))
    return getattr(part, "__dict__", {})
