"""Remedies are recommended on evidence, and the line of code is the one that was tried."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

import tabsym
from audited import Centroids
from tabsym.auditing.symmetries import OURS

RNG = np.random.default_rng(0)
LEVEL = RNG.integers(4, size=400)
TABLE = pd.DataFrame(RNG.normal(size=(400, 2)), columns=["a", "b"]).assign(
    plan=np.array(list("pqrs"))[LEVEL], town=RNG.choice(list("xyz"), 400)
)
LABELS = (TABLE.a + 2 * (LEVEL % 2) + RNG.normal(size=400) > 1).to_numpy()
X, y, TEST = TABLE[:300], LABELS[:300], (TABLE[300:], LABELS[300:])
ODD = "x'); print(\"<b>\n"


def remedies(model, symmetry, X=X, y=y, **options):
    return tabsym.audit(model, X, y, symmetries=symmetry, remedies=True, draws=4, **options)


def built(code, model):
    return eval(code, {"model": model, "sklearn": sklearn, "tabsym": tabsym})


def score(model):
    return roc_auc_score(TEST[1], model.fit(X, y).predict_proba(TEST[0])[:, 1])


def test_one_hot_replaces_each_step_at_fault_and_its_line_gives_the_measured_score():
    steps = [(ODD, OrdinalEncoder(), ["plan"]), ("second", OrdinalEncoder(), ["town"])]
    model = Pipeline(
        [("prepare", ColumnTransformer(steps, remainder="passthrough")), ("m", Centroids())]
    )
    result = remedies(model, "category_names", test=TEST)
    table = result.remedies.set_index("remedy")
    assert table.recommended.to_dict() == {"OneHotEncoder": True, "Canonical": False}
    assert set(table.verdict) == {"invariant"}
    for row in table.itertuples():
        assert score(built(row.code, model)) - score(model) == pytest.approx(row.score_change)
    assert f"model = {table.code.iloc[0]}\n" in str(result)
    assert "<b>" not in result._repr_html_()


def test_a_step_is_replaced_only_if_that_helps():
    table = X[["a", "b"]]
    # A scaler in front of the first step leaves nothing for one in front of the model to do.
    model = Pipeline([("bend", FunctionTransformer(np.arcsinh)), ("model", Centroids())])
    result = remedies(model, "column_scale", table)
    assert result.summary.source[0] == "bend, model"
    (code,) = result.remedies.code
    assert ("'bend'" in code, "'model'" in code) == (True, False)
    tabsym.assert_invariant(built(code, model), table, y, "column_scale", draws=4)

    class Useless(type(OURS["column_scale"])):
        name = "useless"

        def remedy(self, step):
            return make_pipeline(StandardScaler(with_mean=False, with_std=False), step)

    assert remedies(model, Useless(), table).remedies.empty
    assert "set_params" not in str(tabsym.audit(model, table, y, symmetries=Useless(), draws=4))


class Axial(Centroids):
    """Scales each column, so it depends on their directions and not on their units."""

    def fit(self, X, y):
        self.spread = np.asarray(X).std(axis=0)
        return super().fit(np.asarray(X) / self.spread, y)

    def predict_proba(self, X):
        return super().predict_proba(np.asarray(X) / self.spread)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


@pytest.mark.parametrize("unit", [1, 1000])
def test_an_orbit_average_is_recommended_unless_units_make_it_harmful(unit):
    table = np.c_[X.a, unit * (X.b + 0.3 * X.a)]
    row = remedies(Axial(), "rotation", table).remedies.iloc[0]
    assert (row.remedy, row.verdict, row.cost > 1) == ("OrbitAverage", "within_noise", True)
    assert (row.recommended, row.score_change < -0.05) == (unit == 1, unit > 1)


def test_churn_is_what_the_loss_of_a_hundredth_of_the_rows_does():
    class Counting(Centroids):
        def fit(self, X, y):
            self.classes_, self.chance = np.unique(y), len(y) / 1000 + X[0, 0] / 1000

        def predict_proba(self, X):
            return np.tile([self.chance, 1 - self.chance], (len(X), 1))

    table = np.c_[np.arange(300) == 0, X.b]
    found = remedies(Counting(), "row_order", table, test=(table, y)).remedies.iloc[0]
    assert (found.churn, found.churn_before) == pytest.approx((0.003, 0.003))


def test_what_would_crash_is_neither_recommended_nor_named():
    by_position = make_pipeline(make_column_transformer(("passthrough", [0])), RidgeClassifier())
    table = X[["a", "b"]]
    canonical = remedies(by_position, "column_order", table).remedies.iloc[0]
    assert (canonical.verdict, canonical.recommended) == ("error", False)
    plain = tabsym.audit(by_position, table, y, symmetries="column_order", draws=4)
    assert ("Canonical" in str(plain), plain.remedies.empty) == (False, True)


def test_a_regressor_gets_its_target_standardised():
    model, table = LinearRegression(fit_intercept=False), X[["a", "b"]]
    row = remedies(model, "target_scale", table, X.a + LEVEL[:300]).remedies.iloc[0]
    assert (row.verdict, row.recommended) == ("invariant", True)
    assert built(row.code, model).regressor is model


@pytest.mark.parametrize("symmetry", ["rotation", "sign_flip", "column_order", "row_order"])
@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas])
def test_an_orbit_average_takes_text_and_gaps_and_leaves_a_dropped_column_out(symmetry, form):
    steps = (OneHotEncoder(), ["plan"]), (SimpleImputer(), ["a", "b"])
    model = make_pipeline(make_column_transformer(*steps), Centroids())
    table = X.assign(a=X.a.mask(X.a > 1.5), leak=y * 9.0)
    average = tabsym.OrbitAverage(model, symmetry, 2).fit(form(table), y)
    expected = model.fit(table, y).predict_proba(table)
    np.testing.assert_allclose(average.predict_proba(form(table.drop(columns="leak"))), expected)


def test_an_orbit_average_takes_documents_and_sparse_matrices():
    documents = list("plan" + X.plan + " town" + X.town)
    counts = sparse.coo_matrix(CountVectorizer().fit_transform(documents))
    expected = MultinomialNB().fit(counts, y).predict_proba(counts)
    for model, table, symmetry in [
        (make_pipeline(CountVectorizer(), MultinomialNB()), documents, "row_order"),
        (MultinomialNB(), counts, "column_order"),
    ]:
        average = tabsym.OrbitAverage(model, symmetry, 2).fit(table, y)
        np.testing.assert_allclose(average.predict_proba(table), expected)
