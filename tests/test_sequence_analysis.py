import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import models_table, styled, with_models
from tabsym.reporting.selection import narrowed
from tabsym.statistics import critical_difference
from tabsym.studies import published
from tabsym.studies.sequence import statistics as sequence
from tabsym.studies.sequence.controls import controls, scaling
from tabsym.studies.sequence.figures import pretraining, ranks, timing
from tabsym.studies.sequence.study import TIMING_COLUMNS


def test_the_published_table_gives_the_published_means_and_gaps():
    table = published.sequence_scores()
    means = sequence.overall_means(table.assign(mean=table.published_mean))
    found = means.pivot(index="metric", columns="model", values="mean")[sequence.IN_THE_PAPER]
    expected = [[0.820, 0.759, 0.795], [0.888, 0.855, 0.877]]
    np.testing.assert_allclose(found.loc[["accuracy", "auroc"]], expected, atol=6e-4)
    assert round(100 * (found.hydra_pfn - found.mamba_pfn)["accuracy"], 1) == 3.6
    assert round(100 * (found.transformer_pfn - found.hydra_pfn)["auroc"], 1) == 1.1
    assert means.groupby("metric").mean_rank.sum().tolist() == pytest.approx([6, 6])


def test_marks_are_among_the_papers_three_models():
    base, wobble = np.linspace(0.7, 0.9, 16), np.resize([0.01, -0.012], 16)
    splits = pd.DataFrame(
        {
            "transformer_pfn": base,
            "hydra_pfn_joint": base + wobble,
            "mamba_pfn_joint": base - 0.002 - np.arange(16) / 1e4,
            "xgboost": base + 0.05,
        }
    )
    marks = sequence.marks(splits, list(splits)[:3])
    assert marks.mark.tolist() == ["best", "not_worse", "", ""]
    assert marks.p_against_best["mamba_pfn_joint"] == pytest.approx(2 / 2**16)


def test_equal_scores_are_all_best():
    splits = pd.DataFrame(1.0, range(16), sequence.IN_THE_PAPER)
    assert sequence.marks(splits, list(splits)).mark.tolist() == ["best"] * 3


@pytest.mark.parametrize(("models", "quantile"), [(2, 1.960), (4, 2.569), (7, 2.949)])
def test_the_critical_difference_has_nemenyis_tabulated_values(models, quantile):
    expected = quantile * np.sqrt(models * (models + 1) / (6 * 30))
    assert critical_difference(models, 30) == pytest.approx(expected, abs=1e-3)


def tables_of(levels):
    scores = pd.DataFrame(
        {"task": task, "model": model, "split": 0, "auroc": level, "accuracy": level}
        for task in "abcdefgh"
        for model, level in levels.items()
    )
    models = models_table(levels)
    summary = sequence.summarise(scores, models)
    return {"summary": summary, "means": sequence.overall_means(summary), "models": models}


def test_a_network_is_set_against_the_transformer_of_its_own_recipe():
    short = {"transformer_pfn": 0.8, "hydra_pfn_joint": 0.75}
    longer = {"transformer_pfn_causal": 0.9, "hydra_pfn_joint_causal": 0.88}
    found = tables_of(short | longer)["summary"].groupby("model").difference.mean()
    np.testing.assert_allclose(found[[*short, *longer]], [0, -0.05, 0, -0.02])


def test_a_users_model_is_set_against_the_largest_transformer_whatever_its_name():
    levels = {"transformer_pfn": 0.8, "transformer_pfn_causal": 0.7, "forest_causal": 0.85}
    summary = tables_of(levels)["summary"]
    np.testing.assert_allclose(summary.query("model == 'forest_causal'").difference, 0.05)


def test_a_bar_is_one_critical_difference_long_and_controls_take_no_rank():
    levels = {
        "mlp": 0.9,
        "hydra_pfn": 0.8,
        "c": 0.7,
        "c_ensemble": 0.6,
        "e": 0.5,
    }  # three of a user's
    levels |= {"mlp_ensemble": 1, "hydra_pfn_untrained": 0}
    axes = ranks(narrowed(tables_of(levels))).axes[0]
    bars = np.array([bar.get_segments()[0][:, 0] for bar in axes.collections])
    assert "Critical difference 2.16" in axes.get_xlabel()  # 2.728 * sqrt(5 * 6 / (6 * 8))
    np.testing.assert_allclose(bars, np.arange(1, 6)[:, None] + [-1.078, 1.078], atol=1e-3)


def test_each_control_is_drawn_in_the_row_of_its_network():
    levels = {"mlp": 0.8, "mlp_ensemble": 0.9, "hydra_pfn": 0.7, "hydra_pfn_untrained": 0.6}
    levels |= {"hydra_pfn_small": 0.6, "hydra_pfn_small_untrained": 0.5}  # not the largest size
    with styled(tables := tables_of(levels | {"logistic": 0.75})):
        (axes,) = controls(tables).axes
    drawn = {line.get_label(): list(line.get_xdata()) for line in axes.lines}
    assert [label.get_text() for label in axes.get_yticklabels()] == ["MLP", "Hydra 2.7M"]
    assert drawn == {
        "One pass": pytest.approx([0.8, 0.7]),
        "At step 0": pytest.approx([np.nan, 0.6], nan_ok=True),
        "With the ensemble": pytest.approx([0.9, np.nan], nan_ok=True),
        "Logistic": pytest.approx([0.75, 0.75]),
    }
    assert controls(tables_of({"a": 0.8, "logistic": 0.75})) is None


