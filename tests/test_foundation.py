"""The real packages on tiny checkpoints of random weights: fixtures, never results."""

from dataclasses import asdict

import numpy as np
import pytest
import torch
from tabicl import TabICLClassifier
from tabicl._model.tabicl import TabICL
from tabpfn import TabPFNClassifier
from tabpfn.architectures import tabpfn_v2

import tabsym
from tabsym.errors import TabsymError
from tabsym.models.hub import HUB_FILES
from tiny import blobs


def random_weights(network):
    generator = torch.Generator().manual_seed(0)
    return {
        name: 0.3 * torch.randn(tensor.shape, generator=generator)
        for name, tensor in network.state_dict().items()
    }


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    config = tabpfn_v2.TabPFNV2Config(
        emsize=32, nlayers=1, nhead=2, max_num_classes=10, num_buckets=0
    )
    state = random_weights(tabpfn_v2.get_architecture(config))
    path = tmp_path_factory.mktemp("weights") / "tabpfn-v2-classifier.ckpt"
    torch.save({"state_dict": state, "config": asdict(config)}, path)
    return path


def test_it_predicts_what_the_package_does_with_eight_estimators(weights):
    features, labels = blobs(rows=60)
    ours = tabsym.make_model("tabpfn_v2", weights=weights, encode=False).fit(features, labels)
    theirs = TabPFNClassifier(
        model_path=weights, n_estimators=8, random_state=0, inference_precision=torch.float32
    )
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
    HUB_FILES["tabpfn_v2"].copy_to(tmp_path / "copy.ckpt")
    assert (tmp_path / "copy.ckpt").read_bytes() == weights.read_bytes()


def test_weights_that_cannot_be_had_name_the_file_and_the_way_out(tmp_path, monkeypatch):
    def refuse(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(TabsymError, match=r"tabpfn-v2-classifier\.ckpt.*skip_models=tabpfn_v2"):
        HUB_FILES["tabpfn_v2"].copy_to(tmp_path / "copy.ckpt")
    assert list(tmp_path.iterdir()) == []


def test_tabicl_predicts_what_its_package_does(tmp_path):
    blocks = {f"{part}_num_blocks": 1 for part in ("col", "row", "icl")}
    config = blocks | {"embed_dim": 16, "col_num_inds": 4, "col_nhead": 2, "row_nhead": 2}
    path = tmp_path / "tabicl.ckpt"
    torch.save({"state_dict": random_weights(TabICL(**config)), "config": config}, path)
    features, labels = blobs(rows=60)
    ours = tabsym.make_model("tabicl", weights=path).fit(features, labels)
    theirs = TabICLClassifier(model_path=path, n_estimators=8, random_state=0)
    expected = theirs.fit(features, labels).predict_proba(features)
    assert expected[:, 1].std() > 1e-4
    np.testing.assert_allclose(ours.predict_proba(features), expected, atol=1e-6)
