"""Our models with their default settings, on tables as they come."""

import lzma
import pickle
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from tabsym import TabsymError, list_models, make_model
from tabsym.data.copies import is_copy
from tabsym.data.encoding import Encoder, Intake
from tabsym.errors import TabsymWarning
from tabsym.models.names import RESIZED
from tabsym.networks.checkpoints import published_checkpoint
from tabsym.networks.rank import forest
from tiny import blobs

# Each base whose weights ship, in its smallest size.
SMALL = {name: f"{name}_small" for name in RESIZED}
MODELS = [
    SMALL.get(name, name) for name in list_models() if name not in ("tabpfn_v2", "tabicl", "pfn")
]
VARIANTS = ["mamba_pfn_small_ensemble", "hydra_pfn_small_long", "gram_pfn_canonical"]
QUICKER = {"xgboost_tuned": {"trials": 2}, "tabpfn_v2_small": {"estimators": 2}}


def chances(name, X, y, queries, **options):
    model = make_model(name, **QUICKER.get(name, {}), **options)
    return model.fit(X, y).predict_proba(queries)[:, 1]


@cache
def ordinary_table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3)).round(3), columns=list("abc"))
    X["count"], X["town"] = rng.poisson(3, 200), rng.choice(["x", "y", "z"], 200)
    y = 2 * X.a + X.b + (X.town == "y") > rng.logistic(scale=0.5, size=200)
    return X[:160], y[:160], X[160:]


@pytest.mark.parametrize("name", MODELS + VARIANTS)
@settings(max_examples=2)
@given(seed=st.integers(0, 2**32))
def test_units_types_batches_and_one_gap_leave_the_prediction_close(name, seed):
    rng, (X, y, queries) = np.random.default_rng(seed), ordinary_table()
    expected = plain_chances(name)
    scales, offsets = 10 ** rng.uniform(-6, 6, 2), rng.normal(size=2) * 100

    def changed(table):
        table = table.astype({"c": np.float32, "count": rng.choice(["Int64", "float64", "object"])})
        table[["a", "b"]] = (table[["a", "b"]] + offsets) * scales
        return table.astype({"town": rng.choice(["category", "object", "string"])})

    context, asked = changed(X), changed(queries)
    context.iloc[rng.integers(len(X)), 2] = np.nan
    model = make_model(name, **QUICKER.get(name, {})).fit(context, y)
    together = model.predict_proba(asked)[:, 1]
    assert np.abs(together - expected).mean() < 0.05
    some = rng.permutation(len(asked))[: rng.integers(1, 9)]
    np.testing.assert_allclose(
        model.predict_proba(asked.iloc[some])[:, 1], together[some], atol=1e-4
    )


@cache
def plain_chances(name):
    return chances(name, *ordinary_table())


@pytest.mark.parametrize("name", MODELS + VARIANTS)
@pytest.mark.parametrize(("rows", "offset"), [(300, 0), (2000, 8.7)], ids=["common", "rare"])
@settings(max_examples=1, phases=[Phase.generate])
@given(seed=st.integers(1, 2**32))
def test_a_class_of_any_share_is_found_in_a_sorted_file_with_a_wild_cell(name, rows, offset, seed):
    rng = np.random.default_rng(seed)
    X, queries = rng.normal(size=(rows, 3)), rng.normal(size=(500, 3))
    y = X @ [3, 1.5, 0] - offset > rng.logistic(size=rows)
    X[rng.integers(rows), 0] = 9999
    found = chances(name, X[y.argsort()], np.sort(y), queries)
    # Each query counts as both classes, by its true probability, so that its label adds no noise.
    true = expit(queries @ [3, 1.5, 0] - offset)
    both, weights = np.repeat([1, 0], 500), np.r_[true, 1 - true]
    least = 0.65 if name == "scalar_pfn" and offset else 0.85  # the ablation is weak by design
    assert roc_auc_score(both, np.tile(found, 2), sample_weight=weights) > least
    assert 0.4 < found.mean() / true.mean() < 2
    losses = [log_loss(both, np.resize(p, 1000), sample_weight=weights) for p in (found, y.mean())]
    assert losses[0] < losses[1]


