"""The two ways to run an audit from Python."""

import warnings
from collections.abc import Iterable
from typing import Any

from tabsym.auditing.auditor import Auditor
from tabsym.auditing.fits import private_copy
from tabsym.auditing.notes import WARNING, identifier_warnings, row_notes
from tabsym.auditing.options import Options, chosen_symmetries
from tabsym.auditing.result import AuditResult
from tabsym.auditing.verdicts import summarise
from tabsym.auditing.views import Sample
from tabsym.errors import TabsymWarning
from tabsym.symmetries import TOLERANCE


def audit(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    symmetries: str | Iterable[str] | None = None,
    draws: int = 10,
    seed: int = 0,
    n_jobs: int = 1,
    tolerance: float = TOLERANCE,
    max_rows: int | None = None,
    name: str | None = None,
    progress: bool = False,
) -> AuditResult:
    """Find out which `symmetries` (by default all six) a classifier keeps on the table (X, y).

    Copies of `estimator` are fitted to 70% of the rows under `draws` random transformations, and
    asked about the rest. A symmetry's verdict is

    - `invariant` if, with the seed held, no probability moves by more than `tolerance`;
    - `within_noise` if predictions move, but not detectably more than under a new seed;
    - `sensitive` otherwise;
    - `error` if the model fails under it, and `not_applicable` if it has nothing to act on.

    `max_rows` takes a stratified sample first. `name` is what the output calls the model, and
    `progress` writes lines to standard error.
    """
    options = Options(chosen_symmetries(symmetries), draws, seed, n_jobs, tolerance, max_rows)
    name = name or type(estimator).__name__
    auditor = Auditor(private_copy(estimator), name, Sample(X, y, options), options, progress)
    summary = summarise(auditor.rows())
    notes = [
        *getattr(X, "attrs", {}).get("notes", ()),
        *identifier_warnings(auditor.sample),
        *row_notes(auditor.sample, X, y),
        *auditor.notes(),
    ]
    for note in notes:
        if note.startswith(WARNING):
            warnings.warn(note.removeprefix(WARNING), TabsymWarning, stacklevel=2)
    return AuditResult(name, summary, notes, options)


def assert_invariant(
    estimator: Any,
    X: Any,
    y: Any,
    symmetry: str | Iterable[str],
    *,
    allow_noise: bool = False,
    draws: int = 10,
    seed: int = 0,
    n_jobs: int = 1,
    tolerance: float = TOLERANCE,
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
    )
    if broken := result.broken(allow_noise=allow_noise):
        raise AssertionError(f"{result.model} is not invariant to {', '.join(broken)}.\n\n{result}")
