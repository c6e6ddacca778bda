"""The real tabpfn package on a tiny checkpoint of random weights: a fixture, never a result."""

from dataclasses import asdict

import numpy as np
import pytest
import torch
from tabpfn import TabPFNClassifier
from tabpfn.architectures import tabpfn_v2

import tabsym
from tabsym.errors import TabsymError
from tabsym.models.tabpfn_v2 import fetch_weights
from tiny import blobs


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    config = tabpfn_v2.TabPFNV2Config(
        emsize=32, nlayers=1, nhead=2, max_num_classes=10, num_buckets=0
    )
    generator = torch.Generator().manual_seed(0)
    state = {
        name: 0.3 * torch.randn(tensor.shape, generator=generator)
        for name, tensor in tabpfn_v2.get_architecture(config).state_dict().items()
    }
    path = tmp_path_factory.mktemp("weights") / "tabpfn-v2-classifier.ckpt"
    torch.save({"state_dict": state, "config": asdict(config)}, path)
    return path


def test_it_predicts_what_the_package_does_with_eight_estimators(weights):
    features, labels = blobs(rows=60)
    ours = tabsym.make_model("tabpfn_v2", weights=weights).fit(features, labels)
    theirs = TabPFNClassifier(model_path=weights, n_estimators=8, random_state=0)
    expected = theirs.fit(features, labels).predict_proba(features)
    assert expected[:, 1].std() > 1e-4
    np.testing.assert_allclose(ours.predict_proba(features), expected, atol=1e-6)


def test_it_takes_more_rows_than_the_package_allows_on_a_cpu(weights):
    features, labels = blobs(rows=1100, features=2)
    model = tabsym.make_model("tabpfn_v2", weights=weights, estimators=1).fit(features, labels)
    np.testing.assert_allclose(model.predict_proba(features[:3]).sum(axis=1), 1, atol=1e-5)


def test_the_papers_file_is_fetched(weights, tmp_path, monkeypatch):
    files = {("Prior-Labs/TabPFN-v2-clf", "tabpfn-v2-classifier.ckpt"): weights}
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *name: files[name])
    fetch_weights(tmp_path / "copy.ckpt")
    assert (tmp_path / "copy.ckpt").read_bytes() == weights.read_bytes()


def test_weights_that_cannot_be_had_name_the_file_and_the_way_out(tmp_path, monkeypatch):
    def refuse(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(TabsymError, match=r"tabpfn-v2-classifier\.ckpt.*skip_models=tabpfn_v2"):
        fetch_weights(tmp_path / "copy.ckpt")
    assert list(tmp_path.iterdir()) == []
