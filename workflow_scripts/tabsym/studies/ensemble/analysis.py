"""What the ensemble study makes of its scores."""

from tabsym.reporting.analysis import Analysis
from tabsym.studies.ensemble import figures, findings, statistics

ANALYSIS = Analysis(
    statistics=[statistics.summary, statistics.wilcoxon, statistics.seeds],
    figures=[figures.members],
    findings=findings.findings,
    questions={
        "Is it the ensemble that makes a foundation model look stable?": findings.conjecture
    },
    results="arms",
)
