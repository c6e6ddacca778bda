"""Trying the candidates for each broken symmetry, and recommending one that works."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from tabsym.auditing.auditor import Auditor
from tabsym.auditing.experiments import Experiment, largest_changes, mean_changes
from tabsym.auditing.fits import Draw, Fit, ModelFailure
from tabsym.models.handover import private_copy
from tabsym.models.orbit import OrbitAverage
from tabsym.repair.canonical import REPAIRABLE, Canonical
from tabsym.symmetries import SYMMETRIES, Symmetry, changes

COLUMNS = {
    **dict.fromkeys(["symmetry", "remedy", "verdict"], str),
    **dict.fromkeys(["score_change", "churn", "churn_before", "cost"], float),
    **{"recommended": bool, "code": str, "note": str},
}
CHURN_SHARE, CHURN_FITS = 0.01, 5
# A new step helps if, in this many draws, predictions move this much further without it.
TRIAL_DRAWS, HELPS = 4, 1.05
# A remedy does harm if it loses more score, or adds more churn than both of these allow.
HARMLESS_DROP, HARMLESS_CHURN, HARMLESS_CHURN_FACTOR = 0.005, 0.01, 2


class Candidate(NamedTuple):
    name: str
    estimator: Any
    code: str


def tried(
    auditor: Auditor, symmetry: Symmetry, candidates: Iterable[Candidate], moved: float
) -> Iterator[dict[str, Any]]:
    """A row for each candidate. The first that works and does no harm is recommended."""
    churn_before, is_open = _churn(auditor.plain), True
    for candidate in candidates:
        row = _judged(auditor, symmetry, candidate, moved, churn_before)
        row["recommended"] = is_open and not row["note"]
        is_open &= not row["recommended"]
        yield row | {"symmetry": symmetry.name, "churn_before": churn_before}


def suggested(auditor: Auditor, candidates: Iterable[Candidate]) -> str:
    """Name the candidates that take one fit to try, and that do not fail in it."""
    lines = []
    for candidate in candidates:
        if not isinstance(candidate.estimator, OrbitAverage):
            with suppress(ModelFailure):
                _on(auditor, candidate)
                lines.append(candidate.code)
    named = f"This fits the table, and may help: {'; or '.join(lines)}. " if lines else ""
    return f"{named}To test remedies, give remedies=True or --remedies."


def candidates_for(
    auditor: Auditor, symmetry: Symmetry, at_fault: list[str], settings: dict[str, Any]
) -> Iterator[Candidate]:
    """Yield first the candidates that remove the cause, and last the one that costs most."""
    model, name = auditor.fitter.estimator, symmetry.name
    if settings:
        yield _with_settings("tol", model, settings)
    if not at_fault and (whole := symmetry.remedy(model)) is not None:
        yield Candidate(_name(whole), whole, _code(whole, {id(model): "model"}))
    if steps := _helpful_steps(auditor, symmetry, at_fault):
        yield _with_settings(_name(next(iter(steps.values()))), model, steps)
    if name in REPAIRABLE:
        code = f'tabsym.Canonical(model, symmetries=["{name}"])'
        yield Candidate("Canonical", Canonical(model, [name]), code)
    if name in SYMMETRIES and auditor.fitter.output.method == "predict_proba":
        code = f'tabsym.OrbitAverage(model, "{name}")'
        yield Candidate("OrbitAverage", OrbitAverage(model, name), code)


def _helpful_steps(auditor: Auditor, symmetry: Symmetry, at_fault: list[str]) -> dict[str, Any]:
    """New steps by name. Each that makes no difference is left out, from the last to the first."""
    experiment, draws = auditor.experiment(symmetry), auditor.evidence[symmetry.name].repeated
    new = {name: symmetry.remedy(auditor.fitter.estimator.get_params()[name]) for name in at_fault}

    def movement(steps: dict[str, Any]) -> float:
        try:
            trial = experiment.with_settings(steps)
            moved = trial.run([Fit(draw) for draw in draws[:TRIAL_DRAWS]])
        except ModelFailure:
            return np.inf
        is_still = largest_changes(trial.reference, moved).max() <= trial.options.tolerance
        return 0.0 if is_still else float(mean_changes(trial.reference, moved).mean())

    if not (kept := {name: step for name, step in new.items() if step is not None}):
        return {}
    least = movement(kept)
    for name in reversed(list(kept)):
        fewer = {other: step for other, step in kept.items() if other != name}
        if (without := movement(fewer)) <= HELPS * least:
            kept, least = fewer, without
    return kept


def _with_settings(name: str, model: Any, settings: dict[str, Any]) -> Candidate:
    old = model.get_params()
    known = {id(old[key]): f"model.get_params()[{key!r}]" for key in settings}
    code = f"sklearn.clone(model).set_params(**{_code(settings, known)})"
    return Candidate(name, private_copy(model).set_params(**settings), code)


def _name(step: Any) -> str:
    return type(step.steps[0][1] if hasattr(step, "steps") else step).__name__


def _code(value: Any, known: Mapping[int, str]) -> str:
    """An expression for `value`, in which a user's text is only ever a literal."""
    if id(value) in known:
        return known[id(value)]
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {_code(one, known)}' for key, one in value.items())}}}"
    if isinstance(value, list | tuple):
        items = ", ".join(_code(one, known) for one in value)
        if isinstance(value, list):
            return f"[{items}]"
        return f"({items},)" if len(value) == 1 else f"({items})"
    if not isinstance(value, BaseEstimator):
        return repr(value)
    kind, given = type(value), value.get_params(deep=False)
    keys = [key for key in given if given[key] is not signature(kind).parameters[key].default]
    changed = [f"{key}={_code(given[key], known)}" for key in keys]
    module = kind.__module__.partition("._")[0]
    return f"{module}.{kind.__name__}({', '.join(changed)})".removeprefix("__main__.")


