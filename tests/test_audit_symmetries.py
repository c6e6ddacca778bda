"""The five further symmetries, a user's own, regression, and models without probabilities."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, PoissonRegressor, Ridge, RidgeClassifier
from sklearn.metrics import r2_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

import tabsym
from audited import Centroids, verdicts
from tabsym.auditing.symmetries import OURS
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
    def fit(self, X, y):
        return super().fit(X[list("abc")], y)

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


@given(seed=st.integers(0, 999), orders=st.sampled_from([1, 8, 20, 200]))
def test_warps_and_units_merge_no_values_and_keep_signs_and_gaps(seed, orders):
    rng = np.random.default_rng(seed)
    values = np.sort(np.r_[10 ** (orders * rng.uniform(-0.5, 0.5, 50)), 0.3, 0.1 + 0.2])
    table = np.c_[np.r_[values, np.nan], np.r_[-values[::-1], np.nan]]
    for name in ("monotone", "column_scale"):
        changed = OURS[name].drawn(table, y, rng).features(table)
        assert (np.diff(changed[:-1], axis=0) > 0).all()
        np.testing.assert_array_equal(np.sign(changed), np.sign(table))


@pytest.mark.parametrize("dtype", [object, "string", "category", "string[pyarrow]"])
def test_renaming_keeps_the_type_the_gaps_and_unseen_levels(dtype):
    table = pd.DataFrame({0: pd.Series(["a", "b", None, "a", "new"], dtype=dtype)})
    renamed = OURS["category_names"].drawn(table[:4], y, np.random.default_rng(0)).features(table)
    expected = pd.Series(["b", "a", None, "b", "new"], dtype=dtype, name=0)
    pd.testing.assert_series_equal(renamed[0], expected)


def test_the_audits_own_rounding_is_no_verdict():
    wide = X.assign(a=10 ** (20 * X.a.rank() / 80))
    found = verdicts(audit(OnRanks(), wide, symmetries=["column_scale", "monotone"]))
    assert set(found.values()) == {"invariant"}
    # Each test row lies exactly between two training rows of different classes.
    grid = np.c_[np.arange(40.0), np.arange(40.0) * 3]
    test = grid[:-1] + np.array([0.5, 1.5]), y[:39]
    result = audit(
        KNeighborsClassifier(1), grid, np.arange(40) % 2, symmetries="rotation", test=test
    )
    assert verdicts(result) == {"rotation": "invariant"}


@pytest.mark.parametrize("link", [np.log, logit])
def test_draws_stay_in_the_models_domain_where_they_can(link):
    model = make_pipeline(FunctionTransformer(link), LinearDiscriminantAnalysis())
    summary = audit(model, expit(X), symmetries=["column_scale", "monotone", "sign_flip"]).summary
    assert summary.verdict.tolist() == ["sensitive", "sensitive", "error"]
    assert ("draw" in summary.note[0]) == (link is logit)
    assert "negative values in columns 'a', 'b', 'c'" in summary.note[2]
    counts = audit(PoissonRegressor(), y=np.exp(VALUES / 3), symmetries="target_scale")
    assert verdicts(counts) == {"target_scale": "sensitive"}


def test_ours_are_symmetries_and_a_users_own_says_when_it_applies_and_its_remedy():
    class Shift(tabsym.Symmetry):
        acts_on = "numbers"

        def obstacle(self, X, y):
            return "Too narrow." if X.shape[1] < 2 else None

        def draw(self, X, y, rng):
            self.offset = rng.normal()

        def features(self, X):
            return X + self.offset

        def remedy(self, step):
            return make_pipeline(StandardScaler(), step)

    assert all(isinstance(one, tabsym.Symmetry) for one in OURS.values())
    model = RidgeClassifier(fit_intercept=False)
    assert audit(model, X[["a"]], symmetries=Shift()).summary.note[0] == "Too narrow."
    assert audit(model, symmetries=Shift(), remedies=True).remedies.verdict.item() == "invariant"


@pytest.mark.parametrize(
    ("model", "table", "added"),
    [
        (Centroids(), (NUMBERS, y), "column_scale monotone"),
        (ByName(), (TOWNS, y), "column_scale monotone query_columns"),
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
            return super().fit(X.select("a", "b", pl.col("n").fill_null(0)), y)

        def predict_proba(self, X):
            return super().predict_proba(X.select("a", "b", pl.col("n").fill_null(0)))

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
