import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tabsym
from tabsym.models.orderings import ORDERINGS
from tabsym.networks.checkpoints import published_checkpoint
from tabsym.studies.length.passes import measure_lengths
from tabsym.studies.length.statistics import gains
from tabsym.studies.registry import load_settings
from tiny import blob_dataset, blobs


def order(name, context, labels, key=0):
    return ORDERINGS[name](context, labels, np.random.default_rng(key))


@given(st.integers(0, 2**32))
def test_the_canonical_order_depends_on_the_set_of_rows_alone(seed):
    rng = np.random.default_rng(seed)
    # Many duplicates, some of which differ in their label.
    table = np.c_[rng.choice([0.0, 1.5, np.nan], (30, 2)), rng.integers(3, size=30)]

    def ordered(rows, key):
        return rows[order("canonical", rows[:, :2], rows[:, 2].astype(int), key)]

    np.testing.assert_array_equal(ordered(rng.permutation(table), 0), ordered(table, 0))
    assert not np.array_equal(ordered(table, 1), ordered(table, 0), equal_nan=True)


def test_the_other_orders():
    labels = np.array([1, 0, 1, 1, 0, 1])
    assert labels[order("class_sorted", None, labels)].tolist() == [0, 0, 1, 1, 1, 1]
    assert labels[order("class_interleaved", None, labels)].tolist() == [1, 0, 1, 1, 0, 1]
    X, y = blobs(rows=50)
    steps = np.diff(PCA(1).fit_transform(X)[order("principal_component", X, y), 0])
    assert (steps > 0).all() or (steps < 0).all()


@pytest.mark.parametrize("name", ["mamba_pfn_joint_small", "hydra_pfn_small", "column_pfn"])
def test_any_model_becomes_exactly_row_order_invariant(name):
    X, y = blobs(rows=40)
    X, y, shuffle = np.r_[X, X[:9]], np.r_[y, 1 - y[:9]], np.random.default_rng(0).permutation(49)

    def change(model):
        first, second = (model.fit(X[rows], y[rows]).predict_proba(X) for rows in (..., shuffle))
        return np.abs(first - second).max()

    assert change(tabsym.make_model(name, ordering="canonical")) == 0
    assert change(tabsym.make_model(name, encode=False)) > 1e-3


@pytest.mark.parametrize(
    ("name", "parameters", "keeps_order"),
    [
        ("mamba_pfn_small", {}, False),
        ("mamba2_pfn_small_ensemble", {}, False),
        ("pfn", {"checkpoint": published_checkpoint("hydra_pfn_small")}, False),
        ("mamba_pfn_small", {"encode": False}, True),
        ("mamba_pfn_joint_small", {}, True),
        ("mamba_pfn_small_class_sorted", {}, True),
    ],
)
def test_only_the_encoder_hides_the_order_of_the_rows(name, parameters, keeps_order):
    (X, y), model = blobs(rows=60), tabsym.make_model(name, **parameters)
    first, second = (model.fit(X[rows], y[rows]).predict_proba(X) for rows in (..., np.s_[::-1]))
    change = np.abs(first - second).max()
    assert change > 1e-3 if keeps_order else change == 0


@pytest.mark.parametrize("name", ["mamba_pfn_small", "mamba_pfn_small_ensemble"])
def test_repeated_permutations_still_permute(name):
    (X, y), model = blobs(rows=60), tabsym.make_model(name)
    for given_model in (model, make_pipeline(StandardScaler(), model)):
        average = tabsym.OrbitAverage(given_model, "row_order", members=2).fit(X, y)
        first, both = average.staged_predict_proba(X)
        assert np.abs(first - both).max() > 1e-3
    assert model.intake.shuffled


