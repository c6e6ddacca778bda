from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.stats.multitest import multipletests

import tabsym
from audited import Bootstrapped, Centroids, verdicts
from tabsym.auditing.statistics import energy_test, mean_difference
from tabsym.errors import TabsymError
from tabsym.evaluation.seeds import set_seeds
from tabsym.statistics import holm
from tabsym.symmetries import SYMMETRIES
from tiny import blobs

X, y = blobs(classes=3)
ALL_INVARIANT = dict.fromkeys(SYMMETRIES, "invariant")


def verdict(model, symmetry, table=(X, y), **options):
    return tabsym.audit(model, *table, symmetries=symmetry, **options).summary.verdict.item()


@pytest.mark.parametrize(
    ("model", "broken"),
    [
        (LinearDiscriminantAnalysis(), []),
        (GaussianNB(), ["rotation"]),
        (SGDClassifier("log_loss", shuffle=False, max_iter=2, tol=None, alpha=0.1), ["row_order"]),
    ],
    ids=["lda", "naive_bayes", "sgd"],
)
def test_deterministic_models_break_only_what_they_are_known_to(model, broken):
    assert verdicts(tabsym.audit(model, X, y)) == ALL_INVARIANT | dict.fromkeys(broken, "sensitive")


def test_a_forest_is_sensitive_to_rotation_and_within_noise_for_row_order():
    result = tabsym.audit(RandomForestClassifier(5), X, y, symmetries=["rotation", "row_order"])
    assert verdicts(result) == {"rotation": "sensitive", "row_order": "within_noise"}
    shuffled = result.summary.iloc[1]
    assert shuffled.noise_mean_change == pytest.approx(shuffled.mean_change, rel=0.25)


def test_false_alarms_stay_at_the_stated_rate():
    audits, three = 40, ["rotation", "row_order", "sign_flip"]
    model, table = Bootstrapped(), blobs(rows=40, features=3)
    summaries = [
        tabsym.audit(model, *table, symmetries=three, draws=5, seed=seed).summary
        for seed in range(audits)
    ]
    alarms = sum((summary.verdict == "sensitive").any() for summary in summaries)
    assert alarms <= stats.binom.ppf(0.99, audits, 0.05)
    # Too few alarms would not do either: an exact test's p-values are uniform.
    for p_values in np.transpose([summary.p_value for summary in summaries]):
        assert stats.kstest(p_values, "uniform").pvalue > 0.001


def test_no_two_fits_of_a_test_share_a_seed(monkeypatch):
    seeds, fit = [], Bootstrapped.fit
    spy = lambda self, *table: seeds.append(self.random_state) or fit(self, *table)  # noqa: E731
    monkeypatch.setattr(Bootstrapped, "fit", spy)
    tabsym.audit(Bootstrapped(7), X, y, symmetries="row_order", draws=6)
    # The reference, its repeat, six shuffles and two real orders hold one seed. The test's twelve
    # have their own, and so have the twelve that check its borderline result.
    assert sorted(pd.Series(seeds).value_counts()) == [1] * 24 + [10]


@pytest.mark.parametrize(("symmetries", "fewest"), [(["rotation"], 4), (list(SYMMETRIES), 5)])
def test_the_fewest_draws_allowed_can_reject(symmetries, fewest):
    result = tabsym.audit(GaussianNB(), X, y, symmetries=symmetries, draws=fewest)
    assert verdicts(result)["rotation"] == "sensitive"
    with pytest.raises(TabsymError, match=f"at least {fewest} draws"):
        tabsym.audit(GaussianNB(), X, y, symmetries=symmetries, draws=fewest - 1)


