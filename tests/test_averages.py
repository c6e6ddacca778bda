import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

import tabsym
from tabsym.errors import TabsymError
from tabsym.models.subcontexts import SubcontextAverage
from tabsym.symmetries import SYMMETRIES, haar
from tiny import blobs

PAPER_SIZES = {"sizes": [128, 256, 512, 768, 1024], "weights": [0.1, 0.2, 0.4, 0.2, 0.1]}


def subsets(labels, members=20, seed=0):
    average = SubcontextAverage(
        DummyClassifier(), members=members, random_state=seed, **PAPER_SIZES
    )
    return average.fit(np.zeros((len(labels), 1)), labels).subsets_


@pytest.mark.parametrize("name", ["column_pfn", "scalar_pfn"])
def test_batched_subcontexts_equal_the_literal_loop(checkpoints, name):
    features, labels = blobs(rows=2200)
    queries = features[::7]
    average = tabsym.make_model(name, checkpoint=checkpoints[name], members=12, encode=False)
    average.fit(features, labels)
    looped = [
        clone(average.model).fit(features[rows], labels[rows]).predict_proba(queries)
        for rows in average.subsets_
    ]
    assert np.std(looped, axis=0).mean() > 1e-5
    for count, staged in enumerate(average.staged_predict_proba(queries), start=1):
        np.testing.assert_allclose(staged, np.mean(looped[:count], axis=0), rtol=0, atol=3e-7)
    assert count == 12


@given(counts=st.lists(st.integers(40, 1500), min_size=2, max_size=4), seed=st.integers(0, 99))
def test_subcontexts_are_stratified_and_at_most_half_of_the_table(counts, seed):
    labels = np.repeat(np.arange(len(counts)), counts)
    for rows in subsets(labels, members=5, seed=seed):
        assert len(rows) in [min(size, len(labels) // 2) for size in PAPER_SIZES["sizes"]]
        assert len(set(rows)) == len(rows)
        expected = len(rows) * np.array(counts) / len(labels)
        assert np.abs(np.bincount(labels[rows]) - expected).max() < 1


def test_a_very_rare_class_is_in_every_subcontext():
    labels = np.repeat([0, 1], [5000, 1])
    assert all(labels[rows].sum() == 1 for rows in subsets(labels))


def test_subcontext_sizes_follow_the_papers_distribution():
    _, counts = np.unique(list(map(len, subsets(np.arange(3000) % 2, 1000))), return_counts=True)
    np.testing.assert_allclose(counts / 1000, PAPER_SIZES["weights"], atol=0.04)


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_averaging_an_invariant_model_changes_nothing(symmetry):
    features, codes = blobs(classes=3)
    labels, model = np.array(["c", "a", "b"])[codes], LinearDiscriminantAnalysis()
    average = tabsym.OrbitAverage(model, symmetry, 4).fit(features, labels)
    assert not hasattr(model, "classes_")
    expected = model.fit(features, labels).predict_proba(features)
    np.testing.assert_allclose(average.predict_proba(features), expected, atol=1e-10)
    np.testing.assert_array_equal(average.predict(features), model.predict(features))


@pytest.mark.parametrize("symmetry", ["rotation", "row_order"])
def test_the_dependence_shrinks_with_the_root_of_the_members(symmetry):
    features, labels = blobs()
    features = features * [1, 2, 3, 0.5, 0.2]
    rng = np.random.default_rng(0)
    if symmetry == "rotation":
        model, order, rotation = GaussianNB(), slice(None), haar(5, rng)
    else:
        model = SGDClassifier(
            "log_loss", shuffle=False, max_iter=1, tol=None, learning_rate="constant", eta0=0.05
        )
        order, rotation = rng.permutation(200), np.eye(5)

    def dependence(members, seed):
        average = tabsym.OrbitAverage(model, symmetry, members, random_state=seed)
        plain = average.fit(features, labels).predict_proba(features)
        average.fit(features[order] @ rotation, labels[order])
        return np.abs(average.predict_proba(features @ rotation) - plain).mean()

    one, many = (np.mean([dependence(members, seed) for seed in range(8)]) for members in (1, 25))
    assert 3 < one / many < 8


@pytest.mark.parametrize(
    ("symmetry", "members", "message"),
    [("row-order", 2, "Did you mean 'row_order'"), ("rotation", 0, "at least 1, got 0")],
)
def test_bad_arguments_are_explained(symmetry, members, message):
    with pytest.raises(TabsymError, match=message):
        tabsym.OrbitAverage(GaussianNB(), symmetry, members).fit(*blobs())


@pytest.mark.parametrize(("classes", "members"), [(2, 4), (3, 6), (7, 10)])
def test_the_authors_ensemble_is_the_mean_of_its_members_logits(classes, members):
    X, y = blobs(rows=70, features=7, classes=classes)
    X = np.exp(X / 3)
    ensemble = tabsym.make_model("transformer_pfn_ensemble", encode=False).fit(X, y)
    used = [(shift, view) for shift, view, _ in ensemble.members_]
    assert len(set(used)) == members

    network = tabsym.make_model("transformer_pfn").fit(X, y).network_
    powered = np.column_stack([stats.yeojohnson(column)[0] for column in stats.zscore(X).T])
    logits = 0
    for shift, view in used:
        rows, shifted = torch.tensor([X, powered][view])[None], (y + shift) % classes
        output = network(rows, torch.tensor(shifted)[None], rows)[0]
        logits += output[:, (np.arange(classes) + shift) % classes]
    expected = (logits / members / 0.8).softmax(dim=-1)
    np.testing.assert_allclose(ensemble.predict_proba(X), expected, atol=1e-4)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("symmetry", ["row_order", "label_order"])
def test_a_member_that_overwrites_its_table_spoils_no_other(symmetry, form):
    features, labels = blobs()

    def predicted(model):
        return model.fit(form(features), labels).predict_proba(form(features))

    def pipeline(copy):
        return make_pipeline(MaxAbsScaler(copy=copy), KNeighborsClassifier())

    average = tabsym.OrbitAverage(pipeline(copy=False), symmetry, 3)
    np.testing.assert_allclose(predicted(average), predicted(pipeline(copy=True)))
