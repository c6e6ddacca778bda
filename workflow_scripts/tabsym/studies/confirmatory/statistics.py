"""The confirmatory study's statistics, as they were fixed before any score was computed."""

import numpy as np

from tabsym.reporting.seeds import pooled
from tabsym.statistics import compare_across_tasks
from tabsym.studies.rotation.statistics import ORBIT, std_ratios, summarise
from tabsym.tables import Tables


def controls(tables: Tables) -> Tables:
    summary = pooled(summarise(tables["scores"]), ORBIT, tables["models"])
    return {"summary": summary, "ratios": std_ratios(summary).reset_index()}


def wilcoxon(tables: Tables) -> Tables:
    ratios = tables["ratios"].set_index("task")
    return {"tests": compare_across_tasks({name: np.log(ratios[name]) for name in ratios})}
