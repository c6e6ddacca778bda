"""The questions that the report opens with, answered from the tables."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tabsym.analysis.statistics import Tables
from tabsym.reporting import (
    audit_findings,
    length_findings,
    ordering_findings,
    rotation_findings,
    sequence_findings,
)


class Answer(NamedTuple):
    question: str
    study: str
    sentences: list[str]


QUESTIONS: list[tuple[str, str, Callable[[Tables], Iterator[str]]]] = [
    (
        "Do we see the paper's separation, and does it survive the controls?",
        "rotation",
        rotation_findings.separation,
    ),
    ("How much of rotation_std is rotation?", "rotation", rotation_findings.variance),
    ("What does rotation_std hide?", "rotation", rotation_findings.what_is_hidden),
    ("Does Hydra beat Mamba, and its own causal half?", "sequence", sequence_findings.hydras_lead),
    ("Where does Hydra overtake attention?", "sequence", sequence_findings.overtaking),
    ("Which model keeps which symmetry, at what cost?", "audit", audit_findings.keepers),
    ("What does exact invariance cost?", "rotation", rotation_findings.price_of_invariance),
    (
        "Are some row orders better, and can one end the dependence?",
        "ordering",
        ordering_findings.orders,
    ),
    ("Do models get worse on long contexts?", "length", length_findings.long_contexts),
]


def answers(studies: Mapping[str, Tables]) -> list[Answer]:
    return [
        Answer(
            question,
            study,
            list(answer(studies[study])) or ["not_run: the models that this needs did not run."]
            if study in studies
            else [f"not_run: this folder has no {study} study."],
        )
        for question, study, answer in QUESTIONS
    ]
