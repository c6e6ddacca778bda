"""Pretraining seeds are repeats of one model: pooled for the tests, and apart for a check.

Pooling averages over the seeds within each task, so a test has as many pairs as with one seed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabsym.statistics import ALPHA
from tabsym.tables import Tables

SEED_COLUMNS = ["finding", "pretraining_seed", "value", "holds", "p"]


class Headline(NamedTuple):
    finding: str
    models: Sequence[str]
    value: float
    holds: bool
    p: float = np.nan  # of its test across tasks, after Holm's correction


def first_seeds(names: pd.Series, models: pd.DataFrame) -> pd.Series:
    """Return for each name the model that it repeats with another seed, or the name itself."""
    first = dict(zip(models.model, models.first_seed, strict=True))
    return names.map({name: first.get(name, name) for name in names.unique()}).astype(names.dtype)


def seeds_of(names: pd.Series, models: pd.DataFrame) -> pd.Series:
    return names.map(models.set_index("model").pretraining_seed).fillna(0).astype(int)


def pooled(table: pd.DataFrame, keys: Sequence[str], models: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each model and `keys`, with the mean over that model's seeds."""
    if not seeds_of(table.model, models).any():
        return table
    named = table.assign(model=first_seeds(table.model, models))
    groups = named.groupby(["model", *keys], sort=False)
    means = {name: "mean" if table[name].dtype.kind == "f" else "first" for name in table}
    return groups.agg(means).reset_index(drop=True)


def single_seeds(table: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """Keep the models that have several seeds, with the seed in a column of its own."""
    named = table.assign(
        pretraining_seed=seeds_of(table.model, models), model=first_seeds(table.model, models)
    )
    return named[named.groupby("model").pretraining_seed.transform("nunique") > 1]


def seed_by_seed(
    tables: Tables,
    steps: Iterable[Callable[[Tables], Tables]],
    headlines: Callable[[Tables], Iterator[Headline]],
    results: str = "scores",
) -> pd.DataFrame:
    """Compute each headline as a run with only that seed would have found it.

    A model without that seed takes part with its first. A headline counts a seed only if one of
    its own models has it.
    """
    scores, rows = tables[results], []
    seeds = seeds_of(scores.model, tables["models"])
    models = first_seeds(scores.model, tables["models"])
    for seed in sorted(seeds.unique().tolist()):
        repeated, own = set(models[seeds == seed]), dict(tables)
        if seeds.any():
            is_kept = (seeds == seed) | ((seeds == 0) & ~models.isin(repeated))
            own[results] = scores.assign(model=models)[is_kept]
            for step in steps:
                own |= step(own)
        rows += [
            (found.finding, seed, float(found.value), bool(found.holds), float(found.p))
            for found in headlines(own)
            if repeated.intersection(found.models)
        ]
    return pd.DataFrame(rows, columns=SEED_COLUMNS)


def describe_seeds(seeds: pd.DataFrame, measure: Callable[[str], str]) -> Iterator[str]:
    """Say in how many pretraining seeds each headline holds, and give its `measure` in each."""
    is_repeated = seeds.finding.duplicated(keep=False)
    for finding, rows in seeds[is_repeated].groupby("finding", sort=False):
        significant = (rows.holds & (rows.p <= ALPHA)).sum()
        tested = f", significantly in {significant or 'none'}" if rows.p.notna().any() else ""
        yield (
            f"Seed by seed, {finding} in {rows.holds.sum()} of {len(rows)} pretraining seeds"
            f"{tested}. The {measure(finding)} is {', '.join(rows.value.map('{:z.2g}'.format))}."
        )
    if not is_repeated.all():
        which = "The other" if is_repeated.any() else "These"
        yield f"{which} comparisons have one pretraining seed."