def _on(auditor: Auditor, candidate: Candidate) -> Auditor:
    """Fit the candidate with no encoder in front, since its line of code has none."""
    label = auditor.label and f"{auditor.label} with {candidate.name}"
    return Auditor(replace(auditor.fitter, estimator=candidate.estimator, front=""), label)


def _judged(
    auditor: Auditor, symmetry: Symmetry, candidate: Candidate, moved: float, churn_before: float
) -> dict[str, Any]:
    """Audit the candidate. The row's `note` lists the objections to it."""
    row = {"remedy": candidate.name, "code": candidate.code}
    try:
        other = _on(auditor, candidate)
        other.ignored = auditor.ignored if changes(symmetry, "features") else []
        found = other.summary([symmetry]).iloc[0]
        before, after = auditor.plain, other.plain
        gain = after.scores(after.noise()).mean() - before.scores(before.noise()).mean()
    except ModelFailure as failure:
        return row | {"verdict": "error", "note": str(failure)}
    churn, works = _churn(after), found.verdict in ("invariant", "within_noise")
    most_churn = max(HARMLESS_CHURN_FACTOR * churn_before, churn_before + HARMLESS_CHURN)
    objections = {
        found.note if pd.isna(found.mean_change) else "It is still sensitive.": not works,
        "It only hides the change in more noise.": works and found.mean_change > moved,
        "It lowers the score.": gain < -HARMLESS_DROP,
        "Its score cannot be measured.": np.isnan(gain),
        "It moves predictions more when the model is retrained.": not churn <= most_churn,
    }
    cost = np.median(after.seconds) / max(np.median(before.seconds), 1e-6)
    note = " ".join(text for text, holds in objections.items() if holds)
    numbers = {"score_change": gain, "churn": churn, "cost": cost}
    return row | numbers | {"verdict": found.verdict, "note": note}


def _churn(experiment: Experiment) -> float:
    """The mean change in a prediction, with the seed held, when some training rows go."""
    fitter, moves = experiment.fitter, []
    rows = np.arange(len(fitter.view.target))
    for number in range(CHURN_FITS):
        gone = fitter.options.rng("churn", number).permutation(rows)
        kept = np.delete(rows, gone[: max(round(CHURN_SHARE * len(rows)), 1)])
        fit = Fit(Draw(SYMMETRIES["row_order"], 0, None, ("that remain", kept)))
        with suppress(ModelFailure):  # the only row of a class or a level went
            moves += [*mean_changes(experiment.reference, experiment.run([fit], "fewer rows"))]
    return float(np.mean(moves)) if moves else np.nan
