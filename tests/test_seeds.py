"""Pretraining seeds are repeats of one model, never more models or more tasks."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import derived, styled
from tabsym.reporting.prose import describe_tests
from tabsym.reporting.seeds import describe_seeds
from tabsym.studies.registry import load_settings, start_run
from tabsym.studies.rotation import figures
from tabsym.studies.sequence.study import TIMING_COLUMNS
from tabsym.tables import load_table
from tiny import CONFIG
from workflow import TABSYM_RUN, run

STANDARD = {"preset": "standard", "models": "column_pfn,xgboost"}


def plan(study="rotation", **changes):
    return start_run(load_settings(STANDARD | changes)).plan(study)


def test_a_seed_has_the_digests_of_a_recipe_written_by_hand():
    by_hand = plan(
        models="column_pfn.seed2",
        recipes={"column_pfn.seed2": {"like": "column_pfn", "seed": 2}},
        definitions={"column_pfn.seed2": {"kind": "column_pfn", "recipe": "column_pfn.seed2"}},
    )
    counted = plan(pretraining_seeds=3)
    assert list(counted.weights) == [
        "xgboost",
        "column_pfn",
        "column_pfn.seed1",
        "column_pfn.seed2",
    ]
    assert counted.checkpoints["column_pfn.seed2"] == by_hand.checkpoints["column_pfn.seed2"]
    assert plan().jobs.keys() < counted.jobs.keys()


def test_a_published_recipe_has_only_the_further_seeds_that_the_settings_spell_out():
    shipped = {"pretraining_seeds": 3, "published": "hydra_pfn", "models": "hydra_pfn"}
    assert list(plan("sequence", **shipped).checkpoints) == ["hydra_pfn"]
    own = plan("sequence", **shipped, recipes={"hydra_pfn.seed1": {"like": "hydra_pfn", "seed": 1}})
    assert list(own.checkpoints) == ["hydra_pfn", "hydra_pfn.seed1"]
    assert [job.step for job in own.measurements].count("time") == 1
    hydra = (job for job in own.measurements if job.step == "evaluate" and "hydra" in job.model)
    assert len({job.cells for job in hydra}) == 1


def test_a_study_may_run_fewer_seeds_than_the_others():
    fewer = {"pretraining_seeds": 3, "models": "column_pfn", "ensemble": {"most_seeds": 2}}
    assert list(plan("ensemble", **fewer).weights) == ["column_pfn", "column_pfn.seed1"]
    assert len(plan(**fewer).weights) == 3


def test_a_models_name_stands_for_all_its_seeds():
    assert list(plan(pretraining_seeds=2, skip_models="column_pfn").weights) == ["xgboost"]
    assert list(plan(pretraining_seeds=3, models="column_pfn.seed1").weights) == [
        "column_pfn.seed1"
    ]
    assert list(plan("audit", pretraining_seeds=2).weights) == list(plan("audit").weights)


@pytest.fixture(scope="module")
def rotated():
    """Two of column_pfn's three seeds vary more than XGBoost, and the seeds' levels differ."""
    unit = np.r_[0, stats.zscore(np.arange(10), ddof=1)]
    models = {"xgboost": (0.8, 0.002), "column_pfn": (0.7, 0.004)}
    models |= {"column_pfn.seed1": (0.72, 0.001), "column_pfn.seed2": (0.77, 0.007)}
    scores = pd.DataFrame(
        {"task": task, "model": model, "protocol": protocol, "draw": draw}
        | {"auroc": level + std * z * (0.5 if protocol == "zero_rotation" else 1)}
        for task in "abcdefghi"
        for model, (level, std) in models.items()
        for protocol in ["coupled", "zero_rotation"] + ["fixed_subcontext"] * ("pfn" in model)
        for draw, z in enumerate(unit)
    )
    return derived("rotation", scores=scores.assign(seed=0, members=1, mean_change=0.0))


def test_seeds_are_averaged_within_each_task(rotated):
    medians = rotated["medians"].query("status == 'measured'").set_index("model")
    assert medians.coupled.to_dict() == pytest.approx({"xgboost": 0.002, "column_pfn": 0.004})
    assert set(rotated["tests"].tasks) == {9}
    assert set(rotated["paired"].model) == {"xgboost", "column_pfn"}


def test_a_headline_says_in_how_many_seeds_it_holds(rotated):
    assert next(describe_seeds(rotated["seeds"], lambda _: "factor")).endswith(
        "in 2 of 3 pretraining seeds, significantly in 2. The factor is 2, 0.5, 3.5."
    )


def test_the_variance_split_has_the_pretraining_seed(rotated):
    # The seeds' stds differ, and that interaction with the rotation is taken off.
    expected = np.var([0.7, 0.72, 0.77], ddof=1) - np.var([0.004, 0.001, 0.007], ddof=1) / 10
    assert rotated["variance"].pretraining.tolist() == pytest.approx([expected] * 9)


def test_the_figure_has_a_tick_for_each_seed(rotated):
    with styled(rotated):
        (ticks,) = (line for line in figures.std(rotated).axes[0].lines if line.get_marker() == "|")
    assert sorted(ticks.get_xdata())[::9] == pytest.approx([0.001, 0.004, 0.007])


def sequence_tables(levels):
    scores = pd.DataFrame(
        {"task": task, "model": model, "split": split, "auroc": level, "accuracy": level}
        for task in "abcdefgh"
        for model, level in levels.items()
        for split in range(2)
    ).assign(symmetry="row_order", protocol="single_pass", draw=0, seed=0, members=1, kl=0.0)
    # As in a real run, RCP has more members than the single pass, and other scores.
    scores = pd.concat([scores, scores.assign(protocol="rcp", members=4, auroc=0.5)])
    timings = pd.DataFrame(columns=TIMING_COLUMNS).astype({"seconds": float})
    return derived("sequence", scores=scores, timings=timings)


def test_ranks_count_a_model_once_and_a_lead_is_given_seed_by_seed():
    tables = sequence_tables(
        {"hydra_pfn_joint": 0.86, "hydra_pfn_joint.seed1": 0.82, "mamba_pfn_joint": 0.83}
    )
    means = tables["means"].query("metric == 'auroc'")
    assert means[["model", "mean_rank"]].values.tolist() == [
        ["hydra_pfn_joint", 1],
        ["mamba_pfn_joint", 2],
    ]
    (test,) = describe_tests(tables["tests"], lambda test: test.contrast)
    assert f"is significant (Holm p = {2 / 2**8:.2g})" in test
    assert tables["seeds"].value.tolist() == pytest.approx([0.03, -0.01])
    (sentence,) = describe_seeds(tables["seeds"], lambda _: "lead")
    assert "in 1 of 2 pretraining seeds, significantly in 1" in sentence


def test_each_recipe_has_its_own_family_of_tests_and_its_own_seeds():
    short = {"hydra_pfn_joint": 0.82, "mamba_pfn_joint": 0.80}
    longer = {
        f"{model}_causal{seed}": level + step
        for model, level in {"hydra_pfn_joint": 0.85, "mamba_pfn_joint": 0.86}.items()
        for seed, step in {"": 0, ".seed1": 0.02}.items()
    }
    tables = sequence_tables(short | longer)
    assert tables["tests"].mean_difference.tolist() == pytest.approx([0.02, -0.01])
    assert tables["tests"].p_holm.tolist() == tables["tests"].p_two_sided.tolist()
    assert list(describe_seeds(tables["seeds"], lambda _: "lead"))[1:] == [
        "The other comparisons have one pretraining seed."
    ]


def test_a_run_with_two_seeds(tmp_path):
    settings = ["results=out", "pretraining_seeds=2", "models=xgboost,column_pfn,hydra_pfn_small"]
    command = [*TABSYM_RUN, "rotation", "sequence", "--configfile", CONFIG, "--config", *settings]
    output = " ".join(run(tmp_path, *command).split())
    assert "of 2 pretraining seeds" in output
    scores = load_table(tmp_path / "out/tables/scores.parquet")[0]
    auroc = scores.groupby("model").auroc.mean()
    assert auroc.nunique() == len(auroc) == 5
    assert "seed1" not in (tmp_path / "out/tables/rotation_medians_table.csv").read_text()
