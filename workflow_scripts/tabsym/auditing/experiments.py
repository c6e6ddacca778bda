"""The fits and predictions that a verdict on one symmetry rests on."""

from collections.abc import Mapping, Sequence
from concurrent.futures import BrokenExecutor
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pickle import PicklingError
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from tabsym.auditing.fits import Answers, Draw, Fit, Fitter, Predictions
from tabsym.auditing.outputs import SCORES
from tabsym.auditing.statistics import energy_test
from tabsym.errors import TabsymError
from tabsym.progress import with_progress
from tabsym.statistics import ALPHA
from tabsym.symmetries import Table

# A draw stands out if it changes the predictions this many times as much as the median draw.
STANDS_OUT = 1.5
# A smaller p-value is not checked with further fits.
BEYOND_DOUBT = 0.001
MOST_TURNS = 4


class Evidence(NamedTuple):
    """All predictions but the reference are stacks."""

    draws: Sequence[Draw]
    reference: Predictions
    # Under each draw, with the reference's seed.
    held: Predictions
    # Not transformed, each with its own seed.
    noise: Predictions
    # The draws that were repeated, each time with its own seed, and what they gave. None if
    # nothing moved, so that no test is needed.
    repeated: Sequence[Draw] = ()
    tested: Predictions | None = None
    p_value: float = np.nan
    refusals: Sequence[str] = ()


def largest_changes(reference: Predictions, stack: Predictions) -> Table:
    return np.asarray(np.abs(stack.values - reference.values).max(axis=(1, 2)))


def mean_changes(reference: Predictions, stack: Predictions) -> Table:
    return np.asarray(np.abs(stack.values - reference.values).mean(axis=(1, 2)))


