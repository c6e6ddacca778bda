"""Defects that must not pass as noise, chance that must not pass as a defect, and their notes."""

from itertools import count

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import tabsym
from audited import Bootstrapped, Centroids
from tabsym.auditing.statistics import energy_test
from tabsym.evaluation.seeds import set_seeds
from tiny import blobs

ORDER = np.random.default_rng(0).permutation(200)
X, y = (part[ORDER] for part in blobs())


def row_of(model, symmetry, table=(X, y), **options):
    return tabsym.audit(model, *table, symmetries=symmetry, **options).summary.iloc[0]


class Forgetful(Bootstrapped):
    """Noisy, and lost if its last rows are of one class. No shuffle shows that."""

    def fit(self, X, y):
        super().fit(X, y)
        if len(np.unique(y[-30:])) == 1:
            self.centres_ = self.centres_[::-1]
        return self


@pytest.mark.parametrize(
    ("rows", "named"),
    [(np.arange(200), "sorted by label"), (np.argsort(y), "as given, which is sorted by label")],
)
def test_the_real_order_that_hurts_is_named(rows, named):
    row = row_of(Forgetful(), "row_order", (X[rows], y[rows]))
    assert row.verdict == "sensitive"
    assert f"With the rows {named}, AUROC is" in row.note
    assert row.auroc_drop > 0.1


def test_an_order_that_only_the_table_has_is_tried():
    class Drifting(Centroids):
        def fit(self, X, y):
            super().fit(X, y).centres_ += 3 * (np.diff(X[:, 4]) >= 0).all()

    rows = np.argsort(X[:, 4])
    row = row_of(Drifting(), "row_order", (X[rows], y[rows]))
    assert (row.verdict, "With the rows as given, AUROC" in row.note) == ("sensitive", True)


@pytest.mark.parametrize("seed", range(2))
def test_a_large_change_in_a_few_draws_is_not_diluted(seed):
    class Brittle(Centroids):
        def __init__(self, random_state=None):
            self.random_state = random_state

        def fit(self, X, y):
            noise = 1e-5 * np.random.default_rng(self.random_state).normal()
            is_flipped = X[y == 1, 1].mean() < X[y == 0, 1].mean()
            super().fit(X, y).centres_ *= 1 + noise + is_flipped

    assert row_of(Brittle(), "sign_flip", seed=seed).verdict == "sensitive"


@pytest.mark.parametrize("settings", [{}, {"seed": 0}], ids=["no seed", "an ignored seed"])
@pytest.mark.parametrize("symmetry", ["column_order", "query_batch"])
def test_a_fit_that_lands_elsewhere_by_chance_is_not_blamed(symmetry, settings):
    luck = np.random.default_rng(0)

    class Wayward:
        def __init__(self):
            vars(self).update(settings)

        def fit(self, X, y):
            self.chance = 0.7 if symmetry == "column_order" and luck.random() < 0.1 else 0.5

        def predict_proba(self, X):
            chance = 0.7 if symmetry == "query_batch" and luck.random() < 0.03 else self.chance
            return np.tile([chance, 1 - chance], (len(X), 1))

    table = blobs(rows=20, features=2)
    found = [row_of(Wayward(), symmetry, table, draws=5, seed=seed).verdict for seed in range(15)]
    assert "within_noise" in found
    assert found.count("sensitive") <= stats.binom.ppf(0.99, 15, 0.05)


def test_flips_of_predict_are_counted_and_ties_are_named():
    result = tabsym.audit(KNeighborsClassifier(2), X, y, symmetries="label_order")
    row = result.summary.iloc[0]
    assert (row.verdict, row.max_change) == ("invariant", 0)
    assert row.flipped > 0
    assert f"predict changes on {row.flipped:.1%} of the rows because of ties" in row.note

    threshold = FixedThresholdClassifier(GaussianNB(), threshold=0.99)
    assert "by a rule of its own" in row_of(threshold, "label_order").note


