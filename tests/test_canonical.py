"""Canonical, checked by fitting again to reordered and renamed tables."""

import lzma
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge
from sklearn.model_selection import FixedThresholdClassifier, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import tabsym
from tabsym import Canonical, TabsymError
from tabsym.errors import TabsymWarning
from test_estimator_checks import failures

pytestmark = pytest.mark.filterwarnings("error::tabsym.errors.TabsymWarning")


class Touchy(ClassifierMixin, BaseEstimator):
    """Its prediction changes with any change to anything that it is given."""

    def fit(self, X, y, sample_weight=None):
        self.classes_ = np.unique(y)
        self.seen_ = repr((self.cells(X), list(y), sample_weight is None or list(sample_weight)))
        return self

    def cells(self, X):
        return np.asarray(X, dtype=object).tolist(), list(getattr(X, "index", ()))

    def predict_proba(self, X):
        rng = np.random.default_rng(list(repr((self.seen_, self.cells(X))).encode()))
        return rng.dirichlet(np.ones(len(self.classes_)), len(X))

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def mixed_table(rows, rng):
    return pd.DataFrame(
        {
            "count": rng.integers(3, size=rows),
            "size": rng.choice([0.5, 2.0, np.nan], rows),
            "town": pd.Series(rng.choice(["a", "b", "c", None], rows)),
            "kind": pd.Categorical(rng.choice([10, 20, 30], rows)),
            "flag": rng.random(rows) < 0.5,
            "day": pd.to_datetime(rng.integers(2, size=rows), unit="D"),
            "empty": np.nan,
            "blank": np.nan,
        }
    )


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(4, 30), st.booleans())
def test_any_order_and_any_names_give_the_same_prediction(seed, rows, as_array):
    rng = np.random.default_rng(seed)
    again = np.r_[np.arange(rows), rng.integers(rows, size=4)]  # duplicate rows
    X, queries = mixed_table(rows, rng).iloc[again], mixed_table(8, rng)
    y, weights = rng.permutation(np.arange(rows) % 3)[again], rng.integers(1, 3, len(again))
    order, columns, new_class = (rng.permutation(n) for n in (len(X), X.shape[1], 3))
    towns = dict(zip("abc", rng.permutation(["x", "a", "zz"]), strict=True))
    kinds = dict(zip([10, 20, 30], rng.permutation([5, 10, 7]).tolist(), strict=True))

    def plain(table):
        return table.drop(columns="kind").to_numpy() if as_array else table

    def changed(table):
        kind = pd.Categorical(table.kind.astype(int).map(kinds))
        return plain(table.assign(town=table.town.map(towns), kind=kind).iloc[:, columns])

    try:
        first = Canonical(Touchy()).fit(plain(X), y, sample_weight=weights)
    except TabsymWarning:
        assume(False)
    names = np.array(["no", "perhaps", "yes"])[new_class]
    second = Canonical(Touchy())
    second.fit(changed(X.iloc[order]), names[y[order]], sample_weight=weights[order])

    found = second.predict_proba(changed(queries))[:, new_class]
    np.testing.assert_array_equal(found, first.predict_proba(plain(queries)))
    assert list(second.predict(changed(queries))) == list(names[first.predict(plain(queries))])


def test_a_model_that_needs_no_repair_predicts_as_before():
    X, y = load_wine(return_X_y=True, as_frame=True)
    X["band"] = pd.cut(X.alcohol, 3, labels=False).map({0: "low", 1: "mid", 2: "high"})
    y, weights = y.map({0: "c", 1: "a", 2: "b"}), np.linspace(0.1, 3, len(y))
    one_hot = (OneHotEncoder(handle_unknown="ignore"), ["band"])
    model = make_pipeline(
        make_column_transformer(one_hot, remainder=StandardScaler()),
        LogisticRegression(tol=1e-10, max_iter=1000),
    )
    queries = X.assign(band=["new", *X.band[1:]])
    for rows in (y == y, y != "b"):
        arguments = {"logisticregression__sample_weight": weights[rows]}
        repaired = pickle.loads(pickle.dumps(Canonical(model).fit(X[rows], y[rows], **arguments)))
        model.fit(X[rows], y[rows], **arguments)
        assert list(repaired.predict(queries)) == list(model.predict(queries))
        for method in ("predict_proba", "decision_function"):
            found, expected = (getattr(one, method)(queries) for one in (repaired, model))
            np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_the_loss_of_a_row_leaves_the_form_as_it_was(seed, form):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(1200, 6))).add_prefix("x").assign(plan=list("abcdef") * 200)
    y = rng.permutation(np.arange(1200) % 3)  # every class and level is as common as the others

    class Keeping(Touchy):
        def fit(self, X, y):
            self.classes_, self.rows_ = np.unique(y), np.c_[X, y].tolist()
            self.coef_ = np.ones(7)

    whole = Canonical(Keeping()).fit(form(X), y).model_.rows_
    for gone in range(3):
        rows = Canonical(Keeping()).fit(form(X.drop(gone)), np.delete(y, gone)).model_.rows_
        kept = set(map(tuple, rows))
        assert rows == [row for row in whole if tuple(row) in kept]


def test_a_rare_levels_code_does_not_give_its_label_away():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=600), "who": rng.integers(300, size=600).astype(str)})
    codes = make_column_transformer((OrdinalEncoder(), ["who"]), remainder="passthrough")
    y = rng.integers(2, size=600)
    assert Canonical(make_pipeline(codes, LogisticRegression())).fit(X, y).score(X, y) < 0.58


