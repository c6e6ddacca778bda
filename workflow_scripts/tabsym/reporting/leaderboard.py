"""One row for each model, from the sequence, rotation and audit studies."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tabsym.reporting import plots
from tabsym.reporting.prose import Findings, some_of
from tabsym.reporting.seeds import first_seeds
from tabsym.reporting.selection import narrowed
from tabsym.reporting.style import is_own, label_of
from tabsym.reporting.typeset import TypesetTable, best_marks, pretraining_column, pretraining_note
from tabsym.statistics import at_full_size, mean_estimate
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, plus_minus

ENDS = ("", "_low", "_high")
ESTIMATES = ("auc", "rank", "rotation_auroc", "rotation_rank", "auroc_lost")
COLUMNS = [
    *(name + end for name in ESTIMATES for end in ENDS),
    *("tasks", "rotation_tasks", "symmetries_kept", "symmetries_judged", "audit_tasks"),
    *("seconds", "borrowed"),
]
JUDGED = ("invariant", "within_noise", "sensitive")
# By study: its name, and its columns of the score, the rank and the number of tasks.
BOARDS = {
    "sequence": ("State-space", "auc", "rank", "tasks"),
    "rotation": ("Rotation", "rotation_auroc", "rotation_rank", "rotation_tasks"),
}
NEIGHBOURS = 2  # on each side of a user's model


def leaderboard(studies: Mapping[str, Tables]) -> pd.DataFrame:
    """Rank the models that are shown. Each study counts the tasks that they share."""
    studies = {name: narrowed(tables) for name, tables in studies.items()}
    parts = [part(studies[name]) for name, part in PARTS.items() if name in studies]
    board = pd.concat(parts or [pd.DataFrame()], axis=1)
    # The cost comes from one study, so that every model's is of the same tables.
    board = board.loc[:, ~board.columns.duplicated()].reindex(columns=COLUMNS)
    board = board.dropna(subset=["auc", "rotation_auroc"], how="all")
    keys = (tables["keys"].query("task != '' and borrowed != ''") for tables in studies.values())
    borrowed = {model for table in keys for model in table.model}
    board["borrowed"] = board.index.isin(borrowed)
    return board.sort_values(["rank", "rotation_rank"]).rename_axis("model").reset_index()


def _sequence(tables: Tables) -> pd.DataFrame:
    auc = _shared(tables["summary"].query("metric == 'auroc'"), "mean")
    return _ranked("sequence", auc, tables)


def _rotation(tables: Tables) -> pd.DataFrame:
    coupled = at_full_size(tables["summary"]).query("protocol == 'coupled'")
    lost = _means("auroc_lost", _shared(coupled, "auroc_drop"))
    return _ranked("rotation", _shared(coupled, "auroc"), tables).join(lost)


def _ranked(study: str, scores: pd.DataFrame, tables: Tables) -> pd.DataFrame:
    """Return each model's mean score, mean rank and time, on the tasks of `scores`."""
    _, score, rank, tasks = BOARDS[study]
    ranks = scores.round(12).rank(axis=1, ascending=False)  # so that equal scores tie
    keys = tables["keys"].dropna(subset="seconds")
    times = keys.groupby([keys.task, first_seeds(keys.model, tables["models"])]).seconds.mean()
    seconds = times.unstack().reindex_like(scores).astype(float).mean(skipna=False)
    parts = [_means(score, scores), _means(rank, ranks), seconds.rename("seconds")]
    return pd.concat(parts, axis=1).assign(**{tasks: len(scores)})


def _audit(tables: Tables) -> pd.DataFrame:
    """A symmetry is kept if the verdict is `invariant` on every task."""
    verdicts = tables["verdicts"][tables["verdicts"].verdict.isin(JUDGED)]
    tasks = _shared(verdicts.drop_duplicates(["task", "model"]), "verdict")
    verdicts = verdicts[verdicts.task.isin(tasks.index) & verdicts.model.isin(tasks.columns)]
    kept = verdicts.verdict.eq("invariant").groupby([verdicts.model, verdicts.symmetry]).all()
    counts = kept.groupby("model").agg(symmetries_kept="sum", symmetries_judged="count")
    return counts.assign(audit_tasks=len(tasks))


PARTS = {"sequence": _sequence, "rotation": _rotation, "audit": _audit}


def _shared(rows: pd.DataFrame, value: str) -> pd.DataFrame:
    """Return a row for each task that every shown model has, and a column for each of them."""
    return rows.pivot(index="task", columns="model", values=value).dropna()


def _means(name: str, by_task: pd.DataFrame) -> pd.DataFrame:
    rows = {model: mean_estimate(name, values) for model, values in by_task.items() if len(values)}
    return pd.DataFrame.from_dict(rows, orient="index")


