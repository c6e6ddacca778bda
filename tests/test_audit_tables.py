import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import tabsym
from audited import Centroids, verdicts
from tabsym.data.splits import split_any_classes
from tabsym.errors import TabsymError, TabsymWarning
from tabsym.models.base import Classifier
from tabsym.symmetries import SYMMETRIES
from tiny import blobs

pytestmark = pytest.mark.filterwarnings("error::tabsym.errors.TabsymWarning")

NUMBERS, CODES = blobs(rows=60, features=3)
X = pd.DataFrame(NUMBERS, columns=["a", "b", "c"])
y = pd.Series(CODES, name="label")
ALL_INVARIANT = dict.fromkeys(SYMMETRIES, "invariant")


class Ours(Classifier):
    encode = True
    _fit = Centroids.fit
    _predict_proba = Centroids.predict_proba


def audit(model, X, y, **options):
    return tabsym.audit(model, X, y, draws=5, **options)


def messy():
    table = X.assign(
        town=np.resize(["Ayr", "Bath", "Cork", None], 60),
        flag=np.arange(60) % 3 == 0,
        size=pd.Categorical(np.resize([1, 2, 3, 3, 2], 60)),
        day=pd.date_range("2020-01-01", periods=60, tz="Europe/Paris"),
        constant=0.1,
        empty=np.nan,
    )
    table.loc[[7, 3], "a"], table.loc[11, "b"] = np.nan, -np.inf
    return table


@pytest.fixture(scope="module")
def first_summary():
    return {}


def tables_seen(X, y, symmetry):
    seen = []

    class Recording:
        def fit(self, X, y):
            seen.append([X, y])

        def predict_proba(self, X):
            seen[-1].append(X)
            return np.full((len(X), 2), 0.5)

    audit(Recording(), X, y, symmetries=symmetry)
    return seen


@pytest.mark.parametrize(
    ("table", "labels"),
    [
        (NUMBERS, CODES),
        (NUMBERS.tolist(), CODES.tolist()),
        (NUMBERS.astype(object), CODES[:, None]),
        (pa.table(X), y.to_frame()),
        (X, y.map({0: "no", 1: "yes"})),
        (X, y.map({0: 1, 1: "two"})),
        (X, y == 1),
        (X, y * 2.0 - 1),
        (X, y.astype(pd.CategoricalDtype([0, 1, 5]))),
        (X.convert_dtypes(), (y == 1).astype("boolean")),
        (X.convert_dtypes(dtype_backend="pyarrow"), y.astype("int8[pyarrow]")),
        (X, y.astype(str).astype(pd.ArrowDtype(pa.string()))),
        (X.set_axis(np.arange(60)[::-1] // 2), y.set_axis(np.arange(60)[::-1] // 2)),
    ],
)
def test_every_form_of_a_table_gives_the_same_answer(table, labels, first_summary):
    class Skewed(Centroids):
        def fit(self, X, y):
            return super().fit(X[5:], y[5:])

    three = ["rotation", "row_order", "label_order"]
    found = audit(Skewed(), table, labels, symmetries=three)
    assert found.summary.verdict.tolist() == ["invariant", "sensitive", "invariant"]
    pd.testing.assert_frame_equal(found.summary, first_summary.setdefault(0, found.summary))


@pytest.mark.parametrize("backend", [None, "pyarrow"])
def test_our_models_take_any_table(backend):
    table = messy().convert_dtypes(dtype_backend=backend) if backend else messy()
    before = table.copy()
    result = audit(Ours(), table, y, symmetries=["sign_flip", "column_order", "query_columns"])
    assert set(result.summary.verdict) == {"invariant"}
    pd.testing.assert_frame_equal(table, before)
    assert "gaps in columns 'a', 'b'." in "".join(result.notes)


def test_a_pipeline_that_picks_columns_by_name_is_invariant():
    columns = make_column_transformer(
        (SimpleImputer(), ["a", "b", "c"]), (OneHotEncoder(handle_unknown="ignore"), ["town"])
    )
    table = messy().assign(b=X.b).sample(frac=1, random_state=0)
    model = make_pipeline(columns, Centroids())
    result = audit(model, table, y[table.index], symmetries=["rotation", "column_order"])
    assert set(result.summary.verdict) == {"invariant"}


def test_a_users_estimator_gets_the_table_as_it_came():
    table, labels = messy(), y.map({0: "no", 1: "yes"})
    seen = tables_seen(table, labels, "row_order")[:-1]  # the last asks if scaling would help
    for context, target, queries in seen:
        pd.testing.assert_frame_equal(pd.concat([context, queries]).sort_index(), table)
        pd.testing.assert_series_equal(target, labels[context.index])
        assert not labels[queries.index].is_monotonic_increasing
    assert sum(target.is_monotonic_increasing for _, target, _ in seen) == 1  # its own order


def test_rotation_acts_on_the_numbers_standardised_by_the_training_rows():
    table = messy()
    seen = [one for one in tables_seen(table, y, "rotation") if abs(one[0].a.mean()) < 1e-6]
    (context, _, queries), (rotated, *_) = seen[:2]
    numbers = table[["a", "b", "c"]].replace(-np.inf, np.nan)
    scaler = StandardScaler().fit(numbers.loc[context.index])
    expected = np.nan_to_num(scaler.transform(numbers.loc[queries.index]))
    np.testing.assert_allclose(queries[["a", "b", "c"]], expected)
    before, after = context[["a", "b", "c"]].to_numpy(), rotated[["a", "b", "c"]].to_numpy()
    np.testing.assert_allclose(after @ after.T, before @ before.T, atol=1e-12)
    assert np.abs(after - before).max() > 0.1
    pd.testing.assert_frame_equal(rotated.iloc[:, 3:7], table.loc[context.index].iloc[:, 3:7])


def test_a_result_with_an_encoder_in_front_is_named_for_that_pipeline():
    with pytest.warns(TabsymWarning, match="failed on .*given numbers only"):
        result = audit(LinearDiscriminantAnalysis(), messy(), y, symmetries="column_order")
    assert (result.model, result.summary.verdict[0]) == (
        "Encoder + LinearDiscriminantAnalysis",
        "invariant",
    )
    with pytest.warns(TabsymWarning, match="given class codes"):
        result = audit(LinearDiscriminantAnalysis(), X, y + 0.5, symmetries="label_order")
    assert (result.model[:15], result.summary.verdict[0]) == ("LabelEncoder + ", "invariant")


def test_an_estimator_that_cannot_take_standardised_numbers_keeps_the_other_four():
    result = audit(MultinomialNB(), X.abs(), y)
    assert verdicts(result) == ALL_INVARIANT | {"rotation": "error", "sign_flip": "error"}


def test_a_model_may_list_its_classes_in_any_order():
    class AsTheyCome(Centroids):
        def fit(self, X, y):
            order = pd.unique(np.asarray(y))
            super().fit(X, y)
            self.classes_, self.centres_ = order, self.centres_[order]

    assert verdicts(audit(AsTheyCome(), X, y)) == ALL_INVARIANT


def test_tiny_classes_and_missing_labels():
    labels = y.astype("Int64")
    labels[[0, 1, 2, 40]] = [7, 8, 8, None]
    result = audit(Centroids(), X, labels)
    assert verdicts(result) == ALL_INVARIANT
    assert result.summary.auroc.between(0.5, 1).all()
    assert "Left out for having no label: row 40." in result.notes
    assert any("class of one row: row 0 (label 7)" in note for note in result.notes)
    assert verdicts(audit(Centroids(), NUMBERS[:3], [0, 0, 1])) == ALL_INVARIANT


def test_a_symmetry_with_nothing_to_act_on_is_not_applicable():
    idle = dict.fromkeys(["rotation", "sign_flip", "column_order"], "not_applicable")
    found = verdicts(audit(Ours(), messy()[["town"]], y))
    assert found == ALL_INVARIANT | idle | {"category_names": "sensitive"}
    assert verdicts(audit(Centroids(), X[["a"]], y))["rotation"] == "invariant"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(60)[::-1]),
        ("customerId", np.arange(60)[::-1] ** 3),
        ("who", [f"u{n}" for n in range(60)]),
    ],
)
def test_an_identifier_gets_a_warning(name, values):
    with pytest.warns(TabsymWarning, match=f"identifier.*'{name}'"):
        audit(
            Ours(),
            X.assign(**{name: values}, paid=np.arange(60)[::-1] ** 3),
            y,
            symmetries="label_order",
        )


