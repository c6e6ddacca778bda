"""The real packages on tiny checkpoints of random weights: fixtures, never results."""

from dataclasses import asdict
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest
import torch
from tabicl import TabICLClassifier
from tabicl._model.tabicl import TabICL
from tabpfn import TabPFNClassifier
from tabpfn.architectures import tabpfn_v2

import tabsym
from tabsym.errors import TabsymError
from tabsym.evaluation.scoring import score_files
from tabsym.models.hub import HUB_FILES
from tabsym.studies.registry import load_settings, start_run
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


def test_the_original_v2_file_is_fetched(weights, tmp_path, monkeypatch):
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


@pytest.fixture(scope="module")
def tabicl_weights(tmp_path_factory):
    blocks = {f"{part}_num_blocks": 1 for part in ("col", "row", "icl")}
    config = blocks | {"embed_dim": 16, "col_num_inds": 4, "col_nhead": 2, "row_nhead": 2}
    path = tmp_path_factory.mktemp("weights") / "tabicl.ckpt"
    torch.save({"state_dict": random_weights(TabICL(**config)), "config": config}, path)
    return path


def test_tabicl_predicts_what_its_package_does(tabicl_weights):
    features, labels = blobs(rows=60)
    ours = tabsym.make_model("tabicl", weights=tabicl_weights, encode=False).fit(features, labels)
    theirs = TabICLClassifier(model_path=tabicl_weights, n_estimators=8, random_state=0)
    expected = theirs.fit(features, labels).predict_proba(features)
    assert expected[:, 1].std() > 1e-4
    np.testing.assert_allclose(ours.predict_proba(features), expected, atol=1e-6)


def test_on_a_cpu_tabicl_runs_one_member_at_a_time(tabicl_weights):
    features, labels = blobs(rows=60)
    model, members = (
        tabsym.make_model("tabicl", weights=tabicl_weights, encode=False).fit(features, labels),
        [],
    )
    model.model_.model_.register_forward_hook(lambda _, __, logits: members.append(len(logits)))
    model.predict_proba(features)
    assert members == [1] * 8


@pytest.mark.parametrize("name", ["tabpfn_v2", "tabicl"])
def test_beside_apples_gpu_they_run_on_the_cpu_that_the_job_records(
    name, weights, tabicl_weights, monkeypatch
):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    path = tabicl_weights if name == "tabicl" else weights
    fitted = tabsym.make_model(name, weights=path).fit(*blobs(rows=60)).model_
    assert (fitted.device_ if name == "tabicl" else fitted.devices_[0]).type == "cpu"


def test_cutting_a_job_changes_no_score(tabicl_weights, tmp_path):
    def scores(max_minutes):
        settings = {
            "results": str(tmp_path),
            "models": "tabicl",
            "definitions": {"tabicl": {"weights": str(tabicl_weights), "estimators": 2}},
            "rotation": {"tasks": ["anes96"], "draws": 2, "split": {"max_context_rows": 40}},
            "slurm": {"max_minutes": max_minutes},
        }
        plan = start_run(load_settings(settings)).plan("rotation")
        for job in plan.jobs.values():
            job.run()
        return len(plan.measurements), score_files([job.output for job in plan.measurements])

    (one, whole), (several, cut) = scores(1440), scores(1)
    assert (one, several) == (1, 6)
    pd.testing.assert_frame_equal(cut, whole)


def test_another_file_from_the_hub_gives_the_scores_another_key(
    tabicl_weights, tmp_path, monkeypatch
):
    def keys(results, file):
        monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: file)
        settings = {
            "results": str(results),
            "models": "tabicl",
            "definitions": {"tabicl": {"estimators": 1}},
            "rotation": {"tasks": ["anes96"], "draws": 2, "split": {"max_context_rows": 40}},
        }
        plan = start_run(load_settings(settings)).plan("rotation")
        for job in (*plan.jobs.values(), plan.collection()):
            job.run()
        tables = tabsym.load_results(results)
        assert tables["rotation_keys"].weights.tolist() == [sha256(file.read_bytes()).hexdigest()]
        return set(tables["scores"].key)

    replaced = torch.load(tabicl_weights)
    replaced["state_dict"] = {name: -weight for name, weight in replaced["state_dict"].items()}
    torch.save(replaced, tmp_path / "replaced.ckpt")
    first = keys(tmp_path / "a", tabicl_weights)
    assert first == keys(tmp_path / "b", tabicl_weights)
    assert first.isdisjoint(keys(tmp_path / "c", tmp_path / "replaced.ckpt"))
