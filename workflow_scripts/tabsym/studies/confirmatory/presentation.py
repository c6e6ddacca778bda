"""What the confirmatory study shows. A docstring is a caption."""

import textwrap
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from tabsym.reporting.effects import MEASURED, Effect, effects_table, estimates
from tabsym.reporting.prose import Findings, verdict_of
from tabsym.reporting.style import is_narrow, new_figure, plain_log_ticks, task_rows
from tabsym.studies.rotation.presentation import (  # noqa: F401 (its rules name the tables)
    RATIOS,
    controls_table,
    ratio_effects,
    std_table,
)
from tabsym.tables import Tables
from tabsym.wording import counted

PLANNED_TASKS = 13


def ratios(tables: Tables) -> Figure | None:
    """Each hypothesis's ratio of two standard deviations of AUROC, task by task. A figure for one
    column does not name the tasks."""
    table = tables["ratios"].set_index("task").dropna(axis=1, how="all")
    if table.empty:
        return None
    titles = [textwrap.fill(RATIOS[name], 20) for name in table]
    if is_narrow():
        figure = new_figure(0.6 + 0.45 * len(titles))
        axes = figure.subplots()
        for task, y in task_rows(axes, titles, table.index).items():
            axes.plot(table.loc[task], y, ls="", alpha=0.6, mew=0, **MEASURED)
    else:
        figure = new_figure(1 + 0.17 * len(table))
        grid = figure.subplots(1, len(titles), sharex=True, sharey=True, squeeze=False)
        for axes, name, title in zip(grid.flat, table, titles, strict=True):
            axes.plot(table[name], task_rows(axes, table.index, [name])[name], ls="", **MEASURED)
            axes.set_title(title, size=7.5)
    for axes in figure.axes:
        axes.axvline(1, color="black", lw=0.8)
        axes.set(xscale="log", xlabel="Ratio")
        plain_log_ticks(axes.xaxis, 1)
    return figure


def effects(evidence: Tables) -> Iterator[Effect]:
    """On the new tasks, and pooled with the rotation study's."""
    new = evidence["confirmatory_summary"]
    yield from _on_new_tasks(new)
    if (first := evidence.get("rotation_summary")) is not None:
        yield from ratio_effects(pd.concat([first, new]), "all {}, pooled", with_published=True)


def _on_new_tasks(summary: pd.DataFrame) -> Iterator[Effect]:
    return ratio_effects(summary, "{} new tasks", with_published=True)


def findings(tables: Tables) -> Findings:
    tasks = len(tables["ratios"])
    sentences = [
        f"{RATIOS[test.contrast]}: the ratio is above 1 on {test.first_larger} of "
        f"{counted(test.tasks, 'task')}, which is {verdict_of(test)}. The hypothesis is "
        f"{'' if test.significant and test.mean_difference > 0 else 'not '}confirmed."
        for test in tables["tests"].itertuples()
    ]
    if tasks != PLANNED_TASKS:
        sentences.append(f"These are not the {PLANNED_TASKS} tasks that were fixed in advance.")
    table = effects_table(estimates(_on_new_tasks(tables["summary"])))
    shown = table.shown.drop(columns="On") if table else pd.DataFrame()
    return Findings(f"Confirmatory study: {counted(tasks, 'task')}", shown, sentences)
