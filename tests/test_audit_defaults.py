"""What an audit finds and explains unasked, and valid input that it must take."""

import ast
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC

import tabsym
from audited import Bootstrapped, Centroids, verdicts
from tabsym.cli.main import main
from tabsym.evaluation.seeds import set_seeds
from tabsym.symmetries import SYMMETRIES
from tabsym.tables import load_table

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(90, 3)), columns=list("abc"))
TOWNS = X.assign(town=RNG.choice(list("pqrs"), 90))
y = (X.a + (TOWNS.town == "q") + RNG.normal(size=90) > 0).astype(int)
CANCER, DIAGNOSES = (part[::3] for part in load_breast_cancer(return_X_y=True))
CANCER = StandardScaler().fit_transform(CANCER)


def with_towns(step, model=None):
    columns = make_column_transformer((step, ["town"]), remainder="passthrough")
    return make_pipeline(columns, model or Centroids())


def test_category_names_are_tried_where_the_model_reads_a_category():
    found = verdicts(tabsym.audit(with_towns(OrdinalEncoder()), TOWNS, y, draws=5))
    assert found == dict.fromkeys(SYMMETRIES, "invariant") | {"category_names": "sensitive"}
    with pytest.raises(AssertionError, match="not invariant to category_names"):
        tabsym.assert_invariant(with_towns(OrdinalEncoder()), TOWNS, y, "default", draws=5)
    dropped = tabsym.audit(with_towns("drop"), TOWNS, y, draws=5)
    assert (list(verdicts(dropped)), "category_names" in str(dropped)) == (list(SYMMETRIES), False)


def test_dates_in_text_are_not_names():
    table = X.assign(day=pd.date_range("2020-01-01", periods=9).astype(str).repeat(10))
    result = tabsym.audit(tabsym.make_model("logistic"), table, y, symmetries="category_names")
    assert verdicts(result) == {"category_names": "not_applicable"}


def test_the_fewest_draws_for_six_symmetries_still_find_a_seventh():
    class Touchy(Centroids):
        def fit(self, X, y):
            self.mark = np.asarray(X)[:9] @ [1, 2, 3, 4] @ np.asarray(y + 0.5)[:9]

        def predict_proba(self, X):
            chance = np.full(len(X), 0.5 + np.sin(self.mark + len(X)) / 4)
            return np.c_[chance, 1 - chance]

    with pytest.warns(tabsym.errors.TabsymWarning, match="Encoder"):
        result = tabsym.audit(Touchy(), TOWNS, y, draws=5)
    assert result.summary.verdict.tolist() == ["sensitive"] * 7
    assert "The encoder in front" in result.summary.note[6]


def test_every_summary_ends_with_what_applied_and_was_not_tried(tmp_path):
    model, six = with_towns(OneHotEncoder()), list(SYMMETRIES)
    result = tabsym.audit(model, TOWNS, y, symmetries=six[1:], draws=5)
    untried = ["rotation", "column_scale", "monotone", "category_names", "query_columns"]
    assert " ".join(str(result).split()).endswith(f": {', '.join(untried)}.")
    assert f"{', '.join(untried)}.</p>" in result._repr_html_()
    result.save(tmp_path / "audit.parquet")
    assert load_table(tmp_path / "audit.parquet")[1]["untried"] == {"Pipeline": untried}

    models, tables = {"c": Centroids(), "r": Ridge()}, {"t": (X.to_numpy(), y)}
    end = str(tabsym.compare(models, tables, draws=5)).split("\n\n")[-1]
    assert re.fullmatch(r".* for c .*monotone\.\n.* for r .*target_scale\.", end, re.DOTALL)
    assert "Applicable" not in str(tabsym.audit(Centroids(), X, y, symmetries="all", draws=6))


@pytest.mark.parametrize(
    ("model", "symmetry"),
    [
        (LogisticRegression(), "rotation"),
        (Lasso(0.01, max_iter=50), "column_order"),
        (SVC(), "row_order"),
        (make_pipeline(StandardScaler(), SVC()), "label_order"),
        (Lasso(0.01, tol=1e-3), "column_order"),
        (LogisticRegression(solver="sag", C=0.01, tol=1e-2), "row_order"),
    ],
)
def test_a_solvers_tolerance_is_named_with_a_value_that_passes(model, symmetry):
    with pytest.raises(AssertionError, match="stops too early") as failure:
        tabsym.assert_invariant(model, CANCER, DIAGNOSES, symmetry, draws=4)
    named = re.findall(r"(\w+)=([\de.-]+)", str(failure.value).splitlines()[0])
    passing = clone(model).set_params(**{name: ast.literal_eval(value) for name, value in named})
    tabsym.assert_invariant(passing, CANCER, DIAGNOSES, symmetry, draws=4)


def test_the_tolerance_is_the_first_remedy_and_is_not_blamed_for_a_real_break():
    options = {"draws": 4, "remedies": True}
    first = tabsym.audit(SVC(), CANCER, DIAGNOSES, symmetries="row_order", **options).remedies.iloc[
        0
    ]
    assert (first.remedy, first.verdict, first.recommended) == ("tol", "invariant", True)
    row = tabsym.audit(
        Lasso(0.05), CANCER, DIAGNOSES, symmetries="rotation", **options
    ).summary.iloc[0]
    assert (row.verdict, row.note) == ("sensitive", "")


