"""Setting every seed of a model, however deeply it is nested."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

SEED_NAMES = ("random_state", "seed", "random_seed")


def set_seeds(model: Any, seed_of: Callable[[Any], object]) -> int:
    """Give each part of `model` that takes a seed `seed_of(part)`, and count those parts."""
    seeded = 0
    for part in parts_of(model):
        settings = settings_of(part)
        if names := [name for name in SEED_NAMES if name in settings]:
            seeds = dict.fromkeys(names, seed_of(part))
            if hasattr(part, "set_params"):
                part.set_params(**seeds)
            else:
                vars(part).update(seeds)
            seeded += 1
        elif name := _unlisted_seed(part):
            with suppress(Exception):  # a fitted CatBoost, which a model may hold frozen, refuses
                part.set_params(**{name: seed_of(part)})
                seeded += 1
    return seeded


def parts_of(model: Any) -> list[Any]:
    """The estimators and cross-validation splitters in `model`, outermost first."""
    return list(_parts(model, set()))


def settings_of(part: Any) -> Mapping[str, Any]:
    if hasattr(part, "get_params"):
        return dict(part.get_params(deep=False))
    return getattr(part, "__dict__", {})


def _unlisted_seed(part: Any) -> str | None:
    """CatBoost's `get_params` lists only the parameters that were given."""
    if not hasattr(part, "set_params") or not inspect.isfunction(
        constructor := type(part).__init__
    ):
        return None
    accepted = inspect.signature(constructor).parameters
    return next((name for name in SEED_NAMES if name in accepted), None)


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    """The estimators and cross-validation splitters in `value`, outermost first."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _parts(item, seen)
    elif _is_part(value) and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _parts(settings_of(value), seen)


def _is_part(value: Any) -> bool:
    methods = ("fit", "get_params", "get_n_splits")
    return not isinstance(value, type) and any(hasattr(value, method) for method in methods)
