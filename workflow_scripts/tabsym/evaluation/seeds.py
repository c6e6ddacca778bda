"""Setting every seed of a model, however deeply it is nested."""

import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from numbers import Integral
from typing import Any

from numpy.random import Generator, RandomState, default_rng

from tabsym.models.parts import parts_of, settings_of

SEED_NAMES = ("random_state", "seed", "random_seed")
# A seed for one purpose, such as LightGBM's `bagging_seed`, overrides the model's main seed.
SPECIFIC_SEED = re.compile(r"(?i:(^|_)seed$|random_state|^rng$)|[a-z]Seed$")
# A dict of settings that a model passes on to a library, or that a search chooses from.
PASSED_ON = re.compile(r"^param_|(params|parameters|args|config|options)$")


def set_seeds(model: Any, seed_of: Callable[[Any], object]) -> int:
    """Give each part of `model` that takes a seed `seed_of(part)`, and count those parts."""
    seeded = 0
    for part in parts_of(model):
        settings = settings_of(part)
        if seeds := {name: value for name, value in settings.items() if _is_seed(name, value)}:
            seeds = _renewed(seeds, seed_of(part))
            if hasattr(part, "set_params"):
                part.set_params(**seeds)
            else:
                vars(part).update(seeds)
        if not seeds.keys() & SEED_NAMES and (name := _unlisted_seed(part)):
            with suppress(Exception):  # a fitted CatBoost, which a model may hold frozen, refuses
                part.set_params(**(unlisted := {name: seed_of(part)}))
                seeds |= unlisted
        seeded += bool(seeds)
    return seeded


def _is_seed(name: object, value: Any) -> bool:
    if name in SEED_NAMES or isinstance(value, Generator | RandomState):
        return True
    if isinstance(value, dict) and PASSED_ON.search(str(name)):
        return any(_is_seed(*item) for item in value.items())
    choices = value if isinstance(value, list) else [value]
    if any(isinstance(one, bool) or not isinstance(one, Integral | None) for one in choices):
        return False
    return bool(SPECIFIC_SEED.search(str(name)))


def _renewed(settings: Mapping[str, Any], seed: Any) -> dict[str, Any]:
    """The main seed's names all get `seed`. Each other seed gets a number of its own from it."""
    new, rng = dict(settings), default_rng(seed)
    for name, value in settings.items():
        if not _is_seed(name, value):
            continue
        own = seed if name in SEED_NAMES else int(rng.integers(2**31))
        if isinstance(value, dict):
            new[name] = _renewed(value, own)
        elif isinstance(value, list) and isinstance(own, int):
            new[name] = rng.integers(2**31, size=len(value)).tolist()
        elif isinstance(value, Generator):
            new[name] = default_rng(own)
        elif isinstance(value, RandomState) and name not in SEED_NAMES:
            new[name] = RandomState(own)
        else:
            new[name] = own
    return new


def _unlisted_seed(part: Any) -> str | None:
    """CatBoost's `get_params` lists only the parameters that were given."""
    if not hasattr(part, "set_params") or not inspect.isfunction(
        constructor := type(part).__init__
    ):
        return None
    accepted = inspect.signature(constructor).parameters
    return next((name for name in SEED_NAMES if name in accepted), None)
