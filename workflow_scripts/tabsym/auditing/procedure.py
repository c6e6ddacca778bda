"""The two ways to run an audit from Python."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tabsym.auditing.auditor import Auditor
from tabsym.auditing.fits import private_copy
from tabsym.auditing.notes import WARNING, identifier_warnings, row_notes
from tabsym.auditing.options import Options, Symmetries, chosen_symmetries, listed
from tabsym.auditing.outputs import Task, output_of
from tabsym.auditing.result import AuditResult
from tabsym.auditing.views import Sample
from tabsym.errors import TabsymWarning
from tabsym.symmetries import TOLERANCE


def audit(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    symmetries: Symmetries = None,
    draws: int = 10,
    seed: int = 0,
    n_jobs: int = 1,
    tolerance: float = TOLERANCE,
    max_rows: int | None = None,
    name: str | None = None,
    progress: bool = False,
    fit_params: Mapping[str, Any] | None = None,
    task: Task | None = None,
) -> AuditResult:
    """Find out which `symmetries` a classifier or regressor keeps on the table (X, y).

    Copies of `estimator` are fitted to 70% of the rows under `draws` random transformations, and
    asked about the rest. A symmetry's verdict is

    - `invariant` if, with the seed held, no prediction moves by more than `tolerance`;
    - `within_noise` if predictions move, but not detectably more than under a new seed;
    - `sensitive` otherwise;
    - `error` if the model fails under it, and `not_applicable` if it has nothing to act on.

    By default it tries six symmetries. "all" adds five more where they apply, and a list may hold
    your own `Symmetry`. Entries of `fit_params` with a value for each row travel with their rows.
    `task` is "classification" or "regression", for an estimator that does not say.
    `max_rows` takes a stratified sample first. `name` is what the output calls the model, and
    `progress` writes lines to standard error.
    """
    model = private_copy(estimator)
    output, asked = output_of(model, y, task), listed(symmetries)
    # Which symmetries "all" adds depends on the sample, which the other options decide.
    options = Options(
        tuple(chosen_symmetries(asked, lambda _: False)), draws, seed, n_jobs, tolerance, max_rows
    )
    sample = Sample(X, y, fit_params, output, options)
    chosen = chosen_symmetries(asked, lambda symmetry: not sample.obstacle(symmetry))
    own = {key: symmetry for key, symmetry in chosen.items() if symmetry}
    options = replace(options, symmetries=tuple(chosen), own=own)
    name = name or type(estimator).__name__
    auditor = Auditor(model, name, sample, options, progress)
    summary = auditor.summary()
    notes = [
        *getattr(X, "attrs", {}).get("notes", ()),
        *identifier_warnings(auditor.sample),
        *row_notes(auditor.sample, X, y),
        *auditor.notes(),
    ]
    for note in notes:
        if note.startswith(WARNING):
            warnings.warn(note.removeprefix(WARNING), TabsymWarning, stacklevel=2)
    return AuditResult(name, summary, notes, options, output)


def assert_invariant(
    estimator: Any,
    X: Any,
    y: Any,
    symmetry: Symmetries,
    *,
    allow_noise: bool = False,
    draws: int = 10,
    seed: int = 0,
    n_jobs: int = 1,
    tolerance: float = TOLERANCE,
    fit_params: Mapping[str, Any] | None = None,
    task: Task | None = None,
) -> None:
    """Raise AssertionError unless `audit` finds `invariant`, or `within_noise` if allowed."""
    __tracebackhide__ = True
    result = audit(
        estimator,
        X,
        y,
        symmetries=symmetry,
        draws=draws,
        seed=seed,
        n_jobs=n_jobs,
        tolerance=tolerance,
        fit_params=fit_params,
        task=task,
    )
    if broken := result.broken(allow_noise=allow_noise):
        raise AssertionError(f"{result.model} is not invariant to {', '.join(broken)}.\n\n{result}")