@dataclass
class Experiment:
    """One model on one view of a table. Its symmetries share the untransformed fits."""

    fitter: Fitter
    # The prefix of progress lines, or None to write none.
    label: str | None
    warnings: list[str] = field(default_factory=list)
    # The CPU time of each untransformed fit with its predictions.
    seconds: list[float] = field(default_factory=list)
    _noise_by_turn: dict[int, Predictions] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.options, first = self.fitter.options, self.fitter(Fit())
        # Every prediction is divided by this, so that a change has no units.
        self.unit = 1.0
        if self.fitter.output.is_regression:
            self.unit = float(self.fitter.view.target.std()) or 1.0
        elif self.fitter.output == SCORES:
            self.unit = float(first.predictions[0].values.std()) or 1.0
        self.reference = self._kept(first)[0]
        self.score = float(self.scores(_stacked([self.reference]))[0])

    def with_settings(self, settings: Mapping[str, Any]) -> "Experiment":
        """Start the same experiment, without progress, on a copy of the model with `settings`."""
        (model := deepcopy(self.fitter.estimator)).set_params(**settings)
        return Experiment(replace(self.fitter, estimator=model), None)

    def scores(self, stack: Predictions) -> Table:
        view, score = self.fitter.view, self.fitter.output.score
        truth = view.codes(view.query_target)
        return np.array([score(truth, one * self.unit) for one in stack.values])

    def evidence(self, draws: Sequence[Draw]) -> Evidence:
        symmetry = draws[0].symmetry.name
        if draws[0].symmetry.acts_on == "queries":
            found = self._on_one_fit(draws)
        else:
            held = self.run([Fit(draw) for draw in draws], symmetry)
            found = Evidence(draws, self.reference, held, self.noise())
        if not (repeated := self._to_repeat(found)):
            return found
        tested, noise = self._repeat(repeated, 0)
        p_value = self._test(symmetry, tested, noise)
        is_noisy = largest_changes(found.reference, noise).max() > self.options.tolerance
        groups, latest = [tested, noise], p_value
        # More fits keep a real effect and lose most flukes. The largest p-value stays valid.
        for turn in range(1, MOST_TURNS):
            if not (is_noisy and BEYOND_DOUBT < latest <= ALPHA):
                break
            groups = list(map(_joined, groups, self._repeat(repeated, turn)))
            latest = self._test(symmetry, *groups)
            p_value = max(p_value, latest)
        return found._replace(repeated=repeated, tested=tested, noise=noise, p_value=p_value)

    def _repeat(self, draws: Sequence[Draw], turn: int) -> tuple[Predictions, Predictions]:
        """New predictions under `draws`, and as many without a transformation."""
        symmetry, first = draws[0].symmetry.name, turn * len(draws)
        if draws[0].symmetry.acts_on == "queries":
            again = self._on_one_fit(draws)
            return again.held, again.noise
        # The test is exact only if no two of its fits share a seed.
        fits = [Fit(draw, (symmetry, own)) for own, draw in enumerate(draws, first)]
        return self.run(fits, f"{symmetry} with new seeds"), self.noise(turn)

    def _test(self, symmetry: str, tested: Predictions, noise: Predictions) -> float:
        rng = self.options.rng(f"test {symmetry}")
        return energy_test(tested.values, noise.values, self.options.tolerance, rng)

    @cached_property
    def refit(self) -> Predictions:
        """The predictions of a second fit with the reference's table and seed."""
        return self.run([Fit()], "a second fit")

    def noise(self, turn: int = 0) -> Predictions:
        if turn not in self._noise_by_turn:
            seeds = range(turn * self.options.draws, (turn + 1) * self.options.draws)
            fits = [Fit(None, ("noise", own)) for own in seeds]
            self._noise_by_turn[turn] = self.run(fits, "new seeds")
        return self._noise_by_turn[turn]

    def _on_one_fit(self, draws: Sequence[Draw]) -> Evidence:
        # In turns, so that a model that drifts from call to call drifts alike in both groups.
        answers = self.fitter(Fit(), tuple(asking for draw in draws for asking in (draw, None)))
        reference, *others = self._kept(answers)
        asked, repeated = _stacked(others[::2]), _stacked(others[1::2])
        return Evidence(draws, reference, asked, repeated, refusals=answers.refusals)

    def _to_repeat(self, found: Evidence) -> list[Draw]:
        """The draws that moved something or, if one stands out, that one alone.

        Others would only dilute the test. It uses new fits, so this choice cannot bias it: a fit
        that stood out by chance does not do so again.
        """
        has_moved = largest_changes(found.reference, found.held) > self.options.tolerance
        if not has_moved.any():
            return []
        changes = mean_changes(found.reference, found.held) * has_moved
        stands_out = changes.max() > STANDS_OUT * np.median(changes)
        chosen = [changes.argmax()] if stands_out else np.flatnonzero(has_moved)
        return [found.draws[int(number)] for number in np.resize(chosen, self.options.draws)]

    def run(self, fits: Sequence[Fit], stage: str = "") -> Predictions:
        # Unlike joblib's, it takes scikit-learn's configuration to the other processes.
        parallel = Parallel(self.options.n_jobs, return_as="generator")
        steps = with_progress(fits, f"{self.label}: {stage}") if self.label else fits
        try:
            answers = parallel(delayed(self.fitter.__call__)(fit) for fit in fits)
            done = list(zip(steps, answers, strict=True))
        except (PicklingError, BrokenExecutor) as error:
            raise TabsymError(
                f"The model cannot run in other processes ({type(error).__name__}). Use n_jobs=1."
            ) from error
        self.seconds += [one.seconds for fit, one in done if fit.draw is None]
        return _stacked([self._kept(one)[0] for _, one in done])

    def _kept(self, answers: Answers) -> list[Predictions]:
        self.warnings += answers.warnings
        return [one._replace(values=one.values / self.unit) for one in answers.predictions]


def _stacked(predictions: Sequence[Predictions]) -> Predictions:
    return Predictions(*map(np.stack, zip(*predictions, strict=True)))


def _joined(*stacks: Predictions) -> Predictions:
    return Predictions(*map(np.concatenate, zip(*stacks, strict=True)))
