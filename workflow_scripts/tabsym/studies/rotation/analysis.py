"""What the rotation study makes of its scores."""

from tabsym.reporting import symmetry_costs
from tabsym.reporting.analysis import Analysis
from tabsym.reporting.ledger.claim import Paper
from tabsym.reporting.paired import paired_table
from tabsym.studies.rotation import claims, figures, findings, statistics, tables

ANALYSIS = Analysis(
    statistics=[statistics.controls, statistics.wilcoxon, statistics.seeds],
    figures=[
        figures.std,
        figures.controls,
        figures.variance_split,
        figures.sweep,
        figures.drop,
        figures.invariance,
        figures.pretraining,
    ],
    typeset=[tables.std_table, tables.controls_table, tables.medians_table, paired_table],
    findings=findings.findings,
    questions={
        "Do we see the paper's separation, and does it survive the controls?": findings.separation,
        "How much of rotation_std is rotation?": findings.variance,
        "What does rotation_std hide?": findings.what_is_hidden,
        "How does an exactly invariant model compare with XGBoost?": findings.price_of_invariance,
        symmetry_costs.QUESTION: symmetry_costs.paired_costs,
    },
    paper=Paper("rotation", claims.claims, set(claims.PAPER.index), claims.at_full_length),
)
