"""Our models on tables with text, dates and missing values."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from tabsym import TabsymError, make_model
from tabsym.data.columns import encode_columns, standardise
from tiny import blobs


def raw_table(rows=60):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(100, 30, rows)),
            "town": [*rng.choice(["a", "b", None], rows - 1), "seen last"],
            "kind": pd.Categorical(rng.choice(["z", "y"], rows), ["z", "unused", "y"]),
            "day": pd.to_datetime(rng.integers(400, size=rows), unit="D"),
            "mixture": pd.Series([1, "one", 2.5] * (rows // 3), dtype=object),
            "constant": 1.0,
        }
    )
    return X, np.where(X.town == "a", "yes", "no")


@pytest.mark.parametrize("name", ["logistic", "xgboost", "column_pfn", "hydra_pfn_invariant"])
def test_a_raw_table_is_coded_as_the_audit_codes_it(name):
    (X, y), known = raw_table(), np.arange(40)
    numbers = standardise(encode_columns(X, known), known)
    expected = make_model(name).fit(numbers[:40], y[:40]).predict_proba(numbers[40:])
    model = make_model(name).fit(X[:40], y[:40])
    np.testing.assert_allclose(model.predict_proba(X[40:]), expected, atol=1e-6)
    assert list(model.feature_names_in_) == list(X)


def test_a_rows_coding_does_not_depend_on_the_other_queries():
    X, y = raw_table()
    model = make_model("logistic").fit(X, y)
    alone = [model.predict_proba(pd.DataFrame([row]))[0] for row in X.to_dict("records")]
    np.testing.assert_allclose(alone, model.predict_proba(X))


def test_a_table_of_numbers_is_left_alone_unless_asked():
    X, y = blobs()
    X = 10 * X + 3
    for encode, table in ((None, X), (False, X), (True, (X - X.mean(0)) / X.std(0))):
        found = clone(make_model("logistic", encode=encode)).fit(X, y).predict_proba(X)
        expected = LogisticRegression(max_iter=1000).fit(table, y).predict_proba(table)
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_gap_in_a_query_alone_gets_the_training_mean():
    X, y = blobs()
    gap, filled = X[:1].copy(), X[:1].copy()
    gap[0, 0], filled[0, 0] = np.nan, X[:, 0].mean()
    model = make_model("column_pfn").fit(X, y)
    np.testing.assert_allclose(model.predict_proba(gap), model.predict_proba(filled))
    with pytest.raises(ValueError, match="NaN"):
        make_model("column_pfn", encode=False).fit(X, y).predict_proba(gap)


def test_what_cannot_be_coded_is_refused():
    X, y = raw_table()
    with pytest.raises(ValueError, match="string"):
        make_model("logistic", encode=False).fit(X[["town"]], y)
    with pytest.raises(TabsymError, match=r"'size' held a number.*'large'"):
        make_model("logistic").fit(X, y).predict(X.assign(size="large"))
    with pytest.raises(TabsymError, match="encode must be"):
        make_model("logistic", encode="yes")


@pytest.mark.parametrize("huge", [1e30, 1e200])
@pytest.mark.parametrize(
    "name",
    [
        "logistic",
        "xgboost",
        "mlp",
        "column_pfn",
        "transformer_pfn",
        "mamba_pfn",
        "gram_pfn",
        "rank_pfn",
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_huge_cell_gives_numbers_or_an_error(name, huge):
    X, y = blobs()
    spoiled = X.copy()
    spoiled[0, 0] = huge
    for context, queries in ((spoiled, X), (X, spoiled)):
        try:
            probabilities = make_model(name).fit(context, y).predict_proba(queries)
        except ValueError:
            continue
        assert np.isfinite(probabilities).all()
