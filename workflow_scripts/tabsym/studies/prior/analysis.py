"""What the prior study makes of its scores."""

from tabsym.reporting.analysis import Analysis, Overview
from tabsym.reporting.ledger.claim import Paper
from tabsym.studies.prior import claims, figures, findings, statistics, tables, taxonomy

ANALYSIS = Analysis(
    statistics=[statistics.statistics, statistics.decisions, statistics.seeds],
    figures=[figures.stump_risk, figures.pretraining, figures.capacity, figures.snapshots],
    typeset=[tables.floors_table, tables.sweep_table, tables.decisions_table, tables.theory_table],
    findings=findings.findings,
    paper=Paper("rotation", claims.claims, nearest=claims.at_full_length),
    overviews=[Overview("taxonomy", taxonomy.measured_taxonomy, taxonomy.taxonomy_table)],
    compares_models=False,
)