def test_misaligned_indexes_get_a_warning():
    with pytest.warns(TabsymWarning, match="paired by position"):
        audit(Centroids(), X, y[::-1])


def test_max_rows_takes_a_sample_and_says_so():
    notes = audit(Centroids(), X, y, max_rows=20).notes
    assert "14 for training and 6 for testing. 40 rows were left out" in notes[0]


@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        (X, X.a, "'a' looks continuous"),
        (*load_diabetes(return_X_y=True), "looks continuous"),
        (X, X.a.astype(str), "too few rows for each class"),
        (X, y * 0, "fewer than two classes"),
        (X, [None] * 60, "fewer than two classes"),
        (X, y[:50], "60 rows and y has 50"),
        (X, X, "one label for each row"),
        (X, "label", "one label for each row"),
        (X.a, y, "shape"),
        (X[[]], y, "shape"),
        ("table.csv", y, "read_table"),
        ([[1, 2], [3]], [0, 1], "equal length"),
        (sparse.csr_array(NUMBERS), y, "toarray"),
        (np.broadcast_to(0.0, (10**8, 2)), y, "100,000,000 rows"),
        (np.broadcast_to(0.0, (10**6, 10**4)), y, "cells"),
    ],
)
def test_what_cannot_be_audited_is_refused(table, labels, message):
    with pytest.raises(TabsymError, match=message):
        audit(Centroids(), table, labels)


@given(sizes=st.lists(st.integers(1, 40), min_size=2, max_size=6))
def test_a_split_uses_every_row_once_and_trains_on_every_class(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    context, queries = split_any_classes(labels, 0.3, len(labels), np.random.default_rng(0))
    assert sorted([*context, *queries]) == list(range(len(labels)))
    assert set(labels[context]) == set(labels)
    assert set(labels[queries]) == {code for code, size in enumerate(sizes) if size > 1}
