import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import tabsym
from tabsym.networks.checkpoints import published_checkpoint
from tabsym.networks.loading import load_network
from tabsym.networks.rank import RankPFN
from tabsym.networks.rank.forest import fit_forest
from tabsym.networks.rank.ranks import Ranking
from tabsym.networks.rank.trees import LEAF, add_votes, grow, mix
from tabsym.symmetries import SYMMETRIES, Element, Shape
from test_gram_pfn import TABLES, predict
from tiny import blobs

WARPS = [np.arcsinh, np.negative, lambda x: 1e3 * x + 5, lambda x: -np.exp(np.arcsinh(x))]


def network(**changes):
    trained = load_network(published_checkpoint("rank_pfn"), RankPFN, torch.device("cpu"))
    trained.settings, trained.trees = trained.settings.model_copy(update=changes), 10
    return trained.double()  # as the estimator runs it


NETWORKS = {"exact": network(), "landmarks": network(exact_rows=4, landmarks=8)}


@pytest.mark.parametrize("solver", NETWORKS)
@pytest.mark.parametrize("table", TABLES)
@settings(max_examples=6)
@given(st.integers(0, 2**32), st.integers(2, 12))
@torch.no_grad()
def test_warps_and_every_order_together_change_nothing(solver, table, seed, classes):
    rng = np.random.default_rng(seed)
    context = TABLES[table](rng).round(6)  # so that no warp merges two values
    labels = rng.permutation(np.arange(len(context)) % classes)
    queries = np.r_[context[:2], context[:3] + rng.normal(size=(3, context.shape[1]))]
    plain = predict(NETWORKS[solver], Element(), context, labels, queries)
    np.testing.assert_allclose(plain.sum(axis=1), 1)

    warps = rng.choice(WARPS, context.shape[1])
    context, queries = (
        np.column_stack([warp(column) for warp, column in zip(warps, part.T, strict=True)])
        for part in (context, queries)
    )
    for symmetry in ("row_order", "column_order", "label_order", "query_batch"):
        element = SYMMETRIES[symmetry](Shape(*context.shape, classes), rng)
        moved = predict(NETWORKS[solver], element, context, labels, queries)
        np.testing.assert_allclose(moved, plain, atol=1e-7, rtol=0, err_msg=symmetry)


def test_the_audit_of_a_raw_table_finds_it_invariant_but_for_rotation():
    rng, (numbers, y) = np.random.default_rng(0), blobs(rows=90, features=3, classes=3)
    X = pd.DataFrame(numbers).add_prefix("x").assign(town=rng.choice(["a", "b", "c"], 90))
    X.loc[::7, "x0"] = np.nan
    result = tabsym.audit(tabsym.make_model("rank_pfn"), X, y, symmetries="all", draws=6)
    verdicts = result.summary.set_index("symmetry").verdict
    assert verdicts.pop("rotation") == "sensitive"
    assert {"monotone", "category_names", "column_scale"} <= set(verdicts.index)
    assert set(verdicts) == {"invariant"}, verdicts


def test_it_finds_a_threshold_among_noise_that_gram_pfn_blurs():
    X = np.random.default_rng(0).normal(size=(600, 20))
    y = (X[:, 0] > 0.3) ^ (X[:, 1] > -0.2)
    rank, gram = (
        roc_auc_score(
            y[300:], tabsym.make_model(name).fit(X[:300], y[:300]).predict_proba(X[300:])[:, 1]
        )
        for name in ("rank_pfn", "gram_pfn")
    )
    assert rank > max(gram, 0.95)


@given(st.integers(0, 2**32))
def test_ranks_are_scipys_counted_from_the_middle(seed):
    table = np.random.default_rng(seed).integers(5, size=(20, 3)).astype(float)
    rows = torch.tensor(table)[None]
    np.testing.assert_array_equal(Ranking.of(rows)(rows)[0], 2 * rankdata(table, axis=0) - 21)


@given(st.integers(0, 2**32))
def test_a_tree_that_tries_every_column_starts_as_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    ranks = rng.permuted(np.tile(np.arange(60, dtype=np.int32), (4, 1)), axis=1)
    labels = (ranks[2] + rng.normal(0, 10, 60) > 25).astype(np.int64)
    rows, lots = np.arange(60), mix(np.arange(60, dtype=np.uint64))
    tree = grow(ranks, labels, 2, rows.copy(), lots, lots[:4], 1.0, np.zeros(1))
    stump = DecisionTreeClassifier(max_depth=1).fit(ranks.T, labels)

    def impurity(is_below):
        return sum(side.var() * len(side) for side in (labels[is_below], labels[~is_below]))

    ours = impurity(ranks[tree.columns[0]] < tree.cuts[0])
    assert ours == pytest.approx(impurity(stump.apply(ranks.T) == 1))
    # Without shrinkage, a leaf's value is the share of each class among its rows.
    votes = np.zeros((60, 2, 1))
    add_votes(tree, np.ascontiguousarray(ranks.T, float), rows, votes)
    assert (tree.columns == LEAF).sum() == (len(tree.columns) + 1) / 2
    for value in np.unique(votes[:, 1, 0]):
        assert labels[votes[:, 1, 0] == value].mean() == pytest.approx(value, abs=1e-6)


def test_the_forests_left_out_votes_score_as_scikit_learns_do():
    X = np.random.default_rng(0).normal(size=(400, 6))
    y = (X[:, 0] * X[:, 1] + X[:, 2] + np.random.default_rng(1).normal(size=400) > 0).astype(int)
    *_, votes = fit_forest((2 * rankdata(X, axis=0) - 401).astype(np.int64), y, 2, 100)
    peer = RandomForestClassifier(oob_score=True, random_state=0).fit(X, y).oob_decision_function_
    assert roc_auc_score(y, votes[:, 1, 0]) == pytest.approx(roc_auc_score(y, peer[:, 1]), abs=0.02)
