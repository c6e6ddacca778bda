"""What the length study makes of its scores."""

from tabsym.reporting.analysis import Analysis
from tabsym.studies.length import figures, findings, statistics, tables

ANALYSIS = Analysis(
    statistics=[statistics.gains],
    figures=[figures.curves],
    typeset=[tables.gains_table],
    findings=findings.findings,
    questions={"Do models get worse on long contexts?": findings.long_contexts},
    results="passes",
)
