"""The names of pretraining seeds. Seed 0 is `<model>`, and seed k is `<model>.seed<k>`."""

import re

# A snapshot's step comes after the seed, as in `column_pfn.seed1@300`.
SEED = re.compile(r"\.seed([1-9]\d*)(?=@|$)")


def with_seed(name: str, seed: int) -> str:
    return f"{name}.seed{seed}" if seed else name


def seed_of(name: str) -> int:
    return int(found[1]) if (found := SEED.search(name)) else 0


def first_seed(name: str) -> str:
    return SEED.sub("", name)
