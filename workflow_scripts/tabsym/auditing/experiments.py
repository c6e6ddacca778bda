"""The fits and predictions that a verdict on one symmetry rests on."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pickle import PicklingError
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from tabsym.auditing.fits import Answers, Draw, Fit, Fitter
from tabsym.errors import TabsymError
from tabsym.evaluation.seeds import set_seeds
from tabsym.progress import with_progress
from tabsym.symmetries import Codes, Table

# Threads may add the same numbers in another order.
ROUNDING = 1e-12


class Evidence(NamedTuple):
    """Predictions for the queries. All but the reference are stacks, with one for each draw."""

    reference: Table
    # Transformed, with the reference's seed.
    held: Table
    # Not transformed, each with its own seed.
    noise: Table
    # Transformed, each with its own seed. None if nothing moved, so that no test is needed.
    tested: Table | None


def largest_changes(reference: Table, stack: Table) -> Table:
    return np.asarray(np.abs(stack - reference).max(axis=(1, 2)))


@dataclass
class Experiment:
    """One model on one view of a table. Its symmetries share the untransformed fits."""

    fitter: Fitter
    # What lines of progress begin with, or None for silence.
    label: str | None
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.options = self.fitter.options
        self.reference = self._kept(self.fitter(Fit()))[0]

    def evidence(self, symmetry: str) -> Evidence:
        draws = [Draw(symmetry, number) for number in range(self.options.draws)]
        if symmetry == "query_batch":
            return self._on_one_fit(draws)
        held = self._run([Fit(draw) for draw in draws], symmetry)
        chosen = self._to_test(self.reference, held, self._noise)
        if chosen is None:
            tested = None
        elif self.is_deterministic:
            tested = held[chosen]
        else:
            # The test is exact only if no two of its fits share a seed.
            fits = [Fit(draws[draw], (symmetry, own)) for own, draw in enumerate(chosen)]
            tested = self._run(fits, f"{symmetry} with new seeds")
        return Evidence(self.reference, held, self._noise, tested)

    @cached_property
    def has_seeds(self) -> bool:
        return set_seeds(clone(self.fitter.estimator, safe=False), lambda _: 0) > 0

    @property
    def is_deterministic(self) -> bool:
        return not self.has_seeds and largest_changes(self.reference, self._noise).max() <= ROUNDING

    @cached_property
    def unseeded_change(self) -> float:
        """How far predictions move in a second fit with the same table and seed."""
        again = self._run([Fit()], "a second fit") if self.has_seeds else self._noise
        return float(largest_changes(self.reference, again).max())

    @cached_property
    def _noise(self) -> Table:
        fits = [Fit(None, ("noise", own)) for own in range(self.options.draws)]
        return self._run(fits, "new seeds")

    def _on_one_fit(self, draws: Sequence[Draw]) -> Evidence:
        # In turns, so that a model that drifts from call to call drifts alike in both groups.
        batchings = tuple(batching for draw in draws for batching in (draw, None))
        answers = self._kept(self.fitter(Fit(), batchings))
        reference, batched, repeated = answers[0], np.stack(answers[1::2]), np.stack(answers[2::2])
        chosen = self._to_test(reference, batched, repeated)
        return Evidence(reference, batched, repeated, None if chosen is None else batched[chosen])

    def _to_test(self, reference: Table, held: Table, noise: Table) -> Codes | None:
        """The draws for the test. Without noise, those that moved nothing would only dilute it."""
        moved = np.flatnonzero(largest_changes(reference, held) > self.options.tolerance)
        if not len(moved):
            return None
        is_noisy = largest_changes(reference, noise).max() > ROUNDING
        return np.arange(len(held)) if is_noisy else np.resize(moved, len(held))

    def _run(self, fits: Sequence[Fit], stage: str) -> Table:
        parallel = Parallel(self.options.n_jobs, return_as="generator")
        steps = with_progress(fits, f"{self.label}: {stage}") if self.label else fits
        try:
            answers = parallel(delayed(self.fitter)(fit) for fit in fits)
            return np.stack([self._kept(one)[0] for _, one in zip(steps, answers, strict=True)])
        except (PicklingError, BrokenExecutor) as error:
            raise TabsymError(
                f"The model cannot run in other processes ({type(error).__name__}). Use n_jobs=1."
            ) from error

    def _kept(self, answers: Answers) -> list[Table]:
        self.warnings += answers.warnings
        return answers.predictions
