import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator

import tabsym
from analysis import derived
from tabsym.studies.ensemble.arms import with_parts
from tabsym.studies.ensemble.presentation import findings
from tabsym.studies.ensemble.study import ARMS
from tiny import blobs

X, Y = blobs(rows=60, features=6, classes=3)


class Recorder(BaseEstimator):
    def fit(self, X, y):
        self.seen = X

    def predict_proba(self, X):
        return np.full((len(X), 3), 1 / 3)


@pytest.mark.parametrize("arm", ARMS)
def test_members_differ_only_in_the_arms_parts(arm):
    seen = [view[-1].seen for view in with_parts(Recorder(), ARMS[arm], 4).fit(X, Y).views_]
    # A rank correlation of 1 or -1 tells which column each one is, and its sign.
    matches = [stats.spearmanr(X, table).statistic[:6, 6:].round(9) for table in seen]
    found = {
        "permutation": any((abs(match.diagonal()) < 1).any() for match in matches),
        "sign_flips": any((match == -1).any() for match in matches),
        "preprocessing": any(not np.isin(abs(table), abs(X)).all() for table in seen),
    }
    assert tuple(part for part, differs in found.items() if differs) == ARMS[arm]


def test_views_are_mapped_back():
    logistic = tabsym.make_model("logistic")
    averaged = with_parts(logistic, ("permutation", "sign_flips"), 4).fit(X, Y)
    expected = logistic.fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(averaged.predict_proba(X), expected, atol=1e-4)


def test_a_foundation_models_package_makes_the_members_that_it_can():
    def small():
        return tabsym.make_model("tabicl_small")

    assert with_parts(small(), ARMS["package"], 4).get_params()["estimators"] == 4
    assert with_parts(small(), ARMS["sign_flips"], 4).model.ensemble_parts == ()


@pytest.mark.parametrize("helps", ["permutation", "preprocessing"])
def test_the_finding_follows_the_part_that_lowers_the_spread(helps):
    unit = np.r_[0, stats.zscore(np.arange(10), ddof=1)]
    arms = pd.DataFrame(
        {"task": task, "arm": arm, "members": members, "draw": draw}
        | {"auroc": 0.8 - 0.02 * (draw > 0) + z * 0.01 / (members if helps in parts else 1)}
        for task in "abcdefghi"
        for arm, parts in ARMS.items()
        for members in ((1, 4) if parts else (1,))
        for draw, z in enumerate(unit)
    ).assign(model="tabicl_small", seed=0, mean_change=0.0, status="ok")
    found = findings(tables := derived("ensemble", arms=arms))
    significant = [s for s in found.sentences if "is significant" in s]
    assert significant == [
        f"Small TabICL, ≤1k rows: with {arm}, rotation_std is lower on 9 of 9 tasks. The "
        "difference is significant (Holm p = 0.016)."
        for arm in (helps, "permutation and preprocessing")
    ]
    assert found.table.iloc[[0, -1]].to_numpy().tolist() == [
        ["0.0100", "0.8000", "0.0200"],
        ["0.0025", "0.8000", "0.0200"],
    ]
    assert not tables["tests"].query("value == 'auroc_drop'").significant.any()
    assert "released TabPFN v2 is not_run" in found.sentences[-1]


def test_architectures_are_compared_without_their_ensembles():
    unit = np.r_[0, stats.zscore(np.arange(10), ddof=1)]
    spreads = {  # of one plain pass, and of every ensemble
        "column_pfn": (np.full(9, 0.02), 0.001),
        "tabicl_small": (np.linspace(0.006, 0.014, 9), 0.05),
    }
    arms = pd.DataFrame(
        {"task": task, "model": model, "arm": arm, "members": 4 if parts else 1, "draw": draw}
        | {"auroc": 0.8 + z * (averaged if parts else spread)}
        for model, (plain, averaged) in spreads.items()
        for task, spread in zip("abcdefghi", plain, strict=True)
        for arm, parts in ARMS.items()
        for draw, z in enumerate(unit)
    ).assign(seed=0, mean_change=0.0, status="ok")
    text = " ".join(findings(derived("ensemble", arms=arms)).sentences)
    assert (
        "With no ensemble, Small TabICL, ≤1k rows is steadier than ColumnPFN on 9 of 9 tasks. The "
        f"difference is significant (Holm p = {2 / 2**9:.2g})."
    ) in text
    assert "not in architecture alone" in text
    alone = findings(derived("ensemble", arms=arms.query("model != 'column_pfn'")))
    assert "steadier" not in " ".join(alone.sentences)
