"""What spans the studies: the ledger, the effects, the leaderboard and the taxonomy.

A study's table goes by `<study>_<table>` here.
"""

import pandas as pd

from tabsym.reporting import leaderboard as ranking
from tabsym.reporting import ledger
from tabsym.reporting.effects import effects_figure, effects_table, estimates  # noqa: F401
from tabsym.reporting.leaderboard import leaderboard_figure  # noqa: F401 (the rules name these)
from tabsym.reporting.prose import Findings
from tabsym.reporting.typeset import TypesetTable
from tabsym.studies import published
from tabsym.studies.conclusions import has_papers_tasks
from tabsym.studies.confirmatory import presentation as confirmatory
from tabsym.studies.prior import claims as prior_claims
from tabsym.studies.prior.taxonomy import measured_taxonomy, taxonomy_table  # noqa: F401
from tabsym.studies.rotation import claims as rotation_claims
from tabsym.studies.rotation import presentation as rotation
from tabsym.studies.rotation.statistics import controls, wilcoxon
from tabsym.studies.scale.presentation import spread_figure  # noqa: F401
from tabsym.studies.sequence import claims as sequence_claims
from tabsym.studies.sequence import presentation as sequence
from tabsym.studies.sequence.statistics import means
from tabsym.tables import Tables

# The studies that repeat a paper, with the statistics that its claims read.
STATISTICS = {"rotation": (controls, wilcoxon), "sequence": (means,)}
EFFECTS = {
    "rotation": rotation.effects,
    "confirmatory": confirmatory.effects,
    "sequence": sequence.effects,
}


def claims(tables: Tables) -> dict[str, pd.DataFrame | Findings]:
    """Judge the runs that are nearest to the papers': the longest and the largest."""
    evidence = _on_the_papers_tasks(tables)
    evidence |= rotation_claims.at_full_length(evidence)
    evidence |= prior_claims.at_full_length(evidence)
    evidence |= sequence_claims.at_the_largest_size(evidence)
    papers = {
        "rotation": [*rotation_claims.claims(), *prior_claims.claims()],
        "state-space": list(sequence_claims.claims()),
    }
    judged = ledger.judge(papers, evidence)
    return {"claims": judged, "ledger": ledger.findings(judged)}


def effects(tables: Tables) -> Tables:
    evidence = _on_the_papers_tasks(tables)
    studies = [study for study in EFFECTS if f"{study}_summary" in evidence]
    return {"effects": estimates(e for study in studies for e in EFFECTS[study](evidence))}


def leaderboard(tables: Tables) -> Tables:
    studies = {study: own for study in ranking.PARTS if (own := _of_study(study, tables))}
    return {"leaderboard": ranking.leaderboard(studies)}


def taxonomy(tables: Tables) -> Tables:
    return {"taxonomy": measured_taxonomy(_on_the_papers_tasks(tables))}


def _of_study(study: str, tables: Tables) -> dict[str, pd.DataFrame]:
    prefix = f"{study}_"
    return {name.removeprefix(prefix): t for name, t in tables.items() if name.startswith(prefix)}


def _on_the_papers_tasks(tables: Tables) -> dict[str, pd.DataFrame]:
    """Where a study has a user's tasks beside all the paper's, take its statistics without them."""
    evidence = dict(tables)
    for study, steps in STATISTICS.items():
        own, tasks = _of_study(study, tables), published.tasks(study)
        if own and tasks < set(own["datasets"].task):
            kept = {n: t[t.task.isin(tasks)] if "task" in t else t for n, t in own.items()}
            for step in steps:
                kept |= step(kept)
            evidence |= {f"{study}_{name}": table for name, table in kept.items()}
    return evidence


def findings(tables: Tables) -> Findings:
    """A run ends on the user's models between their neighbours, or else on the findings."""
    if own := ranking.own_rows(tables["leaderboard"]):
        return own
    if not any(has_papers_tasks(study, tables) for study in STATISTICS):
        return Findings("", pd.DataFrame(), [])
    sentences = tables["conclusions"].query("kind == 'finding'").sentence.tolist()
    return Findings("Findings", pd.DataFrame(), sentences, ledger.findings(tables["claims"]))


def leaderboard_table(tables: Tables) -> TypesetTable | None:
    return ranking.leaderboard_tables(tables["leaderboard"]).get("leaderboard")


def leaderboard_rotation_table(tables: Tables) -> TypesetTable | None:
    return ranking.leaderboard_tables(tables["leaderboard"]).get("leaderboard_rotation")