@pytest.mark.parametrize("name", ["gram_pfn", "rank_pfn"])
def test_probabilities_fall_below_the_share_of_each_of_two_very_rare_classes(name):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y = np.digitize(X[:, 0], [-2.7, 2.7])
    found = make_model(name).fit(X, y).predict_proba([[0, 0, 0], [-3.2, 0, 0], [3.2, 0, 0]])
    assert (found[0, ::2] < np.bincount(y)[::2] / 2000 / 4).all()
    assert found.argmax(axis=1).tolist() == [1, 0, 2]


@given(
    st.integers(0, 2**32), st.sampled_from([30, 1000]), st.sampled_from([0, 0.05]), st.booleans()
)
def test_wild_cells_leave_the_other_cells_apart_whatever_their_sign(seed, rows, share, is_sparse):
    rng, wild = np.random.default_rng(seed), 1 if is_sparse else max(1, int(share * rows))
    cells = np.arange(rows) >= 0.98 * rows - 1 if is_sparse else rng.normal(size=rows)
    dirty = pd.DataFrame(np.r_[cells, np.full(wild, 10 ** rng.uniform(3, 300))])
    scores = Encoder(Intake()).fit(dirty)[:, 0]
    assert scores[:rows].std() > 0.25
    np.testing.assert_array_equal(scores[:rows].argsort(stable=True), cells.argsort(stable=True))
    np.testing.assert_allclose(Encoder(Intake()).fit(5 - 3 * dirty)[:, 0], -scores, atol=1e-9)


@pytest.mark.parametrize(
    "name", ["logistic", "mlp", "xgboost_tuned", "gram_pfn", "rank_pfn", "hydra_pfn_small_ensemble"]
)
@settings(max_examples=2)
@given(seed=st.integers(0, 2**32))
def test_copies_of_rows_count_only_towards_the_share_of_their_class(name, seed):
    X, y, queries = ordinary_table()
    copies = np.random.default_rng(seed).integers(1, 4, len(X)) + 3 * y.to_numpy()
    rows = np.arange(len(X)).repeat(copies)
    found, once = chances(name, X.iloc[rows], y.iloc[rows], queries), plain_chances(name)
    odds = copies[y].mean() / copies[~y].mean()
    np.testing.assert_allclose(found, once * odds / (once * odds + 1 - once), atol=1e-6)


def test_rows_that_merely_agree_are_not_copies():
    rng = np.random.default_rng(0)
    grid = pd.DataFrame(rng.integers(2, size=(1000, 6)))
    doses = pd.DataFrame(rng.normal(size=(100, 4)).repeat(10, axis=0))
    idle = pd.DataFrame(rng.normal(size=(1000, 30)) * (np.arange(1000) < 700)[:, None])
    few = pd.DataFrame(rng.normal(size=(20, 4)).repeat(50, axis=0))
    responses = (doses[0] > rng.logistic(size=1000)).to_numpy(int)
    assert not is_copy(grid, grid.sum(axis=1).to_numpy() % 2).any()
    assert not is_copy(doses, responses).any()
    assert not is_copy(idle, (idle[0] > 0).to_numpy(int)).any()
    assert not is_copy(few, (few[0] > 0).to_numpy(int)).any()
    assert is_copy(pd.concat([doses] * 2), np.tile(responses, 2)).sum() == 1000


def test_by_default_a_model_gets_z_scores_of_flags_and_bare_it_gets_the_table():
    X, y = blobs()
    X = 10.0 * (X > 0.5) + 3
    scores = (X - X.mean(0)) / X.std(0)
    for options, table in (({}, scores), ({"encode": None}, scores), ({"encode": False}, X)):
        found = clone(make_model("logistic", **options)).fit(X, y).predict_proba(X)
        expected = LogisticRegression(max_iter=1000).fit(table, y).predict_proba(table)
        np.testing.assert_allclose(found, expected, atol=1e-6)
    with pytest.raises(TabsymError, match="encode must be"):
        make_model("logistic", encode="yes")
    with pytest.raises(ValueError, match="NaN"):
        make_model("column_pfn", encode=False).fit(X, y).predict_proba(X * np.nan)


def encoded(training, later):
    encoder = Encoder()
    return encoder.fit(pd.DataFrame({"c": training}))[:, 0], encoder(pd.DataFrame({"c": later}))[
        :, 0
    ]


