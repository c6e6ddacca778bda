"""One row for each model, from the sequence, rotation and audit studies."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tabsym.reporting.prose import Findings, some_of
from tabsym.reporting.seeds import first_seeds
from tabsym.reporting.selection import narrowed
from tabsym.reporting.style import drawn_as, error_bars, is_own, look, new_figure
from tabsym.reporting.typeset import TypesetTable, best_marks, pretraining_column, pretraining_note
from tabsym.statistics import at_full_size, mean_estimate
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted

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
    parts = [_means("auc", auc), _ranks("rank", auc), _seconds(tables, auc)]
    return pd.concat(parts, axis=1).assign(tasks=len(auc))


def _rotation(tables: Tables) -> pd.DataFrame:
    coupled = at_full_size(tables["summary"]).query("protocol == 'coupled'")
    auroc, lost = _shared(coupled, "auroc"), _shared(coupled, "auroc_drop")
    parts = [
        _means("rotation_auroc", auroc),
        _ranks("rotation_rank", auroc),
        _means("auroc_lost", lost),
        _seconds(tables, auroc),
    ]
    return pd.concat(parts, axis=1).assign(rotation_tasks=len(auroc))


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
    """A row for each task that every shown model has, and a column for each of them."""
    return rows.pivot(index="task", columns="model", values=value).dropna()


def _means(name: str, by_task: pd.DataFrame) -> pd.DataFrame:
    rows = {model: mean_estimate(name, values) for model, values in by_task.items() if len(values)}
    return pd.DataFrame.from_dict(rows, orient="index")


def _ranks(name: str, by_task: pd.DataFrame) -> pd.DataFrame:
    ranks = by_task.round(12).rank(axis=1, ascending=False)  # so that equal scores tie
    return _means(name, ranks)


def _seconds(tables: Tables, by_task: pd.DataFrame) -> pd.Series:
    seconds = tables["keys"].dropna(subset="seconds")
    models = first_seeds(seconds.model, tables["models"])
    times = seconds.groupby([seconds.task, models]).seconds.mean().unstack()
    return times.reindex_like(by_task).astype(float).mean(skipna=False).rename("seconds")


def leaderboard_tables(board: pd.DataFrame) -> dict[str, TypesetTable]:
    """By the names of their files. Two studies share a table only if they have the same models,
    so that it has no blank rows."""
    taken = {study: board[score].notna() for study, (_, score, *_) in BOARDS.items()}
    studies = [study for study in BOARDS if taken[study].any()]
    is_shared = taken["sequence"].equals(taken["rotation"])
    groups = [studies] if studies and is_shared else [[study] for study in studies]
    names = "leaderboard", "leaderboard_rotation"
    return {name: _table(board, group) for name, group in zip(names, groups, strict=False)}


def _table(board: pd.DataFrame, studies: list[str]) -> TypesetTable:
    _, score, rank, _ = BOARDS[studies[0]]
    rows = board.dropna(subset=score).sort_values(rank, kind="stable").set_index("model")
    cells, marks = pretraining_column(rows.index), {}
    for study in studies:
        _, score, _, tasks = BOARDS[study]
        heading = f"AUROC,\n{counted(int(rows[tasks].max()), 'task')}"
        if heading in cells:
            heading += "\n(rotation)"
        cells[heading], marks[heading] = _with_interval(rows, score, 3), best_marks(rows[score], 3)
        if study == studies[0]:
            cells["Mean\nrank"] = _with_interval(rows, rank, 1)
            marks["Mean\nrank"] = best_marks(rows[rank], 1, lowest=True)
    if "rotation" in studies:  # without a best: a model that has learned nothing loses nothing
        cells["Lost to\nrotation"] = _with_interval(rows, "auroc_lost", 3)
    if (is_audited := rows.symmetries_kept.notna()).mean() > 0.5:
        kept = rows.symmetries_kept.map("{:.0f}/".format) + rows.symmetries_judged.map(
            "{:.0f}".format
        )
        cells["Sym.\nkept"] = kept.where(is_audited, MISSING).tolist()
    # The times are of one study, so another's table has none.
    is_timed = rows.seconds.notna()
    if is_timed.mean() > 0.5 and ("sequence" in studies or board.auc.isna().all()):
        seconds = rows.seconds.map(
            lambda s: np.format_float_positional(s, 2, fractional=False, trim="-")
        )
        cells["CPU\ns"] = seconds.where(is_timed, MISSING).tolist()
    names = pd.Index([look(model).label for model in rows.index], name="Model")
    shown, marked = (pd.DataFrame(table).set_axis(names) for table in (cells, marks))
    return TypesetTable(_caption(board, rows, studies, shown), board, shown, marked)


def _with_interval(rows: pd.DataFrame, name: str, places: int) -> list[str]:
    margins = error_bars(rows, name)[0]
    return [
        MISSING
        if np.isnan(value)
        else f"{value:z.{places}f}"
        + ("" if np.isnan(margin) else f"±{margin:.{places}f}".replace("±0.", "±."))
        for value, margin in zip(rows[name], margins, strict=True)
    ]


def _caption(
    board: pd.DataFrame, rows: pd.DataFrame, studies: list[str], shown: pd.DataFrame
) -> str:
    def on(column: str) -> str:
        return f"the {counted(int(board[column].max()), 'task')} that its models share"

    parts = (f"the {BOARDS[s][0].lower()} study, on {on(BOARDS[s][-1])}" for s in studies)
    sentences = [f"Means with 95% intervals, from {', and then '.join(parts)}."]
    if "Sym.\nkept" in shown:
        sentences.append(
            f"Symmetries kept exactly, of those judged: the audit, on {on('audit_tasks')}."
        )
    if "CPU\ns" in shown:
        sentences.append("CPU s: one fit and prediction.")
    if rows.borrowed.any():
        borrowed = some_of(rows.index[rows.borrowed], rows.index)
        sentences.append(f"Borrowed from the baselines, with that run's times: {borrowed}.")
    return " ".join(sentences) + pretraining_note(rows.index)


def own_rows(board: pd.DataFrame) -> Findings | None:
    """Show the user's models between their neighbours, for the end of a run."""
    own, found = [look(model).label for model in board.model if is_own(model)], None
    for table in reversed(leaderboard_tables(board).values()):
        places = np.arange(len(table.shown))
        if len(own_places := places[table.shown.index.isin(own)]):
            is_near = (abs(places[:, None] - own_places) <= NEIGHBOURS).any(axis=1)
            names = [f"{place + 1}. {name}" for place, name in enumerate(table.shown.index)]
            title = f"Leaderboard: {counted(len(places), 'model')}, by mean rank"
            found = Findings(title, table.shown.set_axis(names)[is_near], [table.caption], found)
    return found


def leaderboard_figure(board: pd.DataFrame) -> Figure | None:
    ranks = {rank: (name, tasks) for name, _, rank, tasks in BOARDS.values() if board[rank].count()}
    if not ranks:
        return None
    counts = board[list(ranks)].count()
    figure = new_figure((0.6 + 0.15 * counts).sum())
    grid = figure.subplots(len(ranks), squeeze=False, height_ratios=counts)
    for axes, (rank, (study, tasks)) in zip(grid.flat, ranks.items(), strict=True):
        rows = board.dropna(subset=rank).sort_values(rank)
        bars = np.nan_to_num(error_bars(rows, rank))
        for place, (model, mean) in enumerate(zip(rows.model, rows[rank], strict=True)):
            axes.errorbar(mean, place, xerr=bars[:, [place]], **drawn_as(model))
        axes.set_yticks(range(len(rows)), [look(model).label for model in rows.model])
        axes.set(xlim=(0.5, len(rows) + 0.5), ylim=(len(rows) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=6, integer=True)
        axes.grid(axis="x")
        axes.set_xlabel("Mean rank (1 is best)")
        axes.set_title(f"{study}, {counted(int(rows[tasks].max()), 'task')}")
    return figure
