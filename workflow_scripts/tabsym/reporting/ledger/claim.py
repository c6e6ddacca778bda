"""A published claim, and the rules that turn a measurement into a verdict on it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabsym.reporting.ledger.evidence import Condition, Evidence, NotRunError

VERDICTS = ("reproduced", "differs", "calibrated", "not_comparable", "not_run")
# For a claim that the paper makes in words, with no number.
IN_WORDS = np.nan


class Rule(NamedTuple):
    text: str
    passes: Callable[[float, float], bool]  # of the published and the measured value


def within(tolerance: float) -> Rule:
    return Rule(f"within {tolerance:g}", lambda theirs, ours: abs(ours - theirs) <= tolerance)


def within_factor(factor: float) -> Rule:
    return Rule(
        f"within a factor of {factor:g}", lambda theirs, ours: 1 / factor <= ours / theirs <= factor
    )


def above(limit: float) -> Rule:
    return Rule(f"above {limit:g}", lambda _, ours: ours > limit)


def below(limit: float) -> Rule:
    return Rule(f"below {limit:g}", lambda _, ours: ours < limit)


EQUAL = Rule("equal", lambda theirs, ours: ours == theirs)
AT_LEAST = Rule("at least as large", lambda theirs, ours: ours >= theirs)


@dataclass(frozen=True)
class Claim:
    source: str
    text: str
    published: float
    measure: Callable[[Evidence], float]
    rule: Rule
    conditions: tuple[Condition, ...] = ()
    # We chose a setting to match this value, so agreement shows nothing.
    is_calibrated: bool = False

    def judged(self, evidence: Evidence) -> dict[str, object]:
        try:
            measured = float(self.measure(evidence))
            scopes = [condition(evidence) for condition in self.conditions]
        except NotRunError as missing:
            measured, verdict, note = np.nan, "not_run", str(missing)
        else:
            is_comparable = all(scope.is_comparable for scope in scopes)
            verdict = self._verdict(measured) if is_comparable else "not_comparable"
            note = " ".join(scope.note for scope in scopes if scope.note)
        return {
            "claim": self.text,
            "published": float(self.published),
            "measured": measured,
            "verdict": verdict,
            "note": note,
            "rule": self.rule.text,
            "source": self.source,
        }

    def _verdict(self, measured: float) -> str:
        if not self.rule.passes(self.published, measured):
            return "differs"
        return "calibrated" if self.is_calibrated else "reproduced"


class Paper(NamedTuple):
    name: str
    claims: Callable[[], Iterable[Claim]]
    tasks: Collection[str] = ()
