import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabsym.reporting.leaderboard import leaderboard, leaderboard_table
from tabsym.reporting.style import USUAL, paper_style

AUC = pd.DataFrame(
    {"a": [0.9, 0.8, 0.7, 0.2], "b": [0.8, 0.85, 0.6, 0.1], "c": [0.8, 0.5, 0.6, np.nan]}
)
ROWS = AUC.rename_axis(index="task", columns="model").stack().dropna().rename("mean").reset_index()
STUDIES = {
    "sequence": {
        "summary": ROWS.assign(metric="auroc"),
        "keys": ROWS.assign(seconds=ROWS.task + 1.0),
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
        )
    },
}


def test_it_has_means_ranks_and_intervals_on_the_shared_tasks():
    board = leaderboard(STUDIES, {"b"}).set_index("model")
    interval = stats.ttest_1samp(AUC.a[:3], 0).confidence_interval()
    assert board.loc["a", ["auc", "auc_low", "auc_high"]].tolist() == pytest.approx(
        [0.8, *interval]
    )
    assert board["rank"].to_dict() == pytest.approx({"a": 4 / 3, "b": 6 / 3, "c": 8 / 3})
    counts = ["tasks", "seconds", "symmetries_kept", "symmetries_judged"]
    assert board.loc["a", counts].tolist() == [3, 2, 1, 2]
    table = leaderboard_table(board.reset_index())
    assert table.shown.index.tolist() == ["a", "b\N{DAGGER}", "c"]
    assert table.marks.iloc[:, 0].tolist() == ["best", "", ""]


def test_leaving_a_model_out_gives_the_others_their_tasks_back():
    with paper_style(USUAL.model_copy(update={"skip_models": ("c",)})):
        board = leaderboard(STUDIES, set())
    assert board[["model", "tasks", "rank"]].to_numpy().tolist() == [["a", 4, 1.25], ["b", 4, 1.75]]
