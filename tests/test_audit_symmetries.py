"""The five further symmetries, a user's own, regression, and models without probabilities."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import r2_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

import tabsym
from audited import Centroids, verdicts
from tabsym.auditing import symmetries
from tabsym.symmetries import SYMMETRIES
from tiny import blobs

NUMBERS, y = blobs(rows=80, features=3)
X = pd.DataFrame(NUMBERS, columns=list("abc"))
TOWNS = X.assign(town=np.where(y, np.resize(["Ayr", "Cork"], 80), np.resize(["Bath", "Ayr"], 80)))
VALUES = NUMBERS @ [1.0, -2.0, 0.5] + np.random.default_rng(0).normal(size=80)


def audit(model, X=X, y=y, **options):
    return tabsym.audit(model, X, y, **{"draws": 6} | options)


def encoding(encoder, model=None):
    text = make_column_selector(dtype_exclude="number")
    columns = make_column_transformer((encoder, text), remainder="passthrough")
    return make_pipeline(columns, model or Centroids())


class OnRanks(Centroids):
    def fit(self, X, y):
        self.seen = np.asarray(X)
        return super().fit(self.ranks(X), y)

    def ranks(self, X):
        return (np.asarray(X)[:, None] > self.seen).mean(axis=1)

    def predict_proba(self, X):
        return super().predict_proba(self.ranks(X))


class ByName(Centroids):
    def predict_proba(self, X):
        return super().predict_proba(X[list("abc")])


@pytest.mark.parametrize(
    ("symmetry", "keeps", "breaks", "table"),
    [
        ("column_scale", LinearDiscriminantAnalysis(), Centroids(), (X, y)),
        ("column_scale", LinearDiscriminantAnalysis(), Centroids(), (NUMBERS, y)),
        ("monotone", OnRanks(), LinearDiscriminantAnalysis(), (X, y)),
        ("category_names", encoding(OneHotEncoder()), encoding(OrdinalEncoder()), (TOWNS, y)),
        (
            "category_names",
            *(encoding(OneHotEncoder()), encoding(OrdinalEncoder())),
            (TOWNS.astype({"town": "category"}), y),
        ),
        ("query_columns", ByName(), Centroids(), (X, y)),
        ("target_scale", Ridge(), LinearRegression(fit_intercept=False), (X, VALUES)),
    ],
)
def test_one_model_keeps_each_symmetry_and_one_breaks_it(symmetry, keeps, breaks, table):
    found = [verdicts(audit(model, *table, symmetries=symmetry)) for model in (keeps, breaks)]
    assert found == [{symmetry: "invariant"}, {symmetry: "sensitive"}]


def test_a_model_that_refuses_reordered_columns_is_safe():
    row = audit(GaussianNB(), symmetries="query_columns").summary.iloc[0]
    assert (row.verdict, "refuses columns in another order" in row.note) == ("invariant", True)


@given(seed=st.integers(0, 999))
def test_warps_and_units_keep_the_order_and_the_gaps(seed):
    rng = np.random.default_rng(seed)
    column = pd.Series(np.r_[np.sort(rng.standard_cauchy(50)), np.nan])
    for draw in (symmetries.warp, symmetries.rescaling):
        changed = draw(column, rng)(column)
        assert (np.diff(changed[:-1]) > 0).all()
        assert np.isnan(changed[-1])


@pytest.mark.parametrize("dtype", [object, "string", "category", "string[pyarrow]"])
def test_renaming_keeps_the_type_the_gaps_and_unseen_levels(dtype):
    column = pd.Series(["a", "b", None, "a", "new"], dtype=dtype)
    renamed = symmetries.renaming(column[:4], np.random.default_rng(0))(column)
    pd.testing.assert_series_equal(renamed, pd.Series(["b", "a", None, "b", "new"], dtype=dtype))


@pytest.mark.parametrize(
    ("model", "table", "added"),
    [
        (Centroids(), (NUMBERS, y), "column_scale monotone"),
        (
            encoding(OneHotEncoder()),
            (TOWNS, y),
            "column_scale monotone category_names query_columns",
        ),
        (tabsym.make_model("logistic"), (TOWNS, y), "column_scale monotone category_names"),
        (Ridge(), (X, VALUES), "column_scale monotone query_columns target_scale"),
    ],
)
def test_all_adds_the_symmetries_that_apply(model, table, added):
    assert list(verdicts(audit(model, *table, symmetries="all"))) == [*SYMMETRIES, *added.split()]


class Swap(tabsym.Symmetry):
    name = "swap"

    def draw(self, X, y, rng):
        self.shift, self.labels = rng.normal(), np.unique(y)

    def features(self, X):
        return X + self.shift

    def target(self, y):
        return np.where(y == self.labels[0], *self.labels[::-1])

    def restore(self, predictions):
        return predictions[:, ::-1]


def test_a_users_own_symmetry():
    names = np.array(["no", "yes"])[y]
    both = [Swap(), "row_order"]
    assert set(verdicts(audit(Centroids(), y=names, symmetries=both)).values()) == {"invariant"}
    assert verdicts(audit(GaussianNB(priors=[0.1, 0.9]), symmetries=Swap())) == {
        "swap": "sensitive"
    }


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        (Swap, "an instance of tabsym.Symmetry"),
        ([Swap(), Swap()], "Two symmetries are called 'swap'"),
        (type("Short", (Swap,), {"features": lambda _, X: X[1:]})(), "swap failed.*rows into"),
        (type("Odd", (Swap,), {"target": lambda _, y: y + 5})(), "a label that y does not have"),
    ],
)
def test_a_faulty_symmetry_is_not_blamed_on_the_model(chosen, message):
    with pytest.raises(tabsym.TabsymError, match=message):
        audit(Centroids(), symmetries=chosen)


def test_regression_is_measured_in_the_targets_standard_deviations():
    seen = []

    class Drifting:
        def fit(self, X, y):
            self.model, self.std = LinearRegression().fit(X[["a", "b", "c"]], y), y.std()
            self.drift = 7.0 * (list(X) != list("abc"))

        def predict(self, X):
            answer = self.model.predict(X[["a", "b", "c"]]) + self.drift
            seen.append((self.std, r2_score(whole[X.index], answer)))
            return answer

    whole = (10 * VALUES).round().astype(int)
    result = audit(Drifting(), y=whole, symmetries=["column_order", "label_order"])
    row, ((std, before), (_, after)) = result.summary.iloc[0], seen[:2]
    assert (row.max_change, row.r2, row.r2_drop) == pytest.approx((7 / std, before, before - after))
    assert verdicts(result) == {"column_order": "sensitive", "label_order": "not_applicable"}
    assert "auroc" not in result.summary
    assert "R² drop" in str(result)


def test_the_task_follows_the_estimator_or_the_argument():
    class Mean:
        def fit(self, X, y):
            self.mean = np.mean(y)

        def predict(self, X):
            return np.full(len(X), self.mean)

    assert "r2" in audit(Ridge(), symmetries="row_order").summary
    assert "r2" in audit(Mean(), symmetries="row_order", task="regression").summary
    with pytest.raises(tabsym.TabsymError, match='task="regression"'):
        audit(Mean(), symmetries="row_order")
    with pytest.raises(tabsym.TabsymError, match="not numerical"):
        audit(Ridge(), y=TOWNS.town)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_classifier_without_probabilities(classes):
    class OnlyLabels:
        def fit(self, X, y):
            self.model = KNeighborsClassifier(1).fit(X, y)

        def predict(self, X):
            return self.model.predict(X)

    table = blobs(rows=90, features=3, classes=classes)
    for model in (RidgeClassifier(), OnlyLabels()):
        result = audit(model, *table, symmetries=["label_order", "rotation", "column_scale"])
        assert list(verdicts(result).values()) == ["invariant", "invariant", "sensitive"]
        assert result.summary.auroc[0] > 0.8


@pytest.mark.parametrize("form", [np.asarray, list, pd.Series, pl.Series])
def test_fit_arguments_travel_with_their_rows(form):
    class Checking(Centroids):
        def fit(self, X, y, sample_weight, mode):
            assert (list(sample_weight), mode) == (list(X.a), "fast")
            return super().fit(X, y)

    labels = np.where(np.arange(80) == 3, None, y)
    arguments = {"sample_weight": form(X.a.tolist()), "mode": "fast"}
    result = audit(Checking(), y=labels, symmetries="row_order", fit_params=arguments, max_rows=60)
    assert verdicts(result) == {"row_order": "invariant"}
    with pytest.raises(tabsym.TabsymError, match="one entry for each of the 80 rows"):
        audit(Checking(), fit_params={"sample_weight": [1, 2]})


def test_a_polars_frame_reaches_the_model_as_polars():
    table = pl.from_pandas(TOWNS).with_columns(
        pl.col("town").cast(pl.Enum(["Cork", "Bath", "Ayr"])),
        pl.col("b").cast(pl.Float32),
        n=pl.Series([None, *range(3)] * 20, dtype=pl.Int16),
        day=pl.date(2020, 1, 1),
    )
    seen = []

    class Polar(Centroids):
        def fit(self, X, y):
            seen.append((dict(X.schema), y.name))
            return super().fit(X.select("a", "b", "c"), y)

        def predict_proba(self, X):
            return super().predict_proba(X.select("a", "b", "c"))

    result = audit(Polar(), table, pl.Series("label", y), symmetries=["row_order", "column_scale"])
    assert verdicts(result) == {"row_order": "invariant", "column_scale": "sensitive"}
    assert seen[0] == (dict(table.schema), "label")
    assert seen[-2][0]["n"] == pl.Float64  # rescaled, and not rounded back


@pytest.mark.parametrize("kinds", [[Decimal], [Decimal, float], [Decimal, round, np.float32]])
def test_numbers_held_as_objects_are_numbers(kinds):
    held = [kind(value) for kind, value in zip(kinds * 80, 9 * X.a, strict=False)]
    table = pd.DataFrame({"a": pd.Series(held, dtype=object)})
    found = verdicts(
        audit(Centroids(), table, symmetries=["sign_flip", "category_names", "monotone"])
    )
    assert list(found.values()) == ["invariant", "not_applicable", "sensitive"]