@pytest.mark.parametrize(
    ("symmetry", "settings"),
    [
        ("row_order", {"subsample": 0.6, "subsample_freq": 1, "bagging_seed": 7}),
        ("column_order", {"colsample_bytree": 0.4, "feature_fraction_seed": 7}),
    ],
)
def test_lightgbms_specific_seeds_are_seeds(symmetry, settings):
    model = LGBMClassifier(n_estimators=5, min_child_samples=5, n_jobs=1, verbose=-1, **settings)
    result = tabsym.audit(model, X.to_numpy(), y, symmetries=symmetry, draws=5)
    assert verdicts(result) == {symmetry: "within_noise"}


@pytest.mark.parametrize(
    "settings",
    [
        {"shuffle_seed": 3},
        {"splitSeed": 3},
        {"init_random_state": 3},
        {"rng": np.random.default_rng(3)},
        {"params": {"bagging_seed": 3}},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_a_seed_of_any_spelling_is_renewed(settings):
    class Spelt:
        def fit(self, X, y):
            (seed,) = vars(self).get("params", vars(self)).values()
            self.predict_proba = Bootstrapped(seed).fit(X, y).predict_proba

    vars(model := Spelt()).update(settings)
    assert verdicts(tabsym.audit(model, X, y, symmetries="row_order")) == {
        "row_order": "within_noise"
    }


def test_a_seed_in_the_grid_of_a_search_is_renewed():
    grid = {"bootstrapped__random_state": [42]}
    search = GridSearchCV(make_pipeline(Bootstrapped()), grid, scoring="neg_log_loss", cv=2)
    found = tabsym.audit(search, X, y, symmetries="row_order", draws=4)
    assert found.summary.noise_max_change[0] > 0.01


def test_what_only_looks_like_a_seed_is_left_alone():
    others = {"fix_seed": True, "n_seeds": 3, "seed_size": 2, "class_weight": {"seed": 4}}
    vars(model := type("Plain", (), {"fit": None})()).update(others, a_seed=0, b_seed=0)
    assert set_seeds(model, lambda _: 1) == 1
    assert vars(model).items() >= others.items()
    assert len({0, model.a_seed, model.b_seed}) == 3


@pytest.mark.parametrize("wrap", [clone, make_pipeline, tabsym.Canonical])
def test_a_model_that_has_its_methods_only_once_fitted(wrap):
    stack = wrap(StackingClassifier([("a", GaussianNB())], cv=2))
    result = tabsym.audit(stack, X, y, symmetries="query_batch")
    assert (result.output.method, *result.summary.verdict) == ("predict_proba", "invariant")
    stack = wrap(StackingRegressor([("a", Ridge())], cv=2))
    tabsym.assert_invariant(stack, X, X.a + y, "query_batch")


def test_a_search_that_loses_a_method_once_fitted():
    search = GridSearchCV(make_pipeline(GaussianNB()), {"gaussiannb": [SVC()]}, cv=2)
    assert tabsym.audit(search, X, y, symmetries="query_batch").output.method == "decision_function"


def test_other_processes_get_scikit_learns_configuration():
    by_name = make_column_transformer((StandardScaler(), ["a", "b"]))
    model = make_pipeline(SimpleImputer(), by_name, GaussianNB())
    with sklearn.config_context(transform_output="pandas"):
        tabsym.assert_invariant(model, X, y, "row_order", n_jobs=2, draws=4)


LISTS = [["red"], ["red", "old"], []] * 30


@pytest.mark.parametrize(
    "cells",
    [
        LISTS,
        [None, {"red": 1}, {"old"}] * 30,
        [np.arange(n % 3) for n in range(90)],
        pd.array(LISTS, pd.ArrowDtype(pa.list_(pa.string()))),
    ],
    ids=["lists", "dicts and sets", "arrays", "arrow"],
)
def test_a_column_of_collections_changes_nothing_for_a_model_that_ignores_it(cells):
    model = make_pipeline(make_column_transformer(("passthrough", list(X))), Centroids())
    table, expected = X.assign(tags=pd.Series(cells)), model.fit(X, y).predict_proba(X)
    found = verdicts(tabsym.audit(model, table, y, symmetries=["row_order", "category_names"]))
    assert found == {"row_order": "invariant", "category_names": "not_applicable"}
    for wrapped in (tabsym.Canonical(model), tabsym.OrbitAverage(model, "rotation", 2)):
        np.testing.assert_allclose(wrapped.fit(table, y).predict_proba(table), expected)


@pytest.mark.parametrize("more", ["", "--task regression"])
def test_a_continuous_target_is_told_an_option_that_works(more, tmp_path, capfd):
    X.to_csv(path := tmp_path / "table.csv", index=False)
    line = f"audit {path} --target a --symmetries query_batch"
    assert main(f"{line} --model xgboost {more}".split()) == 2
    option = re.search(r"--model [\w:]+", capfd.readouterr().err)[0]
    assert main(f"{line} {option} --param n_estimators=2 --param n_jobs=1".split()) == 0
