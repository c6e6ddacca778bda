"""What spans the studies: the ledger of both papers' claims, and the rotation paper's Table 1."""

import pandas as pd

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
    evidence = Evidence(tables)
    rows = [
        {"paper": paper} | claim.judged(evidence)
        for paper, parts in PAPERS.items()
        for part in parts
        for claim in part.claims()
    ]
    return {"claims": pd.DataFrame(rows), "taxonomy": measured_taxonomy(tables)}