def test_rcp_reads_kl_from_the_second_shuffle_and_spreads_over_splits():
    index = pd.MultiIndex.from_product(
        [["a", "b"], range(3), (0, 1)], names=["task", "split", "draw"]
    )
    scores = index.to_frame(index=False).assign(model="m", members=4, auroc=0.5)
    scores["kl"] = scores.draw * (1 + scores.split + (scores.task == "b"))
    scores["accuracy"] = 0.6 + 0.2 * scores.draw
    (row,) = sequence.rcp_curves(sequence._rcp_by_split(scores)).itertuples()
    interval = stats.ttest_1samp([1.5, 2.5, 3.5], 0).confidence_interval()
    assert (row.kl, row.kl_low, row.kl_high, row.accuracy) == pytest.approx((2.5, *interval, 0.7))


def test_speed_keeps_a_failure_and_measures_growth():
    timings = pd.DataFrame(
        {"rows": [1, 1, 2, 4], "seconds": [1, 3, 5, np.nan], "status": ["ok"] * 3 + ["timeout"]}
    )
    speed = sequence.speed(timings.assign(model="m", peak_mb=1.0, device="cpu"))
    assert speed.status.tolist() == ["ok", "ok", "timeout"]
    np.testing.assert_equal(speed.growth.to_numpy(), [np.nan, 2.5, np.nan])


def test_a_model_with_subcontexts_is_scored_with_all_of_them():
    index = pd.MultiIndex.from_product([range(3), (1, 10)], names=["split", "members"])
    scores = index.to_frame(index=False).assign(
        study="sequence", task="t", model="m", protocol="single_pass", draw=0, kl=0.0, accuracy=0.5
    )
    scores["auroc"] = 0.7 + scores.members / 100
    timings = pd.DataFrame(columns=TIMING_COLUMNS)
    summary = sequence.means(with_models(scores=scores, timings=timings))["summary"]
    assert summary["mean"].tolist() == pytest.approx([0.8, 0.5])


def scaling_of(tasks, levels):
    scores = pd.DataFrame(
        {"task": task, "model": model, "metric": "auroc", "mean": level}
        for task in tasks
        for model, level in levels.items()
    )
    models = models_table(levels).assign(parameters=1000)
    recipes = pd.DataFrame({"recipe": ["hydra_pfn", "hydra_pfn_small"], "rows_seen": [500, 10]})
    return scaling({"summary": scores, "models": models, "recipes": recipes})


def test_scaling_sets_the_sizes_against_compute_and_the_paper_only_on_its_tasks():
    levels = {"hydra_pfn_joint": 0.9, "hydra_pfn_joint_small": 0.8, "hydra_pfn_joint_ensemble": 1}
    (ours,) = scaling_of("ab", levels).axes[0].lines
    np.testing.assert_allclose(ours.get_xydata(), [[6e4, 0.8], [3e6, 0.9]])
    _, *theirs = scaling_of(published.sequence_scores().task.unique(), levels).axes[0].lines
    assert [point.get_ydata()[0] for point in theirs] == pytest.approx(
        [0.888, 0.855, 0.877], abs=6e-4
    )
    assert theirs[0].get_xdata()[0] == pytest.approx(6 * 25.8e6 * 200 * 1024 * 64 * 1024)
    assert scaling_of("ab", {"hydra_pfn_joint": 0.9, "mlp": 0.8}) is None


def test_our_time_cap_does_not_look_like_running_out_of_memory():
    ends = {"transformer_pfn": "timeout", "transformer_pfn_full_attention": "out_of_memory"}
    timings = pd.DataFrame(
        {"model": model, "rows": rows, "seconds": seconds, "status": status}
        for model, end in ends.items()
        for rows, seconds, status in [(32, 1.0, "ok"), (64, 2.0, "ok"), (128, np.nan, end)]
    ).assign(peak_mb=1.0, device="cpu")
    figure = timing({"speed": sequence.speed(timings), "models": models_table(["transformer_pfn"])})
    keys = {key.get_label(): key for key in figure.legends[0].legend_handles}
    cap, memory = (
        keys[end].get_marker() for end in ("Stopped by our time cap", "Then out of memory")
    )
    drawn = [line.get_marker() for line in figure.axes[0].lines]
    assert (cap, memory) == tuple(drawn[1::2]) == (">", "X")
    full_matrix = keys["transformer_pfn_full_attention"]  # a marker would hide its dashes
    assert (full_matrix.get_linestyle(), full_matrix.get_marker()) == ("--", "")


def test_two_priors_never_share_an_axis_of_loss_even_without_their_transformers():
    models = models_table(["hydra_pfn", "mamba_pfn", "hydra_pfn_small"])
    curves = models[["model"]].assign(step=1, held_out_loss=1, validation_auroc=1, selected=True)
    figure = pretraining({"models": models, "curves": curves})
    assert [len(axes.lines) // 2 for axes in figure.axes] == [2, 2, 1, 1]
    assert len({axes.get_title() for axes in figure.axes}) == 4
