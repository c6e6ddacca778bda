"""The small foundation models on barely trained checkpoints: fixtures, never results."""

import pickle
import sys
import tempfile
from functools import partial

import numpy as np
import pytest
import tabicl
import tabpfn
import torch
from scipy.special import softmax

import tabsym
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.models.kinds import build_network
from tabsym.models.small_foundation import stratified_sample
from tabsym.networks.loading import load_network
from tabsym.studies.registry import load_settings
from test_estimator_checks import ONE_SEQUENCE, failures
from tiny import blobs, pretrain_on_cpu

CPU = torch.device("cpu")
TINY = {
    "network": {"width": 16, "layers": 1},
    "prior": {"max_features": 4, "rows": {"sizes": [48], "weights": [1]}},
    "trainer": {"steps": 40, "batch_size": 4, "micro_batches": 1, "warmup_steps": 0},
    "held_out_batches": 1,
}
X, Y = blobs(rows=60, features=4, classes=3)
QUERIES = blobs(rows=20, features=4, classes=3, seed=1)[0]


@pytest.fixture(scope="module", params=["tabpfn_v2_small", "tabicl_small"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def checkpoint(name, tmp_path_factory):
    # tabpfn would take a file of this name for its third version.
    path = tmp_path_factory.mktemp("small") / "v3.safetensors"
    recipe = load_settings({"preset": "standard", "recipes": {name: TINY}}).recipes[name]
    pretrain_on_cpu(recipe, path)
    return path


@pytest.fixture(scope="module")
def network(name, checkpoint):
    return load_network(checkpoint, load_settings().model(name).definition.network_class(), CPU)


@pytest.fixture(scope="module")
def package_file(network, checkpoint):
    """The same weights, in the form of the released ones."""
    path = checkpoint.with_name("classifier.ckpt")
    torch.save({"state_dict": network.model.state_dict(), "config": network.config}, path)
    return path


@pytest.fixture
def small(name, checkpoint):
    return partial(tabsym.make_model, name, checkpoint=checkpoint, encode=False)


@pytest.fixture
def released(name, package_file):
    model = name.removesuffix("_small")
    return partial(tabsym.make_model, model, weights=package_file, encode=False)


def predicted(model, features=X, labels=Y, queries=QUERIES):
    return model.fit(features, labels).predict_proba(queries)


def test_it_predicts_what_the_package_does_from_a_file(name, small, released, package_file):
    options = {"model_path": package_file, "n_estimators": 8, "random_state": 0}
    if name == "tabicl_small":
        expected = predicted(tabicl.TabICLClassifier(**options))
    else:
        expected = predicted(tabpfn.TabPFNClassifier(**options, inference_precision=torch.float32))
    assert expected.std(axis=0).min() > 1e-4
    np.testing.assert_allclose(predicted(small()), expected, atol=2e-6)
    np.testing.assert_allclose(predicted(released()), expected, atol=2e-6)


def test_the_plain_pass_is_the_network_that_was_trained(name, small, network):
    model = small(ensemble_parts=()).fit(X, Y)
    rows = (np.vstack([X, QUERIES]) - X.mean(axis=0)) / X.std(axis=0)
    if name == "tabpfn_v2_small":
        (member,) = model.model_.executor_.ensemble_members
        steps = member.cpu_preprocessor
        fingerprints = steps.transform(np.vstack([X, QUERIES])).X[:, -1:]
        rows = np.hstack([rows, fingerprints])
    rows = torch.tensor(rows)[None]
    logits = network(rows[:, : len(X)], torch.tensor(Y)[None], rows[:, len(X) :])[0, :, :3]
    expected = softmax(logits.numpy() / 0.9, axis=1)
    np.testing.assert_allclose(model.predict_proba(QUERIES), expected, atol=1e-5)


def test_training_skips_the_classes_that_a_context_lacks(network):
    context, queries = torch.tensor(X)[None], torch.tensor(QUERIES)[None]
    dense = network(context, torch.tensor(Y)[None], queries)
    gapped = network(context, torch.tensor([1, 4, 9])[Y][None], queries)
    torch.testing.assert_close(gapped[..., [1, 4, 9]], dense[..., :3])
    np.testing.assert_allclose(gapped[..., 0].exp(), 1 / len(X), rtol=1e-5)


def test_each_part_of_the_ensemble_can_be_switched_off(small, released):
    found = {}
    for parts in [(), ("permutation",), ("preprocessing",), ("permutation", "preprocessing"), None]:
        found[parts] = predicted(small(estimators=4, ensemble_parts=parts))
        theirs = predicted(released(estimators=4, ensemble_parts=parts))
        np.testing.assert_allclose(found[parts], theirs, atol=2e-6)
        reseeded = predicted(small(estimators=4, ensemble_parts=parts, random_state=np.int64(1)))
        if parts != ("preprocessing",):  # the seed of TabPFN's SVD reaches its fingerprints
            assert np.array_equal(reseeded, found[parts]) == (parts == ())
    np.testing.assert_array_equal(found.pop(None), found["permutation", "preprocessing"])
    assert len({probabilities.round(5).tobytes() for probabilities in found.values()}) == 4


@pytest.mark.parametrize("parts", [None, (), ("preprocessing",)])
def test_stages_end_in_the_prediction_and_alternate_transforms(small, released, parts):
    for make in (small, released):
        model = make(estimators=5, ensemble_parts=parts).fit(X, Y)
        stages = list(model.staged_predict_proba(QUERIES))
        assert len(stages) == 5
        np.testing.assert_allclose(stages[-1], model.predict_proba(QUERIES), atol=1e-6)
        if parts is not None:
            two = predicted(make(estimators=2, ensemble_parts=parts))
            np.testing.assert_allclose(stages[1], two, atol=1e-6)


def test_a_query_does_not_depend_on_the_others(small, monkeypatch):
    context = np.column_stack([X, np.zeros(len(X))])
    queries = np.column_stack([QUERIES, np.arange(len(QUERIES))])
    model = small(estimators=2).fit(context, Y)
    with torch.autocast("cpu", torch.bfloat16):
        together = model.predict_proba(queries)
    monkeypatch.setattr("tabsym.models.small_foundation.CELLS_PER_GROUP", 5)
    np.testing.assert_allclose(model.predict_proba(queries), together, atol=1e-6)


def test_a_pickle_needs_no_file_and_a_fit_leaves_none(name, checkpoint, tmp_path, monkeypatch):
    copy = tmp_path / "copy.safetensors"
    copy.write_bytes(checkpoint.read_bytes())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    state = torch.get_rng_state()
    model = tabsym.make_model(name, checkpoint=copy, estimators=2)
    expected = predicted(model)
    copy.unlink()
    assert not list(tmp_path.iterdir())
    assert torch.equal(torch.get_rng_state(), state)
    restored = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(restored.predict_proba(QUERIES), expected)


def test_a_pickle_from_before_the_new_arguments_still_works(released):
    model = released(estimators=2, precision="package").fit(X, Y)
    expected, parameters = model.predict_proba(QUERIES), model.get_params()
    del model.precision, model.ensemble_parts
    restored = pickle.loads(pickle.dumps(model))
    assert restored.get_params() == parameters
    np.testing.assert_array_equal(restored.predict_proba(QUERIES), expected)


def test_scikit_learns_checks(small):
    # Those two ask for 1e-7, which float32 cannot give, and the third for a trained network.
    failed = failures(small(estimators=1))
    assert failed.keys() <= ONE_SEQUENCE | {"check_classifiers_train"}, failed


def test_a_sample_keeps_the_shares_and_ignores_the_names_of_classes():
    labels = np.repeat([0, 1, 2], [700, 299, 1])
    rows = stratified_sample(labels, 101, seed=0)
    assert np.bincount(labels[np.unique(rows)]).tolist() == [70, 30, 1]
    np.testing.assert_array_equal(stratified_sample(2 - labels, 101, seed=0), rows)
    assert not np.array_equal(stratified_sample(labels, 101, seed=1), rows)
    np.testing.assert_array_equal(stratified_sample(labels, 5000, seed=0), np.arange(1000))


def test_a_long_context_is_cut_to_its_sample(small):
    rows = stratified_sample(Y, 30, seed=0)
    expected = predicted(small(estimators=2, context_rows=None), X[rows], Y[rows])
    np.testing.assert_array_equal(predicted(small(estimators=2, context_rows=30)), expected)


def test_a_table_as_wide_as_bioresponse_runs(small):
    features, labels = blobs(rows=30, features=419)
    model = small(estimators=6, ensemble_parts=("permutation",))  # 419 power transforms are slow
    assert np.isfinite(predicted(model, features, labels, features[:2])).all()


@pytest.mark.parametrize(
    ("parameters", "shape", "error", "message"),
    [
        ({}, {"features": 501}, BeyondLimitsError, "501 features.*at most 500"),
        ({}, {"classes": 11}, BeyondLimitsError, "11 classes.*at most 10"),
        ({"context_rows": None}, {"rows": 10_001}, BeyondLimitsError, "10,001 rows"),
        ({"context_rows": 2}, {"classes": 3}, TabsymError, "at least 3"),
        ({"estimators": 0}, {}, TabsymError, "at least 1, got 0"),
        ({"ensemble_parts": ("permutations",)}, {}, TabsymError, "Did you mean 'permutation'"),
        ({"ensemble_parts": "permutation"}, {}, TabsymError, "must be a tuple"),
    ],
)
def test_mistakes_are_explained(small, parameters, shape, error, message):
    with pytest.raises(error, match=message):
        small(**parameters).fit(*blobs(**shape))


def test_a_missing_package_names_its_extra(name, checkpoint, tmp_path, monkeypatch):
    package = name.split("_")[0]
    for module in [module for module in sys.modules if module.split(".")[0] == package]:
        monkeypatch.setitem(sys.modules, module, None)
    not_cached = tmp_path / "copy.safetensors"
    not_cached.write_bytes(checkpoint.read_bytes())
    with pytest.raises(TabsymError, match=f"`{package}` extra"):
        tabsym.make_model(name, checkpoint=not_cached).fit(X, Y)


def test_tabpfns_column_vectors_are_the_cpus_whatever_the_devices_generator_draws():
    settings = load_settings().recipes["tabpfn_v2_small"].network
    network = build_network(settings, seed=0)
    task = torch.tensor(X)[None], torch.tensor(Y)[None], torch.tensor(QUERIES)[None]
    plain = build_network(settings, seed=0)
    plain.model.feature_positional_embedding_embeddings._forward_pre_hooks.clear()
    expected = plain(*task)
    for model in (network.model, plain.model):
        model.seed += 1  # other vectors, as on a GPU
    assert torch.equal(network(*task), expected)
    assert not torch.equal(plain(*task), expected)
