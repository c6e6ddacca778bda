"""What the ensemble study makes of its scores."""

from tabsym.reporting.analysis import Analysis
from tabsym.studies.ensemble import figures, findings, statistics

ANALYSIS = Analysis(
    statistics=[
        statistics.summary,
        statistics.wilcoxon,
        statistics.architectures,
        statistics.seeds,
    ],
    figures=[figures.members],
    findings=findings.findings,
    questions={
        "Is it the architecture or the ensemble that makes a foundation model look stable?": (
            findings.both_causes
        )
    },
    results="arms",
)
