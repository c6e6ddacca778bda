"""One row for each model, from the sequence, rotation and audit studies."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tabsym.repeats import first_seed
from tabsym.reporting.style import drawn_as, error_bars, is_shown, look, not_run, panels
from tabsym.reporting.typeset import TypesetTable, best_marks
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
BORROWED = "\N{DAGGER}"


def leaderboard(studies: Mapping[str, Tables], borrowed: set[str]) -> pd.DataFrame:
    """Of the models that are shown, the best first. Each study counts the tasks that they share."""
    parts = [part(studies[name]) for name, part in PARTS.items() if name in studies]
    board = pd.concat(parts or [pd.DataFrame()], axis=1)
    # The cost comes from one study, so that every model's is of the same tables.
    board = board.loc[:, ~board.columns.duplicated()].reindex(columns=COLUMNS)
    board = board.dropna(subset=["auc", "rotation_auroc"], how="all")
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
    rows = rows[rows.model.map(is_shown).astype(bool)]
    return rows.pivot(index="task", columns="model", values=value).dropna()


def _means(name: str, by_task: pd.DataFrame) -> pd.DataFrame:
    rows = {model: mean_estimate(name, values) for model, values in by_task.items() if len(values)}
    return pd.DataFrame.from_dict(rows, orient="index")


def _ranks(name: str, by_task: pd.DataFrame) -> pd.DataFrame:
    ranks = by_task.round(12).rank(axis=1, ascending=False)  # so that equal scores tie
    return _means(name, ranks)


def _seconds(tables: Tables, by_task: pd.DataFrame) -> pd.Series:
    seconds = tables["keys"].dropna(subset="seconds")
    times = seconds.groupby([seconds.task, seconds.model.map(first_seed)]).seconds.mean().unstack()
    return times.reindex_like(by_task).astype(float).mean(skipna=False).rename("seconds")


def leaderboard_table(board: pd.DataFrame) -> TypesetTable:
    """Each model's accuracy and rank, what rotation costs it, its symmetries and its time."""
    rows = board.set_index("model")
    if rows.empty:
        shown = pd.DataFrame({"Leaderboard": "not_run"}, pd.Index(["every model"], name="Model"))
        needs = (
            "The leaderboard needs a task of the sequence or rotation study that all models took."
        )
        return TypesetTable(needs, board, shown)
    rank = "rank" if rows.auc.notna().any() else "rotation_rank"
    # By column: its heading, its decimals, and 1 if more is better or -1 if less is.
    estimates = {
        "auc": ("Mean\nAUC", 3, 1),
        rank: ("Mean\nrank", 1, -1),
        "rotation_auroc": ("Unrotated\nAUROC", 3, 1),
        "auroc_lost": ("Lost to\nrotation", 3, -1),
    }
    cells, marks = {}, {}
    for name, (heading, places, sign) in estimates.items():
        if rows[name].notna().any():
            marks[heading] = best_marks(rows[name], places, lowest=sign < 0)
            cells[heading] = _with_interval(rows, name, places)
    if (kept := rows.symmetries_kept).notna().any():
        shares = kept.map("{:.0f}/".format) + rows.symmetries_judged.map("{:.0f}".format)
        cells["Sym.\nkept"] = shares.where(kept.notna(), MISSING)
    if rows.seconds.notna().any():
        seconds = rows.seconds.map(
            lambda s: np.format_float_positional(s, 2, fractional=False, trim="-")
        )
        cells["CPU\ns"] = seconds.where(rows.seconds.notna(), MISSING)
    names = pd.Index(_labels(board), name="Model")
    shown, marked = (pd.DataFrame(table).set_axis(names) for table in (cells, marks))
    return TypesetTable(caption(board), board, shown, marked)


def _with_interval(rows: pd.DataFrame, name: str, places: int) -> list[str]:
    margins = error_bars(rows, name)[0]
    return [
        MISSING
        if np.isnan(value)
        else f"{value:z.{places}f}"
        + ("" if np.isnan(margin) else f"±{margin:.{places}f}".replace("±0.", "±."))
        for value, margin in zip(rows[name], margins, strict=True)
    ]


def caption(board: pd.DataFrame) -> str:
    def on(column: str) -> str:
        return f"the {counted(int(board[column].max()), 'task')} that its models share"

    has = board.notna().any()
    sentences = ["Means over tasks, with 95% intervals."]
    if has.auc:
        sentences.append(f"AUC and rank: the state-space study, on {on('tasks')}.")
    if has.rotation_auroc:
        columns = "AUROC and its loss" if has.auc else "Rank, AUROC and its loss"
        sentences.append(f"{columns}: the rotation study, on {on('rotation_tasks')}.")
    if has.symmetries_kept:
        sentences.append(
            f"Symmetries kept exactly, of those judged: the audit, on {on('audit_tasks')}."
        )
    if has.seconds:
        study = "state-space" if has.auc else "rotation"
        sentences.append(f"CPU s: one fit and prediction in the {study} study.")
    if board.borrowed.any():
        sentences.append(f"{BORROWED} Borrowed from the baselines, with that run's times.")
    return " ".join(sentences)


def leaderboard_figure(board: pd.DataFrame) -> Figure:
    """Each model's mean rank over the tasks that the models share, with its 95% interval."""
    studies = {"rank": ("State-space", "tasks"), "rotation_rank": ("Rotation", "rotation_tasks")}
    ranks = [name for name in studies if board[name].notna().any()]
    if not ranks:
        return not_run("a task of the sequence or rotation study that all models took")
    figure, every_axes = panels(len(ranks), 0.7 + 0.16 * board[ranks].count().max())
    for axes, name in zip(every_axes, ranks, strict=True):
        rows, (study, tasks) = board.dropna(subset=name).sort_values(name), studies[name]
        bars = np.nan_to_num(error_bars(rows, name))
        for place, (model, rank) in enumerate(zip(rows.model, rows[name], strict=True)):
            axes.errorbar(rank, place, xerr=bars[:, [place]], **drawn_as(model))
        axes.set_yticks(range(len(rows)), _labels(rows))
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlim(0.5, len(rows) + 0.5)
        axes.grid(axis="x")
        axes.set_xlabel("Mean rank (1 is best)")
        axes.set_title(f"{study}, {counted(int(rows[tasks].max()), 'task')}")
    return figure


def _labels(board: pd.DataFrame) -> list[str]:
    return [look(row.model).label + BORROWED * row.borrowed for row in board.itertuples()]
