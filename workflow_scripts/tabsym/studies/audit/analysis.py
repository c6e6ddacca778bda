"""What the audit study makes of its scores."""

from tabsym.reporting.analysis import Analysis
from tabsym.studies.audit import figures, findings, statistics

ANALYSIS = Analysis(
    statistics=[statistics.summary],
    figures=[figures.symmetry_map],
    findings=findings.findings,
    questions={"Which model keeps which symmetry?": findings.keepers},
    results="verdicts",
)