def test_the_summary_is_what_the_predictions_give():
    seen, truth = [], y[::3]

    class Recording(GaussianNB):
        def predict_proba(self, X):
            seen.append(super().predict_proba(X))
            return seen[-1]

    row = tabsym.audit(Recording(), X, y, symmetries="rotation", test=(X[::3], truth)).summary.iloc[
        0
    ]
    _, reference, *rotated = [answer for answer in seen if len(answer) == len(truth)][:12]
    rotated = np.array(rotated)
    before, *after = (roc_auc_score(truth, p, multi_class="ovo") for p in (reference, *rotated))
    drops = before - np.array(after)
    low, high = stats.ttest_1samp(drops, 0).confidence_interval()
    expected = {
        "max_change": np.abs(rotated - reference).max(),
        "mean_change": np.abs(rotated - reference).mean(),
        "flipped": np.mean(rotated.argmax(axis=2) != reference.argmax(axis=1)),
        "auroc": before,
        "auroc_drop": drops.mean(),
        "auroc_drop_low": low,
        "auroc_drop_high": high,
        "auroc_std": np.std(after, ddof=1),
        "noise_max_change": 0,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_the_tolerance_decides_what_counts_as_moving():
    moved = tabsym.audit(GaussianNB(), X, y, symmetries="rotation").summary.max_change.item()
    assert verdict(GaussianNB(), "rotation", tolerance=moved) == "invariant"
    assert verdict(GaussianNB(), "rotation", tolerance=moved * 0.99) == "sensitive"


@pytest.mark.parametrize("unused_seed", [False, True])
def test_without_noise_even_a_rare_change_is_sensitive(unused_seed):
    class Rare:
        def __init__(self):
            vars(self).update({"seed": 0} if unused_seed else {})

        def fit(self, X, y):
            self.chance = 0.6 if X[0, 2] > 1 else 0.5

        def predict_proba(self, X):
            return np.tile([self.chance, 1 - self.chance], (len(X), 1))

    row = tabsym.audit(Rare(), *blobs(), symmetries="row_order").summary.iloc[0]
    assert 0 < row.mean_change < 0.04
    assert row.verdict == "sensitive"


def test_two_classes_are_swapped_in_every_draw():
    class FavoursFirst(Centroids):
        def predict_proba(self, X):
            return np.tile([0.7, 0.3], (len(X), 1))

    row = tabsym.audit(FavoursFirst(), *blobs(), symmetries="label_order").summary.iloc[0]
    assert (row.verdict, row.mean_change, row.flipped) == ("sensitive", pytest.approx(0.4), 1)


def test_nested_seeds_are_held_and_renewed():
    model = make_pipeline(StandardScaler(), Bootstrapped(random_state=3))
    assert tabsym.audit(model, X, y, symmetries="row_order").summary.noise_max_change[0] > 0.01
    forest = make_pipeline(StandardScaler(), RandomForestClassifier(3))
    assert verdict(forest, "label_order", blobs()) == "invariant"


def test_every_seed_is_found_and_each_gets_its_own():
    members = [Bootstrapped(), Bootstrapped(), Bootstrapped()]
    voting = VotingClassifier([("a", members[0]), ("b", members[1])])
    search = GridSearchCV(voting, {"a": [members[2]]}, cv=KFold(shuffle=True))
    numbers = iter(range(9))
    assert set_seeds(search, lambda _: next(numbers)) == 4
    assert {part.random_state for part in (*members, search.cv)} == {0, 1, 2, 3}


def test_a_random_model_with_no_seed_is_compared_with_itself():
    shared = np.random.default_rng(0)

    class Seedless(Centroids):
        def fit(self, X, y):
            super().fit(X, y).centres_ += 0.1 * shared.normal(size=self.centres_.shape)
            self.centres_[:, 0] += X[:5, 2].sum()

    result = tabsym.audit(Seedless(), X, y, symmetries=["label_order", "row_order"])
    assert verdicts(result) == {"label_order": "within_noise", "row_order": "sensitive"}
    assert any("no seed to set" in note for note in result.notes)


@pytest.mark.parametrize(
    ("meddle", "expected"),
    [
        (lambda X, rng: X - X.mean(axis=0), "sensitive"),
        (lambda X, rng: X + 0.1 * np.roll(X, 1, axis=0), "sensitive"),
        (lambda X, rng: X * (len(X) > 1), "sensitive"),
        (lambda X, rng: X + rng.normal(size=X.shape), "within_noise"),
    ],
    ids=["batch statistics", "neighbours", "single rows", "random answers"],
)
def test_query_batch(meddle, expected):
    rng = np.random.default_rng(0)

    class Meddling(Centroids):
        def predict_proba(self, X):
            return super().predict_proba(meddle(X, rng))

    assert verdict(Meddling(), "query_batch") == expected


@pytest.mark.parametrize(
    ("fault", "said"),
    [(lambda p: 1 / 0, "ZeroDivisionError"), (lambda p: p * np.nan, "NaN"), (np.ravel, "shape")],
)
def test_a_failure_under_one_symmetry_leaves_the_rest(fault, said):
    class Brittle(Centroids):
        def predict_proba(self, X):
            answer = super().predict_proba(X)
            return answer if list(X) == sorted(X) else fault(answer)

    result = tabsym.audit(Brittle(), pd.DataFrame(X), y)
    assert verdicts(result) == ALL_INVARIANT | {"column_order": "error"}
    assert said in result.summary.note[2]
    assert said in str(result)


def test_results_depend_on_the_seed_alone():
    whole = tabsym.audit(Bootstrapped(), X, y, draws=5).summary.drop(columns=["p_holm", "verdict"])
    part = tabsym.audit(Bootstrapped(), X, y, draws=5, symmetries="sign_flip").summary
    pd.testing.assert_series_equal(whole.iloc[3], part[whole.columns].iloc[0], check_names=False)
    other = tabsym.audit(Bootstrapped(), X, y, draws=5, symmetries="sign_flip", seed=1).summary
    assert other.max_change[0] != part.max_change[0]


def test_the_callers_estimator_and_data_are_left_alone():
    class Vandal(Centroids):
        def fit(self, X, y):
            super().fit(X, y)
            X[:], y[:] = 0, 0

    table, labels, fitted = X.copy(), y.copy(), Bootstrapped(5).fit(X, y)
    assert verdicts(tabsym.audit(Vandal(), table, labels)) == ALL_INVARIANT
    assert (table == X).all()
    assert (labels == y).all()
    centres = fitted.centres_.copy()
    for model in (fitted, FrozenEstimator(fitted)):
        verdict(model, "row_order", draws=4)
    assert fitted.random_state == 5
    assert (fitted.centres_ == centres).all()


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (Centroids(), {"symmetries": "rotate"}, "Did you mean 'rotation'"),
        (Centroids(), {"symmetries": []}, "No symmetry"),
        (Centroids(), {"draws": 7.5}, "draws must be"),
        (Centroids(), {"seed": -1}, "seed must be"),
        (Centroids(), {"n_jobs": 0}, "n_jobs must be"),
        (Centroids(), {"tolerance": float("nan")}, "tolerance must be"),
        (Centroids, {}, "not its class"),
        (StandardScaler(), {}, "fit and predict_proba or decision_function or predict"),
        (GaussianNB(var_smoothing="much"), {}, "cannot be audited.*var_smoothing"),
    ],
)
def test_bad_arguments_are_named(model, options, message):
    with pytest.raises(TabsymError, match=message):
        tabsym.audit(model, X, y, **options)


