import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis import derived, models_table
from tabsym.reporting.prose import describe_tests
from tabsym.statistics import compare_across_tasks, std_estimate, wilcoxon_p
from tabsym.studies import published
from tabsym.studies.rotation import statistics as rotation
from tabsym.studies.rotation.presentation import separation


def scores_of(auroc, protocol, task="t", model="column_pfn"):
    """`auroc` is draws by seeds, draw 0 first."""
    table = pd.DataFrame(auroc).rename_axis(index="draw", columns="seed").stack().rename("auroc")
    names = {"study": "rotation", "task": task, "model": model, "protocol": protocol}
    return table.reset_index().assign(**names, members=1, mean_change=0.0)


@pytest.fixture(scope="module")
def papers_own():
    """Our whole analysis, fed scores whose standard deviations are the paper's Table 4."""
    unit = np.r_[0, stats.zscore(np.arange(10), ddof=1)]
    scores = [
        scores_of(0.8 + std * unit, "coupled", task, model)
        for (task, model), std in published.rotation_stds().stack().items()
    ]
    return derived("rotation", scores=pd.concat(scores))


def test_the_published_table_gives_the_published_separation(papers_own):
    tasks = papers_own["separation"].query("comparison == 'paper'").set_index("task")
    assert (tasks.separated.sum(), len(tasks)) == (9, 9)
    assert (tasks.factor.idxmin(), round(tasks.factor.min(), 1)) == ("eye_movements", 1.9)
    assert (tasks.factor.idxmax(), round(tasks.factor.max())) == ("pol", 37)
    assert round(tasks.factor.median()) == 12


def test_the_published_table_gives_the_published_test(papers_own):
    test = papers_own["tests"].set_index("contrast").loc["scalar_pfn vs column_pfn, coupled"]
    assert (test.first_larger, test.tasks) == (8, 9)
    assert (round(test.p_two_sided, 4), round(test.p_one_sided, 4)) == (0.0195, 0.0098)
    assert test.mean_difference == pytest.approx(0.0189, abs=1e-4)  # from rounded inputs


def test_the_published_table_gives_the_published_medians(papers_own):
    expected = [0.0012, 0.0025, 0.0021, 0.0013, 0.0311, 0.0441]
    assert papers_own["medians"].coupled.tolist() == pytest.approx(expected)
    assert papers_own["medians"].published_coupled.tolist() == pytest.approx(expected)


def test_full_length_models_are_tested_apart_from_the_shorter_runs():
    """The paper's Table 4 stands for the full-length runs. The shorter ones hardly vary."""
    unit = np.r_[0, stats.zscore(np.arange(10), ddof=1)]
    stds = published.rotation_stds()
    stds = stds.assign(column_pfn_full=stds.column_pfn, scalar_pfn_full=stds.scalar_pfn)
    scores = pd.concat(
        scores_of(0.8 + std * unit, "coupled", task, model)
        for (task, model), std in stds.assign(column_pfn=1e-5, scalar_pfn=1e-5).stack().items()
    )
    recipes = {"recipes": pd.DataFrame({"encoder": "cell", "steps": [20000, 100000]})}
    tables = derived("rotation", scores=scores)
    assert tables["tests"].first_larger[0] == 0
    short, full, _ = separation(tables | recipes)
    assert "pretrained for 20,000 steps against its 100,000" in short
    assert full.startswith("After 100,000 steps the factor is 12.")
    assert "above 1 on 9 of 9 tasks. The difference is significant" in full

    one_lacking = derived("rotation", scores=scores.query("model != 'scalar_pfn_full'"))
    assert "After" not in " ".join(separation(one_lacking | recipes))


def test_the_identity_counts_for_the_drop_and_not_for_the_std():
    (row,) = rotation.summarise(scores_of([0.9, 0.7, 0.8, 0.6], "coupled")).itertuples()
    low, high = stats.ttest_1samp([0.2, 0.1, 0.3], 0).confidence_interval()
    assert (row.auroc, row.rotation_std, row.auroc_drop) == pytest.approx((0.9, 0.1, 0.2))
    assert (row.auroc_drop_low, row.auroc_drop_high) == pytest.approx((low, high))


def test_a_std_from_ten_draws_has_the_textbook_interval():
    assert list(std_estimate("s", 1.0, 10).values()) == pytest.approx([1, 0.688, 1.826], abs=1e-3)