def test_a_model_that_fails_on_small_units_is_told_so():
    def notes(table):
        return " ".join(tabsym.audit(tree, table, y, symmetries="query_batch").notes)

    tree = DecisionTreeClassifier(max_depth=2)
    assert "at chance on the table as given (AUROC 0.500)" in notes(X * 1e-9)
    assert "much better once the columns are standardised" in notes(X * 1e-9)
    assert "chance" not in notes(X)


@pytest.mark.parametrize(
    ("shift", "size"), [(1e-5, "none"), (1e-3, "negligible"), (0.05, "small"), (0.3, "large")]
)
def test_the_size_is_that_of_the_largest_change_and_leads(shift, size):
    class Leaning(Centroids):
        def predict_proba(self, X):
            return np.tile([0.5 + shift / 2, 0.5 - shift / 2], (len(X), 1))

    result = tabsym.audit(Leaning(), X, y, symmetries="label_order")
    assert result.summary["size"].item() == size
    lead = "No change beyond noise." if size == "none" else f"Sensitive, {size}: label_order."
    assert str(result).splitlines()[2] == lead
    assert ('class="verdict sensitive"' in result._repr_html_()) == (size in ("small", "large"))


def picking(columns):
    return make_pipeline(make_column_transformer(("passthrough", columns)), GaussianNB())


@pytest.mark.parametrize(
    ("model", "symmetry", "said"),
    [
        (picking([0, 1]), "column_order", "selects columns by position"),
        (picking(slice(2)), "column_order", "selects columns by position"),
        (LogisticRegression(class_weight={1: 9}), "label_order", "`class_weight` names a class"),
        (GaussianNB(priors=[0.1, 0.9]), "label_order", "`priors` names a class"),
        (picking(["x0", "x1"]), "rotation", ""),
    ],
)
def test_a_setting_that_orders_the_break_is_named(model, symmetry, said):
    row = row_of(model, symmetry, (pd.DataFrame(X).add_prefix("x"), y), draws=4)
    assert row.verdict == "sensitive"
    assert (said in row.note, "by its own instruction" in row.note) == (True, bool(said))


class LikeCatBoost:
    """It lists only the parameters that it was given, and copies a list, which `clone` refuses."""

    def __init__(self, cat_features=None, random_seed=None, random_state=None):
        given = {
            "cat_features": cat_features,
            "random_seed": random_seed,
            "random_state": random_state,
        }
        self.given = {name: value for name, value in given.items() if value is not None}

    def get_params(self, deep=True):
        return {name: list(v) if isinstance(v, list) else v for name, v in self.given.items()}

    def set_params(self, **parameters):
        self.given |= parameters

    def fit(self, X, y):
        assert not {"random_seed", "random_state"} <= self.given.keys()
        self.model = Bootstrapped(self.given.get("random_seed", self.given.get("random_state", 0)))
        self.model.fit(X, y)

    def predict_proba(self, X):
        return self.model.predict_proba(X)


@pytest.mark.parametrize("settings", [{}, {"random_seed": 0}, {"cat_features": []}])
def test_a_seed_that_only_the_constructor_names_is_found(settings):
    assert set_seeds(LikeCatBoost(**settings), lambda _: 1) == 1
    assert row_of(LikeCatBoost(**settings), "row_order").verdict == "within_noise"


def test_rounding_alone_never_tells_two_groups_apart():
    same, rng = np.full((10, 4), 0.3), np.random.default_rng(0)
    assert energy_test(same + 1e-15, same, 1e-4, rng) == 1


def test_a_fluke_of_the_first_fits_is_not_confirmed_by_as_many_more():
    fits = count()

    class Lucky:
        """Noise, but the first tested fits all happen to fall on one side of the untransformed."""

        def fit(self, X, y):
            number = next(fits)  # the reference, then five each: held, noise, tested twice, noise
            side = 1 if 11 <= number < 16 or number >= 21 else -1
            self.chance = 0.5 + side * (0.1 + number / 1000)

        def predict_proba(self, X):
            return np.tile([self.chance, 1 - self.chance], (len(X), 1))

    row = row_of(Lucky(), "column_order", draws=5)
    assert (row.verdict, row.p_value > 0.5) == ("within_noise", True)