def test_attention_gets_a_sample_of_a_long_table_that_no_order_chooses(monkeypatch):
    monkeypatch.setattr("tabsym.models.pfn.ATTENTION_ROWS", 100)
    (X, y), model = blobs(rows=300), tabsym.make_model("transformer_pfn_small")
    first, second = (model.fit(X[rows], y[rows]).predict_proba(X) for rows in (..., np.s_[::-1]))
    np.testing.assert_array_equal(first, second)
    assert (model.memory_.rows, model.score(X, y) > 0.9) == (100, True)
    assert model.set_params(encode=False).fit(X, y).memory_.rows == 300


def test_hydra_keeps_row_order_query_batch_and_column_scale():
    model, kept = tabsym.make_model("hydra_pfn_small"), ["row_order", "query_batch", "column_scale"]
    tabsym.assert_invariant(model, *load_wine(return_X_y=True), kept)


def test_clipping_the_tails_undoes_a_rare_outlier_and_leaves_short_contexts_alone():
    X, y = blobs(rows=1200, features=2)
    shuffled = np.random.default_rng(0).permutation(1200)
    X, y, queries, truth = (
        X[shuffled[:1000]],
        y[shuffled[:1000]],
        X[shuffled[1000:]],
        y[shuffled[1000:]],
    )
    X[:2] = [[1e5, 0], [0, -1e5]]
    plain, clipped = (
        tabsym.make_model(name, encode=False)
        for name in ("hydra_pfn_small", "hydra_pfn_small_long")
    )
    assert clipped.fit(X, y).score(queries, truth) > 0.9 > plain.fit(X, y).score(queries, truth)
    short = [model.fit(X[:384], y[:384]).predict_proba(queries) for model in (plain, clipped)]
    np.testing.assert_array_equal(*short)


OPTIONS = load_settings().length.options.model_copy(update={"context_rows": (2, 1000, 5000)})


def test_a_longer_context_begins_with_the_shorter_and_the_queries_stay():
    contexts, queries = [], []

    class Recorder:
        def fit(self, X, y):
            contexts.append(X)
            assert set(y) == {0, 1}

        def predict_proba(self, X):
            queries.append(X)
            return np.full((len(X), 2), 0.5)

    options = OPTIONS.model_copy(update={"splits": 1})
    passes = measure_lengths(
        Recorder(), blob_dataset(rows=2000), 0, options, label="", on_gpu=False
    )
    assert list(zip(passes.rows, passes.is_whole, strict=True)) == [(2, 0), (1000, 0), (1400, 1)]
    np.testing.assert_array_equal(contexts[-2], contexts[-1][:1000])
    np.testing.assert_array_equal(queries[1], queries[-1])


def test_lengths_after_a_slow_one_are_skipped():
    options, model = OPTIONS.model_copy(update={"max_seconds": 0}), tabsym.make_model("logistic")
    passes = measure_lengths(model, blob_dataset(rows=2000), 0, options, label="", on_gpu=False)
    assert passes.groupby("rows").status.first().tolist() == ["ok", "skipped", "skipped"]


def test_the_gain_is_paired_and_says_when_the_whole_split_was_not_reached():
    passes = pd.DataFrame(
        {
            "split": [0, 1] * 3,
            "rows": np.repeat([1000, 4000, 9000], 2),
            "auroc": [0.6, 0.8, 0.61, 0.81, np.nan, np.nan],
            "status": ["ok"] * 4 + ["skipped"] * 2,
        }
    ).assign(task="t", model="m", seconds=1.0, peak_mb=1.0, is_whole=lambda t: t.rows == 9000)
    (gain,) = gains({"passes": passes})["gains"].itertuples()
    assert (gain.rows, gain.is_whole) == (4000, False)
    assert (gain.gain_low, gain.gain_high) == pytest.approx((0.01, 0.01))


def test_the_odds_of_a_long_table_depend_on_no_order():
    X, y = blobs(rows=2600)
    model = tabsym.make_model("column_pfn", ordering="canonical", members=2)
    first, second = (
        model.fit(X[rows], y[rows]).predict_proba(X[:9]) for rows in (..., np.s_[::-1])
    )
    np.testing.assert_array_equal(first, second)
