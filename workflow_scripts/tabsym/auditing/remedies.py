"""Trying the candidates for each broken symmetry, and recommending one that works."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from tabsym.auditing.auditor import Auditor
from tabsym.auditing.experiments import Experiment, mean_changes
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
# A remedy does harm if it loses more score, or adds more churn than both of these allow.
HARMLESS_DROP, HARMLESS_CHURN, HARMLESS_CHURN_FACTOR = 0.005, 0.01, 2


class Candidate(NamedTuple):
    name: str
    estimator: Any
    code: str
    # The steps that were replaced. The whole model is "".
    steps: tuple[str, ...] = ()


def tried(auditor: Auditor, symmetry: Symmetry, fault: Any) -> Iterator[dict[str, Any]]:
    """A row for each candidate. The first that works and does no harm is recommended."""
    churn_before, is_open = _churn(auditor.plain), True
    for candidate in _candidates(auditor, symmetry, fault.source):
        row = _judged(auditor, symmetry, candidate, fault.mean_change, churn_before)
        row["recommended"] = is_open and not row["note"]
        is_open &= not row["recommended"]
        yield row | {"symmetry": symmetry.name, "churn_before": churn_before}


def suggested(auditor: Auditor, symmetry: Symmetry, source: str) -> str:
    """A sentence on the candidates that cost one fit, and that survive it."""
    lines = []
    for candidate in _candidates(auditor, symmetry, source):
        if not isinstance(candidate.estimator, OrbitAverage):
            with suppress(ModelFailure):
                _on(auditor, candidate)
                lines.append(candidate.code)
    named = f"This fits the table, and may help: {'; or '.join(lines)}. " if lines else ""
    return f"{named}To test remedies, give remedies=True or --remedies."


def _candidates(auditor: Auditor, symmetry: Symmetry, source: str) -> Iterator[Candidate]:
    """What removes the cause comes first, and what costs most last."""
    model, name = auditor.fitter.estimator, symmetry.name
    if candidate := _replacing(model, symmetry, (source,)):
        yield candidate
    if name in REPAIRABLE:
        code = f'tabsym.Canonical(model, symmetries=["{name}"])'
        yield Candidate("Canonical", Canonical(model, [name]), code)
    if name in SYMMETRIES and auditor.fitter.output.method == "predict_proba":
        code = f'tabsym.OrbitAverage(model, "{name}")'
        yield Candidate("OrbitAverage", OrbitAverage(model, name), code)


def _replacing(model: Any, symmetry: Symmetry, steps: tuple[str, ...]) -> Candidate | None:
    known, new = {}, {}
    for step in steps:
        old = model.get_params().get(step) if step else model
        known[id(old)] = f"model.get_params()[{step!r}]" if step else "model"
        new[step] = None if old is None else symmetry.remedy(old)
        if new[step] is None:
            return None
    first: Any = new[steps[0]]
    name = type(first.steps[0][1] if hasattr(first, "steps") else first).__name__
    if not steps[0]:
        return Candidate(name, first, _code(first, known), steps)
    code = f"sklearn.clone(model).set_params(**{_code(new, known)})"
    return Candidate(name, private_copy(model).set_params(**new), code, steps)


def _code(value: Any, known: Mapping[int, str]) -> str:
    """An expression for `value`, in which a user's text is only ever a literal."""
    if id(value) in known:
        return known[id(value)]
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {_code(one, known)}' for key, one in value.items())}}}"
    if isinstance(value, list | tuple):
        items = ", ".join(_code(one, known) for one in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if not isinstance(value, BaseEstimator):
        return repr(value)
    kind, given = type(value), value.get_params(deep=False)
    keys = [key for key in given if given[key] is not signature(kind).parameters[key].default]
    changed = [f"{key}={_code(given[key], known)}" for key in keys]
    module = kind.__module__.partition("._")[0]
    return f"{module}.{kind.__name__}({', '.join(changed)})".removeprefix("__main__.")


def _on(auditor: Auditor, candidate: Candidate) -> Auditor:
    """With nothing in front, since the user's line of code has nothing either."""
    label = auditor.label and f"{auditor.label} with {candidate.name}"
    return Auditor(replace(auditor.fitter, estimator=candidate.estimator, front=""), label)


def _judged(
    auditor: Auditor, symmetry: Symmetry, candidate: Candidate, moved: float, churn_before: float
) -> dict[str, Any]:
    """`note` says what speaks against it."""
    row = {"remedy": candidate.name, "code": candidate.code}
    try:
        other = _on(auditor, candidate)
        other.ignored = auditor.ignored if changes(symmetry, "features") else []
        found = other.summary([symmetry]).iloc[0]
        before, after = auditor.plain, other.plain
        gain = after.scores(after.noise()).mean() - before.scores(before.noise()).mean()
    except ModelFailure as failure:
        return row | {"verdict": "error", "note": str(failure)}
    if any(candidate.steps) and found.source not in ("", *candidate.steps):  # a second fault
        steps = (*candidate.steps, found.source)
        if wider := _replacing(auditor.fitter.estimator, symmetry, steps):
            return _judged(auditor, symmetry, wider, moved, churn_before)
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
