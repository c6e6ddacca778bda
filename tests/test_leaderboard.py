import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tabsym
from analysis import models_table
from tabsym.reporting.leaderboard import leaderboard, leaderboard_tables, own_rows
from tabsym.reporting.style import USUAL, paper_style
from tabsym.wording import MISSING

AUC = pd.DataFrame(
    {"a": [0.9, 0.8, 0.7, 0.2], "b": [0.8, 0.85, 0.6, 0.1], "c": [0.8, 0.5, 0.6, np.nan]}
)
ROWS = AUC.rename_axis(index="task", columns="model").stack().dropna().rename("mean").reset_index()
STUDIES = {
    "sequence": {
        "summary": ROWS.assign(metric="auroc"),
        "keys": ROWS.assign(
            seconds=ROWS.task + 1.0, borrowed=np.where(ROWS.model == "b", "old", "")
        ),
        "models": models_table(AUC),
    },
    "audit": {
        "verdicts": pd.DataFrame(
            [
                (0, "a", "rotation", "invariant"),
                (1, "a", "rotation", "sensitive"),
                (0, "a", "row_order", "invariant"),
                (1, "a", "row_order", "invariant"),
                (0, "a", "category_names", "not_applicable"),
            ],
            columns=["task", "model", "symmetry", "verdict"],
        ),
        "keys": pd.DataFrame(columns=["task", "model", "borrowed"]),
        "models": models_table("a"),
    },
}


def test_it_has_means_ranks_and_intervals_on_the_shared_tasks():
    board = leaderboard(STUDIES).set_index("model")
    interval = stats.ttest_1samp(AUC.a[:3], 0).confidence_interval()
    assert board.loc["a", ["auc", "auc_low", "auc_high"]].tolist() == pytest.approx(
        [0.8, *interval]
    )
    assert board["rank"].to_dict() == pytest.approx({"a": 4 / 3, "b": 6 / 3, "c": 8 / 3})
    counts = ["tasks", "seconds", "symmetries_kept", "symmetries_judged"]
    assert board.loc["a", counts].tolist() == [3, 2, 1, 2]
    (table,) = leaderboard_tables(board.reset_index()).values()
    assert table.shown.index.tolist() == ["a", "b", "c"]
    assert table.marks.iloc[:, 0].tolist() == ["best", "", ""]
    assert table.caption.endswith("with that run's times: b.")


def test_leaving_a_model_out_gives_the_others_their_tasks_back():
    with paper_style(USUAL.model_copy(update={"skip_models": ("c",)})):
        board = leaderboard(STUDIES)
    assert board[["model", "tasks", "rank"]].to_numpy().tolist() == [["a", 4, 1.25], ["b", 4, 1.75]]


@pytest.fixture
def board():
    return tabsym.load_results()["leaderboard"]


def test_the_references_tables_have_no_blanks_and_no_best_loss_to_rotation(board):
    sequence, rotation = leaderboard_tables(board).values()
    assert len(sequence.shown) == board.auc.count()
    assert len(rotation.shown) == board.rotation_auroc.count()
    for table in (sequence, rotation):
        assert (table.shown == MISSING).mean(axis=None) < 0.1
    assert "Lost to\nrotation" in set(rotation.shown) - set(rotation.marks)


def test_a_run_ends_on_the_users_row_between_its_neighbours(board):
    assert own_rows(board) is None
    board = board.dropna(subset="auc").sort_values("rank").assign(rotation_auroc=np.nan)
    board.loc[board.index[5], "model"] = "mine"
    with paper_style(USUAL, models_table(["mine"])):
        findings = own_rows(board)
    places = re.findall(r"^(\d+)\. (\w+)", findings.text(), flags=re.MULTILINE)
    assert [place for place, _ in places] == list("45678")
    assert places[2] == ("6", "mine")


def test_a_table_gives_parameters_and_steps_and_says_if_they_are_unequal():
    def table(parameters, steps):
        models = models_table(AUC).assign(
            parameters=pd.array([*parameters, None]), steps=pd.array([*steps, None])
        )
        with paper_style(USUAL, models):
            return leaderboard_tables(leaderboard(STUDIES))["leaderboard"]

    unequal = table([2_527_486, 14_588], [6750, 6750])
    assert unequal.shown["Params/\nsteps"].tolist() == ["2.5M/6.8k", "15k/6.8k", MISSING]
    assert unequal.caption.endswith("These are unequal: 15k to 2.5M parameters.")
    assert table([900, 900], [100_000, 40]).caption.endswith("unequal: 40 to 100k steps.")
    assert "unequal" not in table([2_527_486, 2_474_314], [6750, 6750]).caption
