"""What the sequence study makes of its scores."""

from tabsym.reporting import symmetry_costs
from tabsym.reporting.analysis import Analysis
from tabsym.reporting.ledger.claim import Paper
from tabsym.reporting.paired import paired_table
from tabsym.studies.sequence import claims, figures, findings, statistics, tables

ANALYSIS = Analysis(
    statistics=[statistics.means, statistics.wilcoxon, statistics.seeds],
    figures=[
        figures.timing,
        figures.differences,
        figures.permutations,
        figures.divergence,
        figures.ranks,
        figures.pretraining,
    ],
    typeset=[
        tables.auroc_table,
        tables.accuracy_table,
        tables.means_table,
        tables.datasets_table,
        paired_table,
    ],
    findings=findings.findings,
    questions={
        "Does Hydra beat Mamba, and its own causal half?": findings.hydras_lead,
        "Is Hydra's lead over Mamba larger than the spread between seeds?": findings.lead_and_seeds,
        symmetry_costs.QUESTION: symmetry_costs.paired_costs,
        "Does the authors' ensemble change the scores?": findings.ensembles,
        "Where does Hydra overtake attention?": findings.overtaking,
    },
    paper=Paper("state-space", claims.claims, set(claims.PAPER.task)),
)
