"""The second half of Theorem 1: averaging over rotations gives invariance and costs no loss."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.stats import sem

from tabsym.models.orbit import OrbitAverage
from tabsym.priors.mixture import sample_mixture
from tabsym.settings.recipes import MixturePrior, RowCounts
from tabsym.studies.prior.floors import cross_entropy
from tabsym.studies.prior.theory.checks import Check, Checks
from tabsym.symmetries import Codes, Table, haar

if TYPE_CHECKING:
    from tabsym.studies.prior.study import OrbitCheck

ORBIT_STREAM = 4
FEATURES = 10
PRIOR = MixturePrior(
    kind="mixture",
    rows=RowCounts(sizes=(128,), weights=(1,)),
    context_shares=(0.5,),
    features=(FEATURES,),
)


def orbit_averaging(name: str, model: Any, settings: "OrbitCheck") -> Iterator[Check]:
    """A Haar rotation of each task makes the mixture prior isotropic, as the theorem asks."""
    rng = np.random.default_rng(ORBIT_STREAM)
    batch = sample_mixture(PRIOR, settings.tasks, rng)
    split, members = batch.context_rows, sorted({1, *settings.members})

    def predictions(table: Table, labels: Codes, seed: int) -> Table:
        """The plain model's, and then the average's after each number of members."""
        table = table @ haar(FEATURES, rng)
        context, queries = (table[:split], labels[:split]), table[split:]
        average = OrbitAverage(model, "rotation", members[-1], random_state=seed).fit(*context)
        stages = list(average.staged_predict_proba(queries))
        plain = model.fit(*context).predict_proba(queries)
        return np.stack([plain, *(stages[count - 1] for count in members)])[..., 1]

    tasks = list(enumerate(zip(batch.features, batch.labels, strict=True)))
    first, second = (np.stack([predictions(*task, seed) for seed, task in tasks]) for _ in range(2))

    checks = Checks("Theorem 1, orbit average", name)
    changes = np.abs(first - second).mean(axis=(0, 2))[1:].tolist()
    yield checks.nonzero("mean change under rotation, 1 member", changes[0])
    for count, (fewer, change) in zip(members[1:], pairwise(changes), strict=True):
        yield checks.below(f"mean change under rotation, {count} members", change, fewer)
    losses = cross_entropy(batch.probabilities[:, None, split:], first)
    excess = losses[:, -1] - losses[:, 0]
    quantity = f"loss of {members[-1]} members minus the plain model's"
    yield checks.below(quantity, float(excess.mean()), 2 * float(sem(excess)))
