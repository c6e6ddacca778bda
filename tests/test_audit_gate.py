"""The gate and its budgets, the user's own split, and the arguments of `fit`."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import tabsym
from audited import Bootstrapped, Centroids, verdicts
from tabsym import assert_invariant
from tiny import blobs

pytestmark = pytest.mark.filterwarnings("ignore::tabsym.errors.TabsymWarning")

ORDER = np.random.default_rng(0).permutation(200)
NUMBERS, LABELS = (part[ORDER] for part in blobs(features=3))
TABLE = pd.DataFrame(NUMBERS, columns=list("abc"))
X, y, LATER = TABLE[:120], LABELS[:120], (TABLE[120:], LABELS[120:])


def audit(model, symmetries, X=X, y=y, **options):
    return tabsym.audit(model, X, y, symmetries=symmetries, draws=5, **options)


def test_a_gate_takes_invariance_or_noise_if_allowed():
    assert_invariant(GaussianNB(), X, y, "row_order")
    assert_invariant(Bootstrapped(), X, y, "row_order", allow_noise=True)
    with pytest.raises(AssertionError, match="Bootstrapped is not invariant to row_order"):
        assert_invariant(Bootstrapped(), X, y, "row_order")
    with pytest.raises(AssertionError, match="GaussianNB is not invariant to rotation"):
        assert_invariant(GaussianNB(), X, y, "rotation", allow_noise=True)


@pytest.mark.parametrize(
    ("model", "table", "symmetry", "options"),
    [
        (LogisticRegression(), (X.mask(X > 2), y), "sign_flip", {}),
        (LogisticRegression(), (X.assign(town="Ayr"), y), "row_order", {}),
        (XGBClassifier(n_estimators=1), (X, y + 1), "query_batch", {}),
        (GaussianNB(var_smoothing="much"), (X, y), "row_order", {}),
        (make_pipeline(FunctionTransformer(np.log), GaussianNB()), (X + 9, y), "sign_flip", {}),
        (GaussianNB(), (X, y), "category_names", {}),
        (XGBClassifier(n_estimators=1), (X, y), "all", {"fit_params": {"base_margin": 0.0 * y}}),
        (Ridge(), (X, X.a), "row_order", {}),
    ],
)
def test_what_was_not_shown_fails_whatever_the_budget(model, table, symmetry, options):
    with pytest.raises(AssertionError):
        assert_invariant(model, *table, symmetry, max_flipped=1, max_drop=1, draws=6, **options)


def test_a_budget_is_compared_with_the_figure_that_the_message_gives():
    class Contrary(Bootstrapped):
        def predict_proba(self, X):
            answer = super().predict_proba(X[list("abc")])
            return np.where(X[["c"]] * (list(X) != list("abc")) > 0.5, 1 - answer, answer)

        def fit(self, X, y):
            return super().fit(X[list("abc")], y)

        def predict(self, X):
            return self.predict_proba(X).argmax(axis=1)

    row = audit(Contrary(), "column_order").summary.iloc[0]
    assert row.flipped > row.noise_flipped > 0
    figures = {"max_flipped": row.flipped - row.noise_flipped, "max_drop": row.auroc_drop}
    assert_invariant(Contrary(), X, y, "column_order", draws=5, **figures)
    for name, figure in figures.items():
        with pytest.raises(AssertionError, match=f"{figure:.4f}") as failure:
            assert_invariant(Contrary(), X, y, "column_order", draws=5, **figures | {name: 0.01})
        assert f"{name} is " in str(failure.value)


def test_the_score_is_that_of_the_users_own_fit_and_split():
    table, later = X * [1, 1, 1e4], (LATER[0] * [1, 1, 1e4]).iloc[:, ::-1]
    model = KNeighborsClassifier()
    expected = roc_auc_score(LATER[1], model.fit(table, y).predict_proba(later[list("abc")])[:, 1])
    result = audit(model, ["rotation", "row_order"], table, test=(later, LATER[1]))
    assert result.summary.auroc.tolist() == pytest.approx([expected] * 2)


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (X, "not a pair"),
        ((X[["a", "b"]], y), r"Only one of the tables has \['c'\]"),
        ((NUMBERS[:120, :2], y), "3 columns"),
        ((X, y[1:]), "119 labels"),
        ((X, y + 5), "label"),
    ],
)
def test_bad_test_rows_are_named(test, message):
    with pytest.raises(tabsym.TabsymError, match=message):
        audit(Centroids(), "row_order", test=test)


@pytest.mark.parametrize("seed", range(4))
def test_no_group_is_on_both_sides(seed):
    who = pd.Series(np.random.default_rng(seed).geometric(0.2, 120)).astype(str)

    class Checking(Centroids):
        def fit(self, X, y, groups):
            self.seen = set(groups)
            assert list(groups) == list(who[X.index])
            return super().fit(X, y)

        def predict_proba(self, X):
            assert not self.seen & set(who[X.index])
            return super().predict_proba(X)

    options = {"fit_params": {"groups": who}, "seed": seed, "max_rows": 120 - 20 * seed}
    result = audit(Checking(), "row_order", **options)
    assert (result.model, verdicts(result)) == ("Checking", {"row_order": "invariant"})
    with pytest.raises(tabsym.TabsymError, match="No split by group"):
        audit(Checking(), "row_order", fit_params={"groups": y})


class Validated(Centroids):
    """Learns from its evaluation set alone, so it is invariant only if that follows the table."""

    def fit(self, X, y, eval_set=None, **more):
        pair = eval_set[0] if isinstance(eval_set, list) else eval_set
        pair = pair or [one[0] if isinstance(one, tuple) else one for one in more.values()]
        return super().fit(*pair)


@pytest.mark.parametrize(
    "arguments",
    [
        {"eval_set": [LATER]},
        {"eval_set": (NUMBERS[80:], LABELS[80:].tolist())},
        {"X_val": TABLE[80:], "y_val": pd.Series(LABELS[80:])},  # as long as X
        {"eval_X": (LATER[0],), "eval_y": (LATER[1],)},
    ],
)
def test_an_evaluation_set_follows_the_table(arguments):
    result = audit(Validated(), ["rotation", "column_order", "label_order"], fit_params=arguments)
    assert set(result.summary.verdict) == {"invariant"}
    expected = Validated().fit(X, y, **arguments).predict_proba(X)
    for wrapped in (tabsym.Canonical(Validated()), tabsym.OrbitAverage(Validated(), "rotation", 2)):
        np.testing.assert_allclose(wrapped.fit(X, y, **arguments).predict_proba(X), expected)


@pytest.mark.parametrize(
    ("model", "arguments"),
    [
        (
            XGBClassifier(n_estimators=9, max_depth=1, early_stopping_rounds=1, learning_rate=1),
            {"eval_set": [LATER], "sample_weight_eval_set": [np.ones(80)], "verbose": False},
        ),
        (
            LGBMClassifier(n_estimators=9, max_depth=1, early_stopping_rounds=1, n_jobs=1),
            {"eval_X": LATER[0], "eval_y": LATER[1], "eval_sample_weight": [np.ones(80)]},
        ),
        (
            HistGradientBoostingClassifier(max_iter=3, max_depth=1, early_stopping=True),
            {"X_val": LATER[0], "y_val": LATER[1]},
        ),
    ],
)
def test_early_stopping_is_not_blamed(model, arguments):
    assert audit(model, "column_order", fit_params=arguments).summary.verdict[0] == "invariant"


def test_a_table_that_cannot_follow_is_not_applicable():
    class Holding(Centroids):
        def fit(self, X, y, **_):
            return super().fit(X, y)

    held = type("Pool", (), {"num_row": None, "__deepcopy__": pytest.fail})()
    for arguments in ({"eval_set": held}, {"unlabelled": NUMBERS}, {"extra": {"a": LATER}}):
        summary = audit(Holding(), ["rotation", "row_order"], fit_params=arguments).summary
        assert summary.verdict.tolist() == ["not_applicable", "invariant"]
        assert f"`{next(iter(arguments))}`" in summary.note[0]
    # The pipeline hands its last step this table as it is, and X in the order c, b, a.
    steps = [("pick", make_column_transformer(("passthrough", list("cba")))), ("last", Validated())]
    arguments = {"last__eval_set": (NUMBERS[:, ::-1], LABELS)}
    result = audit(Pipeline(steps), ["column_order", "label_order"], fit_params=arguments)
    assert result.summary.verdict.tolist() == ["not_applicable", "invariant"]


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_an_ignored_column_is_left_out(form):
    first_three = FunctionTransformer(lambda X: np.asarray(X, dtype=float)[:, :3])
    result = audit(make_pipeline(first_three, Centroids()), "rotation", form(X.assign(leak=y)))
    assert verdicts(result) == {"rotation": "invariant"}


def test_a_column_that_a_tree_happens_not_to_need_is_not_ignored():
    model = make_pipeline(FunctionTransformer(), DecisionTreeClassifier(max_depth=1))
    result = audit(model, "rotation", X.assign(a=X.a + 99 * y))
    assert verdicts(result) == {"rotation": "sensitive"}
    assert "act on columns 'a', 'b', 'c'" in "".join(result.notes)
