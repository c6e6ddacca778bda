"""What keeping a symmetry costs in AUROC. Several studies answer this question together."""

from collections.abc import Iterator
from typing import Any

from tabsym.reporting.prose import verdict_of
from tabsym.reporting.style import look
from tabsym.tables import Tables
from tabsym.wording import counted

QUESTION = "Which symmetries are free, and which cost accuracy?"
# By symmetry: a model that keeps it, the most similar one that does not, and a caveat.
PAIRS = {
    "Rotation": ("gram_pfn", "rank_pfn", " The two also differ in their solvers."),
    "Query batch": ("hydra_pfn_isolated", "hydra_pfn_joint", ""),
}


def paired_costs(tables: Tables) -> Iterator[str]:
    tests = tables["paired"].query("metric == 'auroc'").set_index(["model", "other"])
    for symmetry, (keeper, other, caveat) in PAIRS.items():
        if (keeper, other) in tests.index:
            pair = look(keeper).label, look(other).label
            yield cost(symmetry, *pair, tests.loc[keeper, other]) + caveat


def cost(symmetry: str, keeper: str, other: str, test: Any) -> str:
    return (
        f"{symmetry}: the invariant model ({keeper}) minus the other ({other}) is "
        f"{test.mean_difference:+z.4f} in mean AUROC on {counted(test.tasks, 'task')}, which is "
        f"{verdict_of(test)}."
    )
