"""Pretraining seeds are repeats of one model: pooled for the tests, and apart for a check.

Pooling averages over the seeds within each task, so a test has as many pairs as with one seed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabsym.repeats import first_seed, seed_of
from tabsym.statistics import ALPHA
from tabsym.tables import Tables
from tabsym.wording import counted

SEED_COLUMNS = ["finding", "pretraining_seed", "value", "holds", "p"]


class Headline(NamedTuple):
    finding: str
    models: Sequence[str]
    value: float
    holds: bool
    p: float = np.nan  # of its test across tasks, after Holm's correction


def pooled(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """One row for each model and `keys`, with the mean over that model's seeds."""
    if not any(map(seed_of, table.model.unique())):
        return table
    groups = table.assign(model=table.model.map(first_seed)).groupby(["model", *keys], sort=False)
    means = {name: "mean" if table[name].dtype.kind == "f" else "first" for name in table}
    return groups.agg(means).reset_index(drop=True)


def single_seeds(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the models that have several seeds, with the seed in a column of its own."""
    named = table.assign(
        pretraining_seed=table.model.map(seed_of), model=table.model.map(first_seed)
    )
    return named[named.groupby("model").pretraining_seed.transform("nunique") > 1]


def seed_by_seed(
    tables: Tables,
    steps: Iterable[Callable[[Tables], Tables]],
    headlines: Callable[[Tables], Iterator[Headline]],
    results: str = "scores",
) -> pd.DataFrame:
    """Each headline, as a run with only that seed would have found it.

    A model without that seed takes part with its first. A headline counts a seed only if one of
    its own models has it.
    """
    scores, rows = tables[results], []
    seeds, models = scores.model.map(seed_of), scores.model.map(first_seed)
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


def in_seeds(tables: Tables, finding: str, measure: str, digits: int = 3) -> str:
    """In how many seeds a headline holds, and its `measure` in each. It starts with a space."""
    rows = tables["seeds"][tables["seeds"].finding == finding]
    if len(rows) < 2:
        return " One pretraining seed." * len(rows)
    *values, last = (f"{value:z.{digits}f}" for value in rows.value)
    significant = (rows.holds & (rows.p <= ALPHA)).sum()
    tested = f", significantly in {significant or 'none'}" if rows.p.notna().any() else ""
    seeds = counted(len(rows), "pretraining seed")
    return (
        f" Seed by seed, {finding} in {rows.holds.sum()} of {seeds}{tested}. "
        f"The {measure} is {', '.join(values)} and {last}."
    )


def on_every_headline(tables: Tables, measure: str) -> list[str]:
    seeds = tables["seeds"].finding.value_counts(sort=False)
    repeated = [in_seeds(tables, one, measure).strip() for one in seeds.index[seeds > 1]]
    others = "The other comparisons" if repeated else "These comparisons"
    return repeated + [f"{others} have one pretraining seed."] * bool((seeds == 1).any())
