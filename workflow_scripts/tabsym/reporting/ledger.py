"""The ledger: each claim of the papers beside our measurement, with a verdict."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

import pandas as pd

from tabsym.reporting.prose import Findings
from tabsym.tables import Tables

# A run could have refuted a claim that gets one of the first three. Only those are counted.
TESTED = ("reproduced", "same_direction", "differs")
VERDICTS = (*TESTED, "by_construction", "calibrated", "not_comparable", "not_run")
# A difference on a prior that we rebuilt says more about our prior than about the paper.
SUBJECTS = REAL_TABLES, SPEED, OUR_PRIOR = "real tables", "speed", "our rebuilt prior"
# The published value of a claim that the paper makes in words, with no number.
IN_WORDS = math.nan


class NotRunError(LookupError):
    """This folder lacks what a claim needs."""


class Evidence(NamedTuple):
    """The tables of every study that has run, as `<study>_<table>`."""

    tables: Tables

    def rows(self, table: str, **where: object) -> pd.DataFrame:
        if table not in self.tables:
            raise NotRunError(f"Needs the {table.partition('_')[0]} study.")
        rows = self.tables[table]
        for column, value in where.items():
            rows = rows[rows[column] == value]
        if rows.empty:
            raise NotRunError(f"Needs {', '.join(map(str, where.values())) or table}.")
        return rows

    def with_models(self, table: str, models: Iterable[str]) -> pd.DataFrame:
        """Return the whole table, which must have these models."""
        for model in models:
            self.rows(table, model=model)
        return self.rows(table)

    def value(self, table: str, column: str, **where: object) -> float:
        value = float(self.rows(table, **where)[column].iloc[0])
        if math.isnan(value):
            raise NotRunError(f"Needs {', '.join(map(str, where.values())) or table}.")
        return value


Measure = Callable[[Evidence], float]
# Says whether our measurement compares with the paper's, and gives a note or "".
Condition = Callable[[Evidence], tuple[bool, str]]


def looked_up(table: str, column: str, **where: object) -> Measure:
    return lambda evidence: evidence.value(table, column, **where)


def on_tasks(study: str, theirs: frozenset[str]) -> Condition:
    def condition(evidence: Evidence) -> tuple[bool, str]:
        is_met = set(evidence.rows(f"{study}_datasets").task) == theirs
        return is_met, "" if is_met else f"This run's tasks are not the paper's {len(theirs)}."

    return condition


def repeated(study: str, column: str, theirs: int) -> Condition:
    """Fewer draws or splits than the paper's would not measure the same thing as precisely."""

    def condition(evidence: Evidence) -> tuple[bool, str]:
        cells = evidence.rows(f"{study}_scores")[column]
        ours = cells.max() if column == "draw" else cells.nunique()  # draw 0 is the identity
        return ours >= theirs, "" if ours == theirs else f"{ours} {column}s, not {theirs}."

    return condition


class Rule(NamedTuple):
    """Both tests take the published and the measured value."""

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
    text = f"within a factor of {factor:g}"
    return Rule(text, lambda theirs, ours: 1 / factor <= ours / theirs <= factor)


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


class Claim(NamedTuple):
    source: str
    text: str
    published: float
    measure: Measure
    rule: Rule
    conditions: tuple[Condition, ...] = ()
    # Agreement shows nothing if we chose a setting to match the value, or if it follows from a
    # proof or from how the method is built. `reason` then says which.
    if_it_holds: Literal["reproduced", "calibrated", "by_construction"] = "reproduced"
    reason: str = ""
    subject: str = REAL_TABLES
    # For a decision of the paper's: whether ours is the same. That is then the direction.
    has_outcome: Callable[[Evidence], bool] | None = None

    def judged(self, evidence: Evidence) -> dict[str, object]:
        try:
            measured = float(self.measure(evidence))
            answers = [condition(evidence) for condition in self.conditions]
            is_comparable = all(is_met for is_met, _ in answers)
            verdict = self._verdict(measured, evidence) if is_comparable else "not_comparable"
            notes = [*(note for _, note in answers), self.reason]
        except NotRunError as missing:
            measured, verdict, notes = math.nan, "not_run", [str(missing)]
        return {
            "claim": self.text,
            "published": float(self.published),
            "measured": measured,
            "verdict": verdict,
            "note": " ".join(filter(None, notes)),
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


def judge(papers: Mapping[str, Iterable[Claim]], tables: Tables) -> pd.DataFrame:
    return pd.DataFrame(
        {"paper": paper} | claim.judged(Evidence(tables))
        for paper, claims in papers.items()
        for claim in claims
    )


def findings(claims: pd.DataFrame) -> Findings:
    counts = pd.crosstab(claims.verdict, claims.subject).reindex(VERDICTS, fill_value=0)
    sentences = [
        *headlines(claims),
        "tables/claims.csv has each claim with its rule, and both values.",
    ]
    return Findings("The papers' claims", counts[list(SUBJECTS)].astype(str), sentences)


def headlines(claims: pd.DataFrame) -> Iterator[str]:
    for subject in SUBJECTS:
        verdicts = claims.verdict[claims.subject == subject]
        reproduced, same, differ = (int((verdicts == verdict).sum()) for verdict in TESTED)
        yield (
            f"On {subject}, this run could have refuted {reproduced + same + differ} of "
            f"{len(verdicts)} claims. Reproduced: {reproduced}. Same direction, other size: "
            f"{same}. Different: {differ}."
        )
