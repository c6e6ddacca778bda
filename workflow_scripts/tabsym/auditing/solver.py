"""Finding by trial whether a model breaks a symmetry only because its solver stops early."""

from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from tabsym.auditing.experiments import Evidence, Experiment, largest_changes
from tabsym.auditing.fits import Fit, ModelFailure
from tabsym.wording import SIZES

ROUNDS, TIGHTER, MORE_ITERATIONS = 4, 0.01, 10


def tightened(model: Any, factor: float) -> dict[str, Any]:
    """Each `tol` in `model` times `factor`, named as `set_params` takes it."""
    settings = model.get_params() if hasattr(model, "set_params") else {}
    return {
        name: float(f"{value * factor:.3g}")
        for name, value in settings.items()
        if name.rpartition("__")[2] == "tol" and isinstance(value, Real) and float(value) > 0
    }


def passing_settings(experiment: Experiment, found: Evidence) -> dict[str, Any]:
    """The first settings tried under which no draw moves a prediction, or none."""
    model, tolerance = experiment.fitter.estimator, experiment.options.tolerance
    # Where a new seed moves predictions far, training is random and would only get slower.
    is_random = largest_changes(found.reference, found.noise).max() > SIZES["small"]
    if is_random or found.draws[0].symmetry.acts_on == "queries" or not tightened(model, 1):
        return {}
    changes, iterations = largest_changes(found.reference, found.held), dict[str, int]()
    worst_first, before = [found.draws[at] for at in np.argsort(-changes)], changes.max()
    with suppress(ModelFailure):
        for turn in range(1, ROUNDS + 1):
            settings = tightened(model, TIGHTER**turn) | iterations
            trial = experiment.with_settings(settings)
            moves = (largest_changes(trial.reference, trial.run([Fit(d)])) for d in worst_first)
            if not (change := next((move.item() for move in moves if move > tolerance), 0)):
                return settings
            if not iterations and any("ConvergenceWarning" in text for text in trial.warnings):
                iterations = _more_iterations(model)
            elif change > before / 2:
                break
            before = change
    return {}


def _more_iterations(model: Any) -> dict[str, int]:
    settings = model.get_params()
    names = (f"{name.removesuffix('tol')}max_iter" for name in tightened(model, 1))
    return {
        name: MORE_ITERATIONS * settings[name] for name in names if (settings.get(name) or 0) > 0
    }
