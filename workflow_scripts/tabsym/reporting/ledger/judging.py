"""Every study's claims, judged on the tables that a folder has."""

from collections.abc import Iterable, Iterator

import pandas as pd

from tabsym.reporting.ledger.claim import SUBJECTS, TESTED, VERDICTS, Paper
from tabsym.reporting.ledger.evidence import Evidence
from tabsym.reporting.prose import Findings
from tabsym.tables import Tables


def judge(papers: Iterable[Paper], tables: Tables) -> pd.DataFrame:
    """`tables` has those of every study that has run, as `<study>_<table>`."""
    rows: list[dict[str, object]] = []
    for paper in sorted(papers, key=lambda paper: paper.name):
        evidence = Evidence({**tables, **paper.nearest(tables)})
        rows += ({"paper": paper.name} | claim.judged(evidence) for claim in paper.claims())
    return pd.DataFrame(rows)


def findings(claims: pd.DataFrame) -> Findings:
    counts = pd.crosstab(claims.subject, claims.verdict).reindex(SUBJECTS)
    return Findings(
        "The papers' claims",
        counts.reindex(columns=list(VERDICTS), fill_value=0).T.astype(str),
        [
            *headlines(claims),
            "tables/claims.csv has each claim with its rule, and both values.",
        ],
    )


def headlines(claims: pd.DataFrame) -> Iterator[str]:
    for subject in filter(set(claims.subject).__contains__, SUBJECTS):
        verdicts = claims.verdict[claims.subject == subject]
        reproduced, same, differ = (int((verdicts == verdict).sum()) for verdict in TESTED)
        yield (
            f"On {subject}, this run could have refuted {reproduced + same + differ} of "
            f"{len(verdicts)} claims. Reproduced: {reproduced}. Same direction, other size: "
            f"{same}. Different: {differ}."
        )
