"""What the ordering study makes of its scores."""

from tabsym.reporting import symmetry_costs
from tabsym.reporting.analysis import Analysis
from tabsym.studies.ordering import figures, findings, statistics, tables

ANALYSIS = Analysis(
    statistics=[statistics.summary, statistics.wilcoxon],
    figures=[figures.cost, figures.dependence],
    typeset=[tables.summary_table],
    findings=findings.findings,
    questions={
        "Are some row orders better, and can one end the dependence?": findings.orders,
        symmetry_costs.QUESTION: findings.cost_of_row_order,
    },
)