DAYS = ["2020-01-31", "2021-06-01", "2019-12-24"]


@pytest.mark.parametrize(
    ("training", "later"),
    [
        (["1", "2", "3+"], [1.0, 2.0]),
        (["01", "10", "x"], [1, 10]),
        (pd.Categorical([1, 2, 3]), ["1", "2.0"]),
        (pd.Series([1, "two", 2.5], dtype=object), ["1", "two"]),
        ([True, False, True], ["True", "FALSE"]),
        (["True", "False", "?"], [True, False]),
        ([True, False, None], [1, 0]),
        ([1.5, 2, 4], ["1.5", " 2"]),
        ([1, 0, 4], pd.Categorical([True, False])),
        (pd.to_datetime(DAYS), DAYS[:2]),
        (DAYS, pd.to_datetime(DAYS[:2]).date),
        (pd.to_datetime(DAYS).to_period("D"), pd.to_datetime(DAYS[:2], utc=True)),
        ([f"{n}.5" for n in range(40)], [0.5, 1.5]),
    ],
)
def test_prediction_follows_the_types_of_training(training, later):
    known, found = encoded(training, later)
    np.testing.assert_allclose(found, known[:2])
    assert found[0] != found[1]


@pytest.mark.parametrize(
    ("training", "later"),
    [
        ([1.5, 2.5], ["large"]),
        (["low", "high"], [0]),
        ([True, False], ["perhaps"]),
        (pd.to_datetime(DAYS), ["01/02/2020"]),
        (pd.to_datetime(DAYS), [43_000]),
        ([1.5, 2.5], pd.to_datetime(DAYS)),
    ],
)
def test_a_column_that_cannot_be_reconciled_is_named(training, later):
    with pytest.raises(TabsymError, match="Column 'c' held"):
        encoded(training, later)


@pytest.mark.parametrize(
    ("training", "later"),
    [
        ([np.nan, np.nan], ["late"]),
        (["a", "b"], ["new"]),
        ([1.0, 3.0], [np.inf]),
        ([0.3, 0.1 + 0.2], [0.31]),
        (np.float32([0.3, np.nextafter(np.float32(0.3), 1)]), [0.31]),
    ],
)
def test_what_says_nothing_becomes_the_mean(training, later):
    assert encoded(training, later)[1] == 0


def test_small_differences_beside_a_large_offset_are_kept_and_no_cell_swamps_its_row():
    seconds = pd.to_datetime(1_700_000_000 + np.arange(40), unit="s")
    y = np.arange(40) > 20
    assert make_model("xgboost").fit(X := pd.DataFrame({"t": seconds}), y).score(X, y) == 1
    assert encoded([1e-17, -1e-17], [0.01])[1] == 5
    np.testing.assert_allclose(encoded([1e200, -1e200], [0.0])[0], [1, -1])


def stores(levels, rows, rng):
    rate, store = rng.choice([0.1, 0.9], levels), rng.permutation(np.arange(rows) % levels)
    X = pd.DataFrame({"store": [f"s{n}" for n in store], "x": rng.normal(size=rows).round(1)})
    return X, rng.random(rows) < rate[store], rate[store]


@pytest.mark.parametrize("levels", [33, 100])
@pytest.mark.parametrize("name", ["rank_pfn", "logistic"])
def test_many_levels_carry_their_signal(name, levels):
    X, y, rate = stores(levels, 1300, np.random.default_rng(0))
    found = roc_auc_score(y[900:], chances(name, X[:900], y[:900], X[900:]))
    assert found > roc_auc_score(y[900:], rate[900:]) - 0.03


def test_many_levels_of_noise_leak_no_label():
    rng, (X, y) = np.random.default_rng(0), blobs(rows=800, features=2)
    X = pd.DataFrame(X).add_prefix("x").assign(code=rng.integers(200, size=800).astype(str))
    with_it, without = (
        roc_auc_score(y[1::2], chances("rank_pfn", t[::2], y[::2], t[1::2]))
        for t in (X, X.iloc[:, :2])
    )
    assert with_it > without - 0.01
    with pytest.warns(TabsymWarning, match="'code' has no value twice"):
        make_model("rank_pfn").fit(X[::8].assign(code=[f"r{n}" for n in range(100)]), y[::8])


