"""What the confirmatory study shows. A docstring is a caption."""

import textwrap
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from tabsym.reporting import plots
from tabsym.reporting.effects import Effect, effects_table, estimates
from tabsym.reporting.prose import Findings, describe_tests
from tabsym.studies.rotation import presentation as rotation
from tabsym.tables import Tables
from tabsym.wording import counted

PLANNED_TASKS = 13
std_table, controls_table = rotation.std_table, rotation.controls_table


def ratios(tables: Tables) -> Figure | None:
    """Each hypothesis's ratio of two standard deviations of AUROC, task by task. A figure for one
    column does not name the tasks."""
    table = tables["ratios"].set_index("task").dropna(axis=1, how="all")
    if table.empty:
        return None
    titles = [textwrap.fill(rotation.CONTRASTS[name][0], 20) for name in table]
    if plots.has_room_for(2):
        figure = plots.new_figure(1 + 0.17 * len(table))
        grid = figure.subplots(1, len(titles), sharex=True, sharey=True, squeeze=False)
        for axes, name, title in zip(grid.flat, table, titles, strict=True):
            plots.label_rows(axes, table.index)
            axes.plot(table[name], range(len(table)), **plots.MEASURED)
            axes.set_title(title, size=7.5)
    else:
        figure, (axes,) = plots.row_panels(1, 0.6 + 0.45 * len(titles), titles)
        axes.plot(table.T, range(len(titles)), alpha=0.6, mew=0, **plots.MEASURED)
    for axes in figure.axes:
        axes.axvline(1, color="black", lw=0.8)
        axes.set(xscale="log", xlabel="Ratio")
        plots.plain_log_ticks(axes.xaxis, 1)
    return figure


def effects(evidence: Tables) -> Iterator[Effect]:
    """Estimate the ratios on the new tasks, and pooled with the rotation study's. The report's
    conclusions rest on the new tasks alone."""
    new = evidence["confirmatory_summary"]
    yield from rotation.ratio_effects(new, "{} new tasks", with_published=True)
    if (first := evidence.get("rotation_summary")) is not None:
        pooled = rotation.ratio_effects(
            pd.concat([first, new]), "all {}, pooled", with_published=True
        )
        yield from (effect._replace(conclusion=None) for effect in pooled)


def findings(tables: Tables) -> Findings:
    tasks = len(tables["ratios"])
    sentences = list(describe_tests(tables["tests"], rotation.statement, are_hypotheses=True))
    if tasks != PLANNED_TASKS:
        sentences.append(f"These are not the {PLANNED_TASKS} tasks that were fixed in advance.")
    ratios = estimates(effects({"confirmatory_summary": tables["summary"]}))
    table = effects_table({"effects": ratios})
    shown = table.shown.drop(columns="On") if table else pd.DataFrame()
    return Findings(f"Confirmatory study: {counted(tasks, 'task')}", shown, sentences)
