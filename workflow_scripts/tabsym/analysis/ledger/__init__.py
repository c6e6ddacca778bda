"""What spans the studies: the ledger of both papers' claims, and the rotation paper's Table 1."""

from collections.abc import Callable

import pandas as pd

from tabsym.analysis import rotation, sequence
from tabsym.analysis.ledger import pretraining_claims, rotation_claims, sequence_claims
from tabsym.analysis.ledger.evidence import Evidence
from tabsym.analysis.ledger.taxonomy import measured_taxonomy
from tabsym.analysis.statistics import Tables

PAPERS = {
    "rotation": (rotation_claims, pretraining_claims),
    "state-space": (sequence_claims,),
}


def analyse(tables: Tables) -> Tables:
    """`tables` has those of every study that has run, as `<study>_<table>`."""
    for study, module, tasks in (
        ("rotation", rotation, rotation_claims.PAPER.index),
        ("sequence", sequence, sequence_claims.PAPER.task),
    ):
        tables = {**tables, **_on_the_papers_tasks(tables, study, module.analyse, set(tasks))}
    evidence = Evidence(tables)
    rows = [
        {"paper": paper} | claim.judged(evidence)
        for paper, parts in PAPERS.items()
        for part in parts
        for claim in part.claims()
    ]
    return {"claims": pd.DataFrame(rows), "taxonomy": measured_taxonomy(tables)}


def _on_the_papers_tasks(
    tables: Tables, study: str, analyse: Callable[[Tables], Tables], tasks: set[str]
) -> Tables:
    """The study's tables again without a user's tasks, if it has those beside all the paper's."""
    own = {name.partition("_")[2]: t for name, t in tables.items() if name.startswith(f"{study}_")}
    if "scores" not in own or not tasks < set(own["datasets"].task):
        return {}
    kept = {name: t[t.task.isin(tasks)] if "task" in t else t for name, t in own.items()}
    return {f"{study}_{name}": table for name, table in {**kept, **analyse(kept)}.items()}