@pytest.mark.parametrize("seed", [0, None])
def test_a_dropped_column_decides_nothing_and_is_not_kept(seed):
    X, y = load_wine(return_X_y=True, as_frame=True)
    chosen = make_column_transformer(("passthrough", list(X)))
    model = Canonical(
        make_pipeline(chosen, RandomForestClassifier(3, max_depth=2, random_state=seed))
    )
    model.fit(X.assign(email=[f"secret{n}@a.org" for n in X.index], age=X.index % 7), y)
    assert b"secret" not in pickle.dumps(model)
    found = model.predict_proba(X)
    assert np.array_equal(found, model.fit(X, y).predict_proba(X)) == (seed == 0)


def test_released_pickles_predict_as_they_did():
    """Commit 4c21642 wrote them."""
    path = Path(__file__).parent / "released/remedies_4c21642.pickle.xz"
    for name, (model, queries, expected) in pickle.loads(
        lzma.decompress(path.read_bytes())
    ).items():
        np.testing.assert_allclose(model.predict_proba(queries), expected, atol=1e-9, err_msg=name)


def test_a_regressor_is_repaired():
    X, y = load_diabetes(return_X_y=True)
    model = Canonical(RandomForestRegressor(3, random_state=0))
    expected = model.fit(X, y).predict(X)
    np.testing.assert_array_equal(model.fit(X[::-1, ::-1], y[::-1]).predict(X[:, ::-1]), expected)
    assert model.score(X[:, ::-1], y) > 0.7


def test_columns_that_are_equal_in_training_may_differ_in_a_query():
    X, y = np.c_[np.arange(6.0), np.zeros((6, 2))], [0, 0, 1, 0, 1, 1]
    query = np.array([[1.0, 5.0, 7.0]])
    first = Canonical(Touchy()).fit(X, y).predict_proba(query)
    second = Canonical(Touchy()).fit(X[:, ::-1], y).predict_proba(query[:, ::-1])
    np.testing.assert_array_equal(first, second)


def test_only_what_is_listed_is_changed():
    X, y = load_wine(return_X_y=True)
    fitted = Canonical(Touchy(), ["column_order"]).fit(X, y).model_
    assert repr(list(y)) in fitted.seen_
    fitted = Canonical(Ridge(), "row_order").fit(X, y).model_
    np.testing.assert_allclose(fitted.coef_, Ridge().fit(X, y).coef_)


def test_the_audit_agrees():
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"x": rng.normal(size=80), "town": rng.choice(list("abcd"), 80)})
    codes = make_column_transformer((OrdinalEncoder(), ["town"]), remainder="passthrough")
    model = Canonical(make_pipeline(codes, RandomForestClassifier(3)))
    four = ["row_order", "column_order", "label_order", "category_names"]
    result = tabsym.audit(model, X, rng.integers(2, size=80), symmetries=four, draws=5)
    assert result.summary.max_change.tolist() == [0] * 4


def test_xgboost_takes_its_categories_and_a_new_level():
    X = pd.DataFrame({"town": pd.Categorical(list("aaabbbbccccc") * 5)})
    model = Canonical(XGBClassifier(n_estimators=5, enable_categorical=True))
    queries = pd.DataFrame({"town": pd.Categorical(["b", "a", "new"])})
    assert list(model.fit(X, X.town == "b").predict(queries)[:2]) == [True, False]


@pytest.mark.parametrize(
    ("X", "y", "named"),
    [
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1], r"the columns \[0, 1\]"),
        ([[0], [0]], ["no", "yes"], r"the classes \['no', 'yes'\]"),
        (pd.DataFrame({"id": ["a", "b", "c"]}), [0, 0, 1], r"levels \['a', 'b'\] of column 'id'"),
    ],
)
def test_a_tie_is_named(X, y, named):
    with pytest.warns(TabsymWarning, match=named):
        Canonical(Touchy()).fit(X, y)


@pytest.mark.parametrize(
    ("model", "arguments", "reason"),
    [
        (make_pipeline(make_column_transformer(("drop", [0])), SVC()), {}, "columns by position"),
        (SVC(class_weight={0: 3}), {}, "`class_weight` names a class"),
        (FixedThresholdClassifier(SVC(), threshold=0.9), {}, "`threshold` names a class"),
        (make_pipeline(OrdinalEncoder(categories=[["a"]]), SVC()), {}, "names levels"),
        (make_pipeline(SimpleImputer(missing_values="?"), SVC()), {}, "names a level"),
        (make_pipeline(CountVectorizer(), SVC()), {}, "reads the words"),
        (LogisticRegressionCV(cv=TimeSeriesSplit()), {}, "rows by position"),
        (DecisionTreeClassifier(monotonic_cst=[1, 0]), {}, "`monotonic_cst`"),
        (XGBClassifier(), {"eval_set": ["a file"]}, "`eval_set` of fit"),
        (FrozenEstimator(SVC().fit([[0], [1]], [0, 1])), {}, "frozen"),
    ],
)
def test_a_setting_that_would_change_its_meaning_is_refused(model, arguments, reason):
    with pytest.raises(TabsymError, match=reason):
        Canonical(model).fit([[0, 1], [2, 3], [4, 5]], [0, 1, 1], **arguments)


def test_such_a_setting_is_kept_if_its_symmetry_is_left_out():
    X, y = load_wine(return_X_y=True)
    model = Canonical(SVC(class_weight={2: 1000}), ["row_order", "column_order"])
    assert list(model.fit(X, y).predict(X)) == list(model.model.fit(X, y).predict(X))
    with pytest.raises(TabsymError, match="Canonical repairs 'rotation'"):
        Canonical(SVC(), ["rotation"]).fit(X, y)


@pytest.mark.parametrize("model", [LogisticRegression(), Ridge()], ids=repr)
def test_it_passes_the_estimator_checks(model):
    with warnings.catch_warnings(action="ignore"):
        assert failures(Canonical(model)) == {}
