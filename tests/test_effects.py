"""The headline effects and the confirmatory study, against scipy and closed forms."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis import derived, styled
from tabsym.reporting.effects import Effect, effects_figure, effects_table, estimates
from tabsym.studies import summary
from tabsym.studies.confirmatory.presentation import effects, findings, ratios
from tabsym.studies.registry import load_settings, start_run

RATIOS = st.lists(st.floats(0.05, 20), min_size=3, max_size=12, unique_by=lambda x: round(x, 2))
WOBBLE = stats.zscore(np.arange(10), ddof=1)


def estimate(scale, measured, published=None):
    theirs = None if published is None else pd.Series(published)
    return estimates([Effect("a over b", "here", scale, pd.Series(measured), theirs)]).iloc[0]


@given(RATIOS)
def test_an_interval_excludes_what_the_t_test_rejects(values):
    row, logs = estimate("ratio", values, [2, 8]), np.log(values)
    interval = np.exp(stats.ttest_1samp(logs, 0).confidence_interval())
    assert [row.effect, row.effect_low, row.effect_high, row.published] == pytest.approx(
        [stats.gmean(values), *interval, 4]
    )
    assert row.excludes_no_effect == (stats.ttest_1samp(logs, 0).pvalue < 0.05)
    assert row.excludes_published == (stats.ttest_1samp(logs, np.log(4)).pvalue < 0.05)


def test_a_difference_without_a_published_value_says_nothing_about_one():
    row = estimate("difference", [0.01, 0.02, 0.03, np.nan])
    assert (row.tasks, row.effect) == (3, pytest.approx(0.02))
    assert row.effect_high == pytest.approx(0.02 + 4.3027 * 0.01 / 3**0.5, abs=1e-6)
    assert pd.isna(row.excludes_published)


def test_one_task_gives_no_estimate_and_nothing_is_drawn():
    tables = {"effects": estimates([Effect("a over b", "here", "ratio", pd.Series([2.0]))])}
    assert tables["effects"].empty
    assert (effects_table(tables), effects_figure(tables)) == (None, None)


def confirmatory(column_factor, tasks="abcdefghijklm"):
    """The tasks' spreads differ 13-fold, which a ratio within a task must not see."""
    stds = {
        **{(model, "coupled"): 1 for model in ("mlp", "ft_row_affine")},
        ("xgboost", "coupled"): 2,
        ("column_pfn", "coupled"): 2 * column_factor,
        ("column_pfn", "fixed_subcontext"): column_factor,
        ("column_pfn", "zero_rotation"): column_factor / 3,
        ("scalar_pfn", "coupled"): 10 * column_factor,
        ("scalar_pfn", "fixed_subcontext"): 10 * column_factor,
    }
    scores = pd.DataFrame(
        {"task": task, "model": model, "protocol": protocol, "draw": draw, "auroc": auroc}
        for size, task in enumerate(tasks, 1)
        for (model, protocol), std in stds.items()
        for draw, auroc in enumerate([0.7, *(0.7 + 3e-4 * size * std * WOBBLE)])
    ).assign(seed=0, members=1, mean_change=0.1)
    return derived("confirmatory", scores=scores)


def test_the_hypotheses_are_ratios_within_a_task_tested_as_one_family():
    tables = confirmatory(1.5)
    by_task = tables["ratios"].set_index("task").to_numpy()
    assert by_task == pytest.approx(np.tile([1.5, 0.75, 3, 5], (13, 1)))
    assert tables["tests"].p_holm.max() < 0.01
    text = " ".join(findings(tables).text().split())
    assert (text.count("is confirmed"), text.count("is not confirmed")) == (3, 1)
    assert "fixed in advance" not in text
    assert len(ratios(tables).axes) == 4


def test_the_new_tasks_are_reported_apart_and_pooled():
    evidence = {
        "confirmatory_summary": confirmatory(2, "ab")["summary"],
        "rotation_summary": confirmatory(8, "yz")["summary"],
    }
    first = estimates(effects(evidence)).head(2)
    assert first["sample"].tolist() == ["2 new tasks", "all 4, pooled"]
    assert first.effect.tolist() == pytest.approx([2, 4])
    assert "not the 13 tasks" in " ".join(findings(confirmatory(2, "ab")).text().split())


@pytest.mark.parametrize(("new_tasks", "sample"), [("ab", "2 new tasks"), ("a", "3 tasks")])
def test_the_report_concludes_from_the_new_tasks_and_under_any_label(new_tasks, sample):
    first = confirmatory(8, "xyz")
    evidence = {
        "confirmatory_summary": confirmatory(2, new_tasks)["summary"],
        "rotation_summary": first["summary"],
        "rotation_datasets": first["ratios"][["task"]],
    }
    with styled(first, labels={"xgboost": "Trees"}):
        concluded = summary.effects(evidence)["effects"].query("conclusion != ''")
    assert concluded[["finding", "sample"]].to_numpy().tolist() == [
        ["Column models over the others", sample],
        ["ColumnPFN: rotation over resampling", sample],
        ["Trees: rotated minus original", "3 tasks"],
    ]


def test_it_has_the_rotation_studys_cells(tmp_path):
    settings = {"preset": "standard", "results": tmp_path, "models": "xgboost,column_pfn"}
    whole = start_run(load_settings(settings), has_gpu=lambda: False)
    new, first = (
        {(job.model, cell) for job in whole.plan(study).measurements for cell in job.cells}
        for study in ("confirmatory", "rotation")
    )
    assert new == first
