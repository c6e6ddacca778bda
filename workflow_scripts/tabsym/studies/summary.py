"""What spans the studies: the ledger, the effects, the leaderboard and the taxonomy.

A study's table goes by `<study>_<table>` here. A docstring is a caption.
"""

import pandas as pd
from matplotlib.figure import Figure

from tabsym.reporting import effects as headline_effects
from tabsym.reporting import leaderboard as ranking
from tabsym.reporting.ledger import judging
from tabsym.reporting.prose import Findings
from tabsym.reporting.typeset import TypesetTable
from tabsym.studies.conclusions import headline_rows
from tabsym.studies.confirmatory import presentation as confirmatory
from tabsym.studies.prior import presentation as prior
from tabsym.studies.prior import taxonomy as table_1
from tabsym.studies.rotation import presentation as rotation
from tabsym.studies.scale import presentation as scale
from tabsym.studies.sequence import presentation as sequence
from tabsym.tables import Tables

SHOWS_EVERY_MODEL = True  # the leaderboard has left the others out already
PAPERS = {"rotation": rotation.PAPER, "sequence": sequence.PAPER, "prior": prior.PAPER}
EFFECTS = {
    "rotation": rotation.effects,
    "confirmatory": confirmatory.effects,
    "sequence": sequence.effects,
}


def claims(tables: Tables) -> dict[str, pd.DataFrame | Findings]:
    judged = judging.judge(PAPERS.values(), _on_the_papers_tasks(tables))
    return {"claims": judged, "ledger": judging.findings(judged)}


def effects(tables: Tables) -> Tables:
    evidence = _on_the_papers_tasks(tables)
    studies = [study for study in EFFECTS if f"{study}_summary" in evidence]
    found = (effect for study in studies for effect in EFFECTS[study](evidence))
    table = headline_effects.estimates(found)
    return {"effects": table.assign(is_headline=headline_rows(table))}


def leaderboard(tables: Tables) -> Tables:
    studies = {study: own for study in ranking.PARTS if (own := _of_study(study, tables))}
    return {"leaderboard": ranking.leaderboard(studies)}


def taxonomy(tables: Tables) -> Tables:
    return {"taxonomy": table_1.measured_taxonomy(_on_the_papers_tasks(tables))}


def _of_study(study: str, tables: Tables) -> dict[str, pd.DataFrame]:
    prefix = f"{study}_"
    return {name.removeprefix(prefix): t for name, t in tables.items() if name.startswith(prefix)}


def _on_the_papers_tasks(tables: Tables) -> Tables:
    """Where a study has a user's tasks beside all the paper's, take its statistics without them."""
    evidence = dict(tables)
    for study, paper in PAPERS.items():
        own = _of_study(study, tables)
        if own and paper.tasks and paper.tasks < set(own["datasets"].task):
            kept = {n: t[t.task.isin(paper.tasks)] if "task" in t else t for n, t in own.items()}
            for step in paper.statistics:
                kept |= step(kept)
            evidence |= {f"{study}_{name}": table for name, table in kept.items()}
    return evidence


def findings(tables: Tables) -> Findings:
    """A run ends on the user's models between their neighbours, or else on the findings."""
    if own := ranking.own_rows(tables["leaderboard"]):
        return own
    has_papers_tasks = any(
        paper.tasks and paper.tasks <= set(tables[f"{study}_datasets"].task)
        for study, paper in PAPERS.items()
        if f"{study}_datasets" in tables
    )
    if not has_papers_tasks:
        return Findings("", pd.DataFrame(), [])
    sentences = tables["conclusions"].query("kind == 'finding'").sentence.tolist()
    return Findings("Findings", pd.DataFrame(), sentences, judging.findings(tables["claims"]))


def effects_figure(tables: Tables) -> Figure | None:
    """Each headline effect with its 95% interval over tasks, beside the same statistic of the
    paper's own table. The table of effects has the others."""
    return headline_effects.effects_figure(tables["effects"][tables["effects"].is_headline])


def effects_table(tables: Tables) -> TypesetTable | None:
    return headline_effects.effects_table(tables["effects"])


def spread_figure(tables: Tables) -> Figure | None:
    """Is a large rotation_std ever seen in a model that works? Medians over the rotation paper's
    tasks, for inputs of each scale and for snapshots along pretraining. These are controls."""
    return scale.spread_figure(tables["spread_and_skill"])


def leaderboard_figure(tables: Tables) -> Figure | None:
    """Each model's mean rank over the tasks that the models share, with its 95% interval."""
    return ranking.leaderboard_figure(tables["leaderboard"])


def leaderboard_table(tables: Tables) -> TypesetTable | None:
    return ranking.leaderboard_tables(tables["leaderboard"]).get("leaderboard")


def leaderboard_rotation_table(tables: Tables) -> TypesetTable | None:
    return ranking.leaderboard_tables(tables["leaderboard"]).get("leaderboard_rotation")


def taxonomy_table(tables: Tables) -> TypesetTable | None:
    return table_1.taxonomy_table(tables["taxonomy"])
