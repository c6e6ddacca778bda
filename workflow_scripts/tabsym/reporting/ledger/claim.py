"""A published claim, and the rules that turn a measurement into a verdict on it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tabsym.reporting.ledger.evidence import Condition, Evidence, NotRunError
from tabsym.tables import Tables

# A run could have refuted a claim that gets one of the first three. Only those are counted.
TESTED = ("reproduced", "same_direction", "differs")
VERDICTS = (*TESTED, "by_construction", "calibrated", "not_comparable", "not_run")
# For a claim that the paper makes in words, with no number.
IN_WORDS = np.nan

# A difference on a prior that we rebuilt says more about our prior than about the paper.
SUBJECTS = REAL_TABLES, SPEED, OUR_PRIOR = "real tables", "speed", "our rebuilt prior"


class Rule(NamedTuple):
    """Both tests are of the published and the measured value."""

    text: str
    is_near: Callable[[float, float], bool]
    # For a claim that has a direction: whether ours is on the paper's side.
    agrees: Callable[[float, float], bool] | None = None

    def beyond(self, no_effect: float) -> "Rule":
        def agrees(theirs: float, ours: float) -> bool:
            return ours != no_effect and (theirs > no_effect) == (ours > no_effect)

        return Rule(f"on the same side of {no_effect:g}, and {self.text}", self.is_near, agrees)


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


def between(low: float, high: float) -> Rule:
    return Rule(f"between {low:g} and {high:g}", lambda _, ours: low < ours < high)


EQUAL = Rule("equal", lambda theirs, ours: ours == theirs)
AT_LEAST = Rule("at least as large", lambda theirs, ours: ours >= theirs)
EFFECT = within_factor(2).beyond(0)
# A ratio of 1 is no effect, so a ratio's size is its logarithm.
RATIO = Rule(
    "its logarithm within a factor of 2",
    lambda theirs, ours: ours > 0 and EFFECT.is_near(math.log(theirs), math.log(ours)),
).beyond(1)


@dataclass(frozen=True)
class Claim:
    source: str
    text: str
    published: float
    measure: Callable[[Evidence], float]
    rule: Rule
    conditions: tuple[Condition, ...] = ()
    # The verdict where agreement shows nothing: we chose a setting to match the value, or it
    # follows from a proof or from how the method is built.
    if_it_holds: Literal["reproduced", "calibrated", "by_construction"] = "reproduced"
    subject: str = REAL_TABLES
    # For a decision of the paper's: whether ours is the same. That is then the direction.
    has_outcome: Callable[[Evidence], bool] | None = None

    def judged(self, evidence: Evidence) -> dict[str, object]:
        try:
            measured = float(self.measure(evidence))
            scopes = [condition(evidence) for condition in self.conditions]
            is_comparable = all(scope.is_comparable for scope in scopes)
            verdict = self._verdict(measured, evidence) if is_comparable else "not_comparable"
            note = " ".join(scope.note for scope in scopes if scope.note)
        except NotRunError as missing:
            measured, verdict, note = np.nan, "not_run", str(missing)
        return {
            "claim": self.text,
            "published": float(self.published),
            "measured": measured,
            "verdict": verdict,
            "note": note,
            "rule": ("the same outcome, and " if self.has_outcome else "") + self.rule.text,
            "source": self.source,
            "subject": self.subject,
        }

    def _verdict(self, measured: float, evidence: Evidence) -> str:
        directions = [self.has_outcome(evidence)] if self.has_outcome else []
        directions += [self.rule.agrees(self.published, measured)] if self.rule.agrees else []
        if not all(directions):
            return "differs"
        if self.rule.is_near(self.published, measured):
            return self.if_it_holds
        return "same_direction" if directions and self.if_it_holds == "reproduced" else "differs"


class Paper(NamedTuple):
    name: str
    claims: Callable[[], Iterable[Claim]]
    tasks: frozenset[str] = frozenset()
    # Tables to judge in place of the folder's, where it has a run that is nearer to the paper's.
    nearest: Callable[[Tables], Tables] = lambda _: {}
    # The statistics that its claims read, for taking them again on its tasks alone.
    statistics: tuple[Callable[[Tables], Tables], ...] = ()