@given(seed=st.integers(0, 999), shift=st.floats(0, 2))
def test_the_p_value_counts_every_division_of_the_fits(seed, shift):
    rng = np.random.default_rng(seed)
    pooled = rng.normal(size=(8, 3)) + shift * (np.arange(8) < 4)[:, None]

    def energy(chosen):
        a, b = pooled[list(chosen)], np.delete(pooled, chosen, axis=0)
        return 2 * cdist(a, b).mean() - cdist(a, a).mean() - cdist(b, b).mean()

    energies = np.array([energy(chosen) for chosen in combinations(range(8), 4)])
    expected = np.mean(energies >= energies[0] - 1e-12)
    assert energy_test(pooled[:4], pooled[4:], 1e-4, rng) == pytest.approx(expected)


def test_scatter_on_both_sides_of_a_model_without_noise_is_found():
    scattered = np.array([[-1.0], [-1], [1], [1], [1]])
    p_value = energy_test(scattered, np.zeros((5, 1)), 1e-4, np.random.default_rng(0))
    assert p_value == pytest.approx(2 / 252)


def test_holm_follows_its_definition_and_skips_tests_that_were_not_made():
    adjusted = holm(pd.Series([0.04, np.nan, 0.01, 0.011, 0.9]))
    np.testing.assert_allclose(adjusted, [2 * 0.04, np.nan, 4 * 0.01, 4 * 0.01, 0.9])
    assert holm(pd.Series([np.nan])).isna().all()


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_equals_statsmodels(p_values):
    expected = multipletests(p_values, method="holm")[1]
    np.testing.assert_allclose(holm(pd.Series(p_values)), expected)


def test_the_interval_is_welchs_also_beside_a_constant_group():
    values = np.random.default_rng(0).normal(size=10)
    margin = stats.t.ppf(0.975, 9) * stats.sem(values)
    expected = values.mean() - 1 + np.array([0, -margin, margin])
    assert mean_difference(values, np.ones(10)) == pytest.approx(expected)
    assert mean_difference(np.full(10, 3.0), np.ones(10)) == (2, 2, 2)
