"""The three ways to run an audit from Python."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from tabsym.auditing.auditor import Auditor
from tabsym.auditing.causes import explain
from tabsym.auditing.fits import Fitter, ModelFailure
from tabsym.auditing.gate import Gate
from tabsym.auditing.notes import WARNING, table_notes
from tabsym.auditing.options import Options, Symmetries, chosen_symmetries, fewest_draws, listed
from tabsym.auditing.outputs import first_choice
from tabsym.auditing.result import AuditResult, Comparison
from tabsym.auditing.symmetries import OURS
from tabsym.auditing.verdicts import summarise
from tabsym.auditing.views import split
from tabsym.data.examples import USE_A_REGRESSOR
from tabsym.errors import BeyondLimitsError, TabsymError, TabsymWarning
from tabsym.models.handover import private_copy
from tabsym.models.transparent import tags_of
from tabsym.symmetries import TOLERANCE, Task

FRONTS = {"LabelEncoder": "class codes for labels", "Encoder": "numbers only, imputed and scaled"}


class CannotFit(TabsymError, AssertionError):
    """Bad input to an audit, and the failure of a gate."""


def audit(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    symmetries: Symmetries = None,
    test: tuple[Any, Any] | None = None,
    remedies: bool = False,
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

    Copies of `estimator` are fitted under `draws` random transformations, and asked about the rows
    of `test=(X_test, y_test)`, or else about 30% that are held out. A symmetry's verdict is

    - `invariant` if, with the seed held, no prediction moves by more than `tolerance`;
    - `within_noise` if predictions move, but not detectably more than under a new seed;
    - `sensitive` otherwise;
    - `error` if the model fails under it, and `not_applicable` if it cannot be tried.

    By default it tries six symmetries, and `category_names` if the model reads a category. "all"
    adds four more where they apply, and a list may hold your own `Symmetry`. `remedies` tests
    cures for what is `sensitive`, in `result.remedies`.
    Of `fit_params`, weights travel with their rows, evaluation sets change with the table, and
    `groups` decide the split. `task` is "classification" or "regression", for an estimator that
    does not say. `max_rows` takes a stratified sample first. `name` is what the output calls the
    model, and `progress` writes lines to standard error.
    """
    model, asked = private_copy(estimator), listed(symmetries)
    output = first_choice(model, y, task)
    options = Options(draws, seed, n_jobs, tolerance, max_rows)
    options.check_power(len(chosen_symmetries(asked)))
    view, examples, how = split(X, y, test, fit_params, options, is_regression=output.is_regression)
    name = name or type(estimator).__name__
    auditor, unfit = _first_that_fits(Fitter(model, view, output, options), name, progress)
    chosen = chosen_symmetries(asked, lambda symmetry: not auditor.obstacle(symmetry))
    if draws < (needed := fewest_draws(len(chosen))):  # the table has added to what was asked for
        options = replace(options, draws=needed)
        auditor = Auditor(replace(auditor.fitter, options=options), auditor.label)
    summary, output = auditor.summary(list(chosen.values())), auditor.fitter.output
    table = explain(auditor, summary, chosen, tries_remedies=remedies)
    notes = [how, *table_notes(X, y, view, examples, output), *auditor.remarks()]
    if front := auditor.fitter.front:
        name = f"{front} + {name}"
        notes.insert(0, f"{WARNING}{unfit} So it was given {FRONTS[front]}, as `{name}`.")
    for note in notes:
        if note.startswith(WARNING):
            warnings.warn(note.removeprefix(WARNING), TabsymWarning, stacklevel=2)
    idle = [key for key, one in chosen.items() if auditor.obstacle(one)]
    others = (one for key, one in OURS.items() if key not in chosen)
    untried = [one.name for one in others if not auditor.obstacle(one, may_fit=False)]
    return AuditResult(name, summary, notes, options, output, table, untried, unfit, idle)


def _first_that_fits(fitter: Fitter, name: str, progress: bool) -> tuple[Auditor, str]:
    """Try the bare model, then each of `FRONTS`. Also return why the bare model failed."""
    failures: list[ModelFailure] = []
    for front in ("", *FRONTS):
        try:
            ready = replace(fitter, front=front).with_an_output()
            auditor = Auditor(ready, name if progress else None)
        except ModelFailure as failure:
            if isinstance(failure.__cause__, BeyondLimitsError):
                raise failure.__cause__ from None
            failures.append(failure)
            continue
        return auditor, f"{name} failed on the table as it came. {failures[0]}" if front else ""
    causes = " With an encoder in front: ".join(dict.fromkeys(map(str, failures[::2])))
    tags = tags_of(fitter.estimator)
    if fitter.output.is_regression and tags and tags.estimator_type == "classifier":
        causes = f"It is a classifier, and the task is regression. {USE_A_REGRESSOR}"
    raise CannotFit(f"{name} cannot be audited on this table. {causes}") from failures[0]


def assert_invariant(
    estimator: Any,
    X: Any,
    y: Any,
    symmetry: Symmetries,
    *,
    allow_noise: bool = False,
    max_flipped: float | None = None,
    max_drop: float | None = None,
    **options: Any,
) -> None:
    """Raise AssertionError unless `audit` finds `invariant`, or `within_noise` if allowed.

    With a budget, predictions may move as far as that allows. `max_flipped` is the share of rows
    that may change class beyond those that a new seed changes, and `max_drop` the loss of AUROC or
    R². A model that cannot fit the table, an `error` and a symmetry that cannot be tried all fail.
    `options` are those of `audit`.
    """
    __tracebackhide__ = True
    gate, required = Gate(allow_noise, max_flipped, max_drop), listed(symmetry)
    result = audit(estimator, X, y, symmetries=required, **options)
    if result.unfit:
        raise CannotFit(f"{result.unfit} Put the steps that it needs in front, in a pipeline.")
    if failures := list(gate.failures(result, required)):
        raise AssertionError("\n".join([*failures, "", str(result)]))


def compare(
    models: Mapping[str, Any],
    tables: Mapping[str, tuple[Any, Any]],
    symmetries: Symmetries = None,
    *,
    test: Mapping[str, tuple[Any, Any]] | None = None,
    **options: Any,
) -> Comparison:
    """Audit each of `models` on each of `tables`, which are pairs (X, y), with audit's `options`.

    `test` has such pairs under their tables' names. A model that fails does not stop the others.
    """
    for what, given in {"models": models, "tables": tables}.items():
        if not isinstance(given, Mapping) or not given:
            raise TabsymError(f"{what} must be a dict by name, with at least one entry.")
    if not isinstance(test := test or {}, Mapping) or not test.keys() <= tables.keys():
        raise TabsymError("test must be a dict of pairs (X_test, y_test), by the tables' names.")
    for name, pair in tables.items():
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TabsymError(f"The table {name!r} must be a pair (X, y).")
    certain = chosen_symmetries(asked := listed(symmetries))
    shared = Options(**{key: options[key] for key in options.keys() & vars(Options()).keys()})
    shared.check_power(len(certain))
    results, options["symmetries"] = {}, asked
    for (model, estimator), (table, (X, y)) in product(models.items(), tables.items()):
        title = f"{model} on {table}" if len(tables) > 1 else str(model)
        try:
            found = audit(estimator, X, y, test=test.get(table), name=title, **options)
        except TabsymError as error:
            rows = ({"symmetry": s, "verdict": "error", "note": str(error)} for s in certain)
            found = AuditResult(title, summarise(rows), [], shared, unfit=str(error))
        results[found.model.removesuffix(title) + str(model), str(table)] = found
    return Comparison(results)