def test_the_control_sets_fixed_subcontexts_against_the_others_coupled():
    spread = np.array([0, -1, 0, 1])
    stds = {"coupled": 0.05, "fixed_subcontext": 0.002, "zero_rotation": 0.04}
    scores = [scores_of(0.8 + std * spread, protocol) for protocol, std in stds.items()]
    scores += [scores_of(0.8 + 0.01 * spread, "coupled", model="xgboost")]
    scores += [scores_of(0.8 + 0 * spread, "zero_rotation", model="xgboost")]
    tables = derived("rotation", scores=pd.concat(scores))
    assert tables["separation"].factor.tolist() == pytest.approx([5, 0.2])
    assert tables["separation"].separated.tolist() == [True, False]
    assert tables["variance"].rotation_share.item() == pytest.approx(4 / 1604)
    medians = tables["medians"].set_index("model")
    assert (medians.zero_rotation["xgboost"], medians.status["mlp"]) == (0, "not_run")
    assert medians.published_coupled.isna().all()


def test_the_crossed_design_recovers_known_variances():
    rng = np.random.default_rng(0)
    crossed = 3 * rng.normal(size=(301, 1)) + 2 * rng.normal(size=200) + rng.normal(size=(301, 200))
    scores = pd.concat([scores_of(crossed, protocol) for protocol in rotation.PROTOCOLS])
    (components,) = rotation.split_variance(scores, models_table(scores.model))[
        rotation.COMPONENTS
    ].to_numpy()
    assert components == pytest.approx([9, 4, 1], rel=0.2)


def test_the_interval_of_rotations_share_covers_at_its_rate():
    rng = np.random.default_rng(0)
    variances = rng.chisquare(9, (1000, 2)) / 9 * [3, 1]
    shares = pd.DataFrame(rotation._share(*pair, draws=10) for pair in variances)
    covered = (shares.rotation_share_low < 0.75) & (shares.rotation_share_high > 0.75)
    assert covered.mean() == pytest.approx(0.95, abs=0.02)


def test_wilcoxon_is_exact_with_ties_too():
    differences = np.array([1, 1, 2, -2, 3, 4, 4, -0.5])
    ranks = stats.rankdata(np.abs(differences))
    every_signing = (np.arange(256)[:, None] >> np.arange(8) & 1) @ ranks
    expected = np.mean(every_signing >= ranks[differences > 0].sum())
    assert wilcoxon_p(pd.Series(differences), "greater") == pytest.approx(expected)


@pytest.mark.parametrize("zeros", [0, 9, 40])
def test_zeros_leave_wilcoxon_exact(zeros):
    assert wilcoxon_p(pd.Series([1, 2, 3, 4, 5] + [0] * zeros)) == pytest.approx(2 / 2**5)


@pytest.mark.parametrize(("tasks", "can_reject"), [(7, False), (8, True)])
def test_holm_and_the_statement_on_too_few_tasks(tasks, can_reject):
    sweep = pd.Series(np.arange(1.0, tasks + 1))
    tests = compare_across_tasks(dict.fromkeys("abcd", sweep) | {"absent": sweep * np.nan})
    assert tests.p_holm.tolist() == pytest.approx([4 * 2 / 2**tasks] * 4)
    assert tests.significant.tolist() == tests.can_reject.tolist() == [can_reject] * 4
    assert ("too few tasks" in next(describe_tests(tests, lambda _: ""))) != can_reject


def test_the_drops_interval_covers_zero_when_fits_are_noisy_and_rotation_does_nothing():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(100):
        coupled, zero = rng.normal(0.8, 0.01, (2, 11))
        zero[0] = coupled[0]
        scores = pd.concat([scores_of(coupled, "coupled"), scores_of(zero, "zero_rotation")])
        row = rotation.summarise(scores).iloc[0]
        covered.append(row.auroc_drop_low < 0 < row.auroc_drop_high)
    assert np.mean(covered) >= 0.9


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=7).filter(any))
def test_wilcoxon_is_scipys(differences):
    for alternative in ("two-sided", "greater"):
        expected = stats.wilcoxon(differences, alternative=alternative).pvalue
        assert wilcoxon_p(pd.Series(differences), alternative) == pytest.approx(expected)


def test_the_tasks_seen_in_development_are_reported_apart():
    stds = {"mlp": [1, 1, 1, 1], "column_pfn": [3, 0.5, 2, 4]}
    tasks = ["pol", "credit", "house_16H", "electricity"]
    tables = {
        "separation": rotation.separation(pd.DataFrame(stds, tasks)).assign(comparison="paper"),
        "recipes": pd.DataFrame({"encoder": ["cell"], "steps": 300}),
        "full_length": pd.DataFrame(columns=["comparison"]),
    }
    _, apart = separation(tables)
    assert "2.5 on the tasks that were sampled in development (pol, house_16H), and 2.2" in apart
    assert len(list(separation(tables | {"separation": tables["separation"][1::2]}))) == 1
