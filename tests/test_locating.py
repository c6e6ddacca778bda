"""Faults planted in pipelines, behind and before innocent steps."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)

import tabsym
from audited import Bootstrapped, Centroids

RNG = np.random.default_rng(0)
NUMBERS = pd.DataFrame(RNG.normal(size=(90, 3)), columns=["a", "b", "c"])
MIXED = NUMBERS.assign(town=RNG.choice(["p", "q", "r", "s"], 90))
Y = (NUMBERS.a + (MIXED.town == "q") + RNG.normal(size=90) > 0).astype(int)


class FirstRows(StandardScaler):
    def fit(self, X, y=None):
        return super().fit(X[:10])


class RandomRows(StandardScaler):
    def __init__(self, random_state=None):
        super().__init__()
        self.random_state = random_state

    def fit(self, X, y=None):
        return super().fit(X[np.random.default_rng(self.random_state).permutation(len(X))[:55]])


class FirstRowsModel(Centroids):
    def fit(self, X, y):
        rows = np.concatenate([np.flatnonzero(np.asarray(y) == c)[:3] for c in (0, 1)])
        return super().fit(np.asarray(X)[rows], np.asarray(y)[rows])


class FavoursTheFirst(Centroids):
    def predict_proba(self, X):
        return super().predict_proba(X) / 2 + [0.5, 0]


def row_of(steps, symmetry, X=NUMBERS, y=Y):
    result = tabsym.audit(Pipeline(steps), X, y, symmetries=symmetry, draws=4)
    return result.summary.iloc[0]


def first_column(X):
    return np.asarray(X) * [3, 1, 1]


FAULTS = {
    "row_order": FirstRows(),
    "column_order": FunctionTransformer(first_column),
    "query_batch": FunctionTransformer(lambda X: X - X.mean(axis=0)),
    "sign_flip": FunctionTransformer(lambda X: np.maximum(X, 0)),
    "rotation": MinMaxScaler(),
}


@pytest.mark.parametrize("symmetry", FAULTS)
@pytest.mark.parametrize("place", [0, 2])
def test_a_planted_fault_is_found(symmetry, place):
    steps = [("impute", SimpleImputer()), ("skip", "passthrough"), ("again", SimpleImputer())]
    steps.insert(place, ("planted", FAULTS[symmetry]))
    row = row_of([*steps, ("model", Centroids())], symmetry)
    assert (row.verdict, row.source) == ("sensitive", "planted")
    assert "`planted`" in row.note


@pytest.mark.parametrize(
    ("symmetry", "scaler", "model"),
    [
        ("row_order", StandardScaler(), FirstRowsModel()),
        ("label_order", StandardScaler(), FavoursTheFirst()),
        ("column_scale", StandardScaler(with_std=False), Centroids()),
        ("monotone", StandardScaler(), Centroids()),
        ("target_scale", StandardScaler(), Lasso(0.1)),
    ],
)
def test_the_last_step_is_found_behind_innocent_ones(symmetry, scaler, model):
    y = NUMBERS.a + Y if symmetry == "target_scale" else Y
    steps = [("impute", SimpleImputer()), ("scale", scaler), ("model", model)]
    assert row_of(steps, symmetry, y=y).source == "model"


def columns(numbers, text):
    inner = Pipeline([("impute", SimpleImputer()), ("scale", numbers)])
    return ColumnTransformer([("numbers", inner, ["a", "b", "c"]), ("text", text, ["town"])])


@pytest.mark.parametrize(
    ("symmetry", "prepare", "source"),
    [
        ("row_order", columns(FirstRows(), OrdinalEncoder()), "prepare__numbers__scale"),
        ("category_names", columns(StandardScaler(), OrdinalEncoder()), "prepare__text"),
        ("category_names", columns(MinMaxScaler(), OneHotEncoder(drop="first")), "prepare__text"),
        ("query_batch", columns(FAULTS["query_batch"], OneHotEncoder()), "prepare__numbers__scale"),
    ],
)
def test_it_looks_inside(symmetry, prepare, source):
    assert row_of([("prepare", prepare), ("model", Centroids())], symmetry, MIXED).source == source


def test_it_looks_inside_a_union_and_a_last_step_that_is_a_pipeline():
    union = FeatureUnion([("fine", StandardScaler()), ("planted", FirstRows())])
    inner = Pipeline([("both", union), ("model", Centroids())])
    row = row_of([("impute", SimpleImputer()), ("rest", inner)], "row_order")
    assert row.source == "rest__both__planted"
    assert 'Canonical(model, symmetries=["row_order"])' in row.note


def test_a_choice_of_columns_by_position_is_the_choosers_fault():
    pick = ColumnTransformer([("scale", StandardScaler(), [0, 1])])
    row = row_of([("pick", pick), ("model", Centroids())], "column_order")
    assert row.source == "pick"
    assert "by position" in row.note
    assert "Canonical" not in row.note


def test_the_step_that_drops_the_names_is_found():
    steps = [("array", FunctionTransformer(np.asarray)), ("scale", StandardScaler())]
    assert row_of([*steps, ("model", Centroids())], "query_columns").source == "array"


def test_a_change_that_a_later_step_undoes_is_not_blamed():
    one_hot = OneHotEncoder(sparse_output=False)
    first = FunctionTransformer(lambda X: X[:, :1])
    steps = [("codes", OrdinalEncoder()), ("hot", one_hot), ("first", first), ("m", Centroids())]
    assert row_of(steps, "category_names", MIXED[["town"]]).source == "first"


def test_a_step_that_may_be_innocent_is_not_named():
    random = [("impute", SimpleImputer()), ("scale", RandomRows()), ("model", FirstRowsModel())]
    row = row_of(random, "row_order")
    assert (row.verdict, row.source) == ("sensitive", "model")

    class Mirrored(TargetEncoder):
        def fit_transform(self, X, y):
            return self.fit(X, y).transform(X)

    mirrored = [("encode", Mirrored()), ("model", FavoursTheFirst())]
    row = row_of(mirrored, "label_order", MIXED[["town"]])
    assert (row.verdict, row.source) == ("sensitive", "model")
    bare = tabsym.audit(FirstRowsModel(), NUMBERS, Y, symmetries="row_order", draws=5)
    assert bare.summary.source.tolist() == [""]


@pytest.mark.parametrize(
    ("symmetry", "steps", "source"),
    [
        ("rotation", [MinMaxScaler(), GaussianNB()], "0, 1"),
        ("rotation", [MinMaxScaler(), SimpleImputer(), FAULTS["sign_flip"], Centroids()], "0, 2"),
        ("row_order", [FirstRows(), FirstRows(), FirstRowsModel()], "0, 1, 2"),
        ("query_batch", [FAULTS["query_batch"], FAULTS["query_batch"], Centroids()], "0, 1"),
        ("column_scale", [FunctionTransformer(np.tanh), Centroids()], "0, 1"),
        # The model is innocent: a step before it undoes the change, or it is only noisy.
        ("rotation", [MinMaxScaler(), PCA(), GaussianNB()], "0"),
        ("column_scale", [FunctionTransformer(np.arcsinh), StandardScaler(), Centroids()], "0"),
        ("row_order", [FirstRows(), Bootstrapped()], "0"),
        ("rotation", [MinMaxScaler(), LogisticRegression(tol=1e-2)], "0"),
    ],
)
def test_every_step_that_breaks_it_on_its_own_is_named(symmetry, steps, source):
    table = NUMBERS.assign(b=NUMBERS.a + NUMBERS.b / 2)
    assert (
        row_of([(str(at), step) for at, step in enumerate(steps)], symmetry, table).source == source
    )


@pytest.mark.parametrize("form", ["default", "pandas"])
@pytest.mark.parametrize(
    "towns", [MIXED.town, pd.Categorical(MIXED.town.map(ord))], ids=["", "codes"]
)
def test_the_search_goes_on_behind_a_step_that_the_model_needs(form, towns):
    class FirstLevels(OrdinalEncoder):
        def fit(self, X, y=None):
            self.categories = [list(X.town.unique())]
            return super().fit(X)

    table = MIXED.assign(town=towns, a=MIXED.a.mask(MIXED.b > 1))
    with sklearn.config_context(transform_output=form):
        steps = [("prepare", columns(StandardScaler(), OrdinalEncoder())), ("model", Centroids())]
        assert row_of(steps, "category_names", table).source == "prepare__text"
        steps = [("prepare", columns(FirstRows(), FirstLevels())), ("model", FirstRowsModel())]
        found = row_of(steps, "row_order", table.assign(town=MIXED.town)).source
    assert found == "prepare__numbers__scale, prepare__text, model"