def many_categories(rows, columns, rng):
    """Each column has 12 levels and a weak effect."""
    codes = rng.integers(12, size=(rows, columns))
    effects = rng.normal(scale=0.6, size=(12, columns))[codes, np.arange(columns)]
    return pd.DataFrame(codes).astype(str), effects.sum(axis=1) > rng.logistic(size=rows)


@pytest.mark.parametrize("name", ["gram_pfn", "rank_pfn"])
def test_many_categories_take_few_columns_and_score_as_their_indicators_do(name):
    X, y = many_categories(2800, 25, np.random.default_rng(0))
    assert Encoder(make_model(name).intake).fit(X, y.astype(int)).shape[1] < 80
    indicators = pd.get_dummies(X)
    peer = LogisticRegression().fit(indicators[:800], y[:800]).predict_proba(indicators[800:])
    found = chances(name, X[:800], y[:800], X[800:])
    assert roc_auc_score(y[800:], found) > roc_auc_score(y[800:], peer[:, 1]) - 0.03


@settings(max_examples=3)
@given(seed=st.integers(0, 2**32), share=st.sampled_from([0.03, 1]))
def test_rank_pfn_keeps_its_invariances_with_many_categories_copies_and_a_rare_class(seed, share):
    rng = np.random.default_rng(seed)
    X, y = many_categories(220, 24, rng)
    y &= y.cumsum() < share * 200
    moved = X.apply(
        lambda c: c.map(dict(zip(c.unique(), rng.permutation(c.unique()), strict=True)))
    )
    moved, rows = moved[rng.permutation(24)], np.arange(240) % 200
    order = rng.permutation(rows)
    expected = chances("rank_pfn", X.iloc[rows], y[rows], X[200:])
    found = 1 - chances("rank_pfn", moved.iloc[order], ~y[order], moved[200:])
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("sample_rows", [forest.SAMPLE_ROWS, 100])
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32))
def test_rank_pfn_keeps_its_invariances_with_many_levels_and_on_a_long_table(sample_rows, seed):
    rng = np.random.default_rng(seed)
    X, y, _ = stores(40, 260, rng)
    names = dict(zip(X.store.unique(), rng.permutation(X.store.unique()), strict=True))
    moved = X.assign(store=X.store.map(names), x=-np.exp(X.x))[["x", "store"]]
    order = rng.permutation(240)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forest, "SAMPLE_ROWS", sample_rows)
        expected = chances("rank_pfn", X[:240], y[:240], X[240:])
        found = 1 - chances("rank_pfn", moved.iloc[order], ~y[order], moved[240:])
    np.testing.assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize(
    "name", ["hydra_pfn_joint_small", "mamba_pfn_joint_small", "mamba2_pfn_joint_small"]
)
def test_the_joint_readout_does_not_collapse_on_a_large_batch(name):
    X = np.random.default_rng(0).normal(size=(20_200, 10))
    model = make_model(name).fit(X[:200], (y := X[:, 0] > 0)[:200])
    in_small_batches = np.mean(
        [model.score(X[n:][:200], y[n:][:200]) for n in range(200, 4000, 200)]
    )
    assert model.score(X[200:], y[200:]) > in_small_batches - 0.04


def test_models_that_were_pickled_with_the_encoders_of_format_1_predict_as_they_did():
    file = Path(__file__).with_name("released") / "version_1/encoding_models.pickle.xz"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fitted = pickle.loads(lzma.decompress(file.read_bytes()))
    assert len(fitted) == 7
    for name, (model, X, y, queries, expected) in fitted.items():
        np.testing.assert_allclose(model.predict_proba(queries), expected, atol=1e-5, err_msg=name)
        assert clone(model).fit(X, y).score(X, y) > 0.7, name


@pytest.mark.parametrize("name", ["hydra_pfn", "tabicl_small"])
def test_a_pickle_from_another_installation_takes_this_ones_checkpoint_but_keeps_a_users(name):
    def reopened(checkpoint):
        return pickle.loads(pickle.dumps(make_model(name, checkpoint=checkpoint))).checkpoint

    shipped = f"/elsewhere/site-packages/tabsym/weights/{name}.safetensors"
    assert reopened(shipped) == published_checkpoint(name)
    own = f"/elsewhere/weights/{name}.safetensors"
    assert str(reopened(own)) == own
