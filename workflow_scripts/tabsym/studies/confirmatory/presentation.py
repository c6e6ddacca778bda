"""What the confirmatory study shows. A docstring is a caption."""

import pandas as pd
from matplotlib.figure import Figure

from tabsym.reporting.prose import Findings, describe_tests
from tabsym.reporting.style import GREY, panels, task_rows
from tabsym.studies.rotation.presentation import controls_table, std_table  # noqa: F401
from tabsym.tables import Tables
from tabsym.wording import counted, decimals


def ratios(tables: Tables) -> Figure:
    """Each hypothesis's ratio of two standard deviations of AUROC, task by task."""
    table = tables["ratios"].set_index("task")
    figure, axes = panels(table.shape[1], 1 + 0.2 * len(table), share_y=True)
    for panel, (name, values) in zip(axes, table.items(), strict=True):
        panel.plot(values, task_rows(panel, table.index, [name])[name], "o", color=GREY)
        panel.set(xscale="log", title=name)
    return figure


def findings(tables: Tables, preset: str) -> Findings:
    table: pd.DataFrame = tables["ratios"].set_index("task")
    title = f"Confirmatory study, preset {preset}: ratios on {counted(len(table), 'task')}"
    return Findings(title, table.map(decimals, places=1), describe_tests(tables["tests"]))