def leaderboard_tables(board: pd.DataFrame) -> dict[str, TypesetTable]:
    """Return the tables by the names of their files. Two studies share a table only if they have
    the same models, so that it has no blank rows."""
    taken = {study: board[score].notna() for study, (_, score, *_) in BOARDS.items()}
    studies = [study for study in BOARDS if taken[study].any()]
    is_shared = taken["sequence"].equals(taken["rotation"])
    groups = [studies] if studies and is_shared else [[study] for study in studies]
    names = "leaderboard", "leaderboard_rotation"
    return {name: _table(board, group) for name, group in zip(names, groups, strict=False)}


def _table(board: pd.DataFrame, studies: list[str]) -> TypesetTable:
    _, score, rank, _ = BOARDS[studies[0]]
    rows = board.dropna(subset=score).sort_values(rank, kind="stable").set_index("model")
    cells, marks, sources = pretraining_column(rows.index), {}, []

    def shared(tasks: str) -> str:
        return f"on the {counted(int(board[tasks].max()), 'task')} that its models share"

    for study in studies:
        name, score, _, tasks = BOARDS[study]
        sources.append(f"the {name.lower()} study, {shared(tasks)}")
        heading = f"AUROC,\n{counted(int(rows[tasks].max()), 'task')}"
        if heading in cells:
            heading += "\n(rotation)"
        cells[heading], marks[heading] = _with_interval(rows, score, 3), best_marks(rows[score], 3)
        if study == studies[0]:
            cells["Mean\nrank"] = _with_interval(rows, rank, 1)
            marks["Mean\nrank"] = best_marks(rows[rank], 1, lowest=True)
    caption = f"Means with 95% intervals, from {', and then '.join(sources)}."
    if "rotation" in studies:  # without a best: a model that has learned nothing loses nothing
        cells["Lost to\nrotation"] = _with_interval(rows, "auroc_lost", 3)
    if (is_audited := rows.symmetries_kept.notna()).mean() > 0.5:
        kept = rows.apply("{0.symmetries_kept:.0f}/{0.symmetries_judged:.0f}".format, axis=1)
        cells["Sym.\nkept"] = kept.where(is_audited, MISSING).tolist()
        caption += f" Symmetries kept exactly, of those judged: the audit, {shared('audit_tasks')}."
    # The times are of one study, so another's table has none.
    is_timed = rows.seconds.notna()
    if is_timed.mean() > 0.5 and ("sequence" in studies or board.auc.isna().all()):
        seconds = rows.seconds.apply(
            np.format_float_positional, precision=2, fractional=False, trim="-"
        )
        cells["CPU\ns"] = seconds.where(is_timed, MISSING).tolist()
        caption += " CPU s: one fit and prediction."
    if rows.borrowed.any():
        borrowed = some_of(rows.index[rows.borrowed], rows.index)
        caption += f" Borrowed from the baselines, with that run's times: {borrowed}."
    shown = pd.DataFrame(cells, rows.index.map(label_of).rename("Model"))
    return TypesetTable(caption + pretraining_note(rows.index), board, shown, pd.DataFrame(marks))


def _with_interval(rows: pd.DataFrame, name: str, places: int) -> list[str]:
    margins = rows[name] - rows[f"{name}_low"]
    return [plus_minus(*pair, places) for pair in zip(rows[name], margins, strict=True)]


def own_rows(board: pd.DataFrame) -> Findings | None:
    """Show the user's models between their neighbours, for the end of a run."""
    own, found = [label_of(model) for model in board.model if is_own(model)], None
    for table in reversed(leaderboard_tables(board).values()):
        places = np.arange(len(table.shown))
        if len(own_places := places[table.shown.index.isin(own)]):
            is_near = (abs(places[:, None] - own_places) <= NEIGHBOURS).any(axis=1)
            names = [f"{place + 1}. {name}" for place, name in enumerate(table.shown.index)]
            title = f"Leaderboard: {counted(len(places), 'model')}, by mean rank"
            found = Findings(title, table.shown.set_axis(names)[is_near], [table.caption], found)
    return found


def leaderboard_figure(tables: Tables) -> Figure | None:
    """Each model's mean rank over the tasks that the models share, with its 95% interval."""
    board = tables["leaderboard"]
    ranks = {rank: (name, tasks) for name, _, rank, tasks in BOARDS.values() if board[rank].count()}
    if not ranks:
        return None
    counts = board[list(ranks)].count()
    figure = plots.new_figure((0.6 + 0.15 * counts).sum())
    grid = figure.subplots(len(ranks), squeeze=False, height_ratios=counts)
    for axes, (rank, (study, tasks)) in zip(grid.flat, ranks.items(), strict=True):
        rows = board.dropna(subset=rank).sort_values(rank)
        plots.label_rows(axes, rows.model.map(label_of))
        plots.draw_dots(axes, rows.assign(y=range(len(rows))), rank, with_interval=True)
        axes.locator_params(axis="x", nbins=6, integer=True)
        axes.set(xlim=(0.5, len(rows) + 0.5), xlabel="Mean rank (1 is best)")
        axes.set_title(f"{study}, {counted(int(rows[tasks].max()), 'task')}")
    return figure
