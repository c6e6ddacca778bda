"""The names of pretraining seeds. Seed 0 is `<model>`, and seed k is `<model>.seed<k>`."""

import re
from collections.abc import Collection

# A snapshot's step comes after the seed, as in `column_pfn.seed1@300`.
SEED = re.compile(r"\.seed([1-9]\d*)(?=@|$)")


def with_seed(name: str, seed: int) -> str:
    return f"{name}.seed{seed}" if seed else name


def seed_of(name: str) -> int:
    return int(found[1]) if (found := SEED.search(name)) else 0


def first_seed(name: str) -> str:
    return SEED.sub("", name)


def without_step(name: str) -> str:
    return name.partition("@")[0]


def is_among(name: str, names: Collection[str]) -> bool:
    """A model's name stands for all its seeds."""
    return name in names or first_seed(name) in names
