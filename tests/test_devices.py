"""What can be shown of the GPU paths without a GPU: that no operation mixes devices."""

import os
import pickle

import numpy as np
import pytest
import torch

import devices
from devices import QUERIES, every_model, every_recipe
from meta_device import MixedDevicesError, meta_as_gpu
from tabsym.networks import scans
from tabsym.networks.gram import kernels


@every_recipe
def test_pretraining_stays_on_its_device(name, tmp_path):
    with meta_as_gpu():
        devices.pretrain_on("meta", devices.short_recipe(name), tmp_path / "out.safetensors")


@pytest.mark.parametrize("name", ["column_pfn", "transformer_pfn_small"], ids=["adamw", "muon"])
def test_a_resumed_run_stays_on_its_device(name, tmp_path):
    with meta_as_gpu():
        devices.interrupt_and_resume("meta", name, tmp_path / "out.safetensors")


@every_model
def test_fitting_and_predicting_stay_on_their_device(name):
    with meta_as_gpu() as mode:
        assert devices.predictions_on("meta", name).shape == (len(QUERIES), 2)
    # Beside the probabilities: an epoch's losses, the probabilities and labels that calibrate a
    # model, and the table for rank_pfn's forest, which runs on the CPU.
    more = dict.fromkeys(["mlp", "ft_row_affine", "ft_transformer", "column_pfn", "scalar_pfn"], 1)
    allowed = 1 + (more | {"gram_pfn": 2, "rank_pfn": 2 + 3}).get(name, 0)
    assert mode.copies_to_cpu == allowed, "Only the probabilities may leave the device."


@pytest.mark.parametrize(
    "name", ["mlp", "column_pfn", "transformer_pfn_small", "hydra_pfn_small", "gram_pfn"]
)
def test_a_model_pickled_on_a_cpu_predicts_there_beside_a_gpu(name):
    model = devices.fitted_on("cpu", name)
    expected = model.predict_proba(QUERIES)
    with devices.as_best_device("meta"):
        found = pickle.loads(pickle.dumps(model)).predict_proba(QUERIES)
    np.testing.assert_array_equal(found, expected)


def test_every_kind_of_network_is_listed():
    def kinds(recipes):
        return {(recipe.network.kind, getattr(recipe.network, "mixer", None)) for recipe in recipes}

    settings = devices.standard_settings()
    models = devices.MODELS | devices.PACKAGE_MODELS
    read_out = [getattr(settings.model(name).definition, "recipe", None) for name in models]
    for names in (devices.RECIPES, filter(None, read_out)):
        assert kinds(settings.recipes[name] for name in names) == kinds(settings.recipes.values())


def test_a_planted_tensor_without_a_device_is_caught(monkeypatch):
    monkeypatch.setattr(kernels, "_identity", lambda rows: torch.eye(rows.shape[1]))
    with pytest.raises(MixedDevicesError, match=r"shape \(30, 30\)"), meta_as_gpu():
        devices.predictions_on("meta", "gram_pfn")


def test_a_planted_detour_over_the_cpu_is_caught(monkeypatch):
    def detour(*tensors):
        return [part.to("meta") for part in scans.compiled.ssd_scan(*(t.cpu() for t in tensors))]

    monkeypatch.setattr(scans.chunked, "ssd_scan", detour)
    with pytest.raises(AssertionError, match="may leave the device"):
        test_fitting_and_predicting_stay_on_their_device("mamba2_pfn_small")


def test_the_mode_allows_what_cuda_allows_and_no_more():
    on_gpu, on_cpu = torch.ones(3, device="meta"), torch.ones(3)
    with meta_as_gpu():
        on_gpu.copy_(on_cpu)[torch.tensor([0, 2])] * torch.tensor(2.0)
        for fault in (
            lambda: on_gpu @ on_cpu,
            lambda: on_cpu[on_gpu.long()],
            lambda: torch.tensor(0.0).add_(on_gpu.sum()),
        ):
            with pytest.raises(MixedDevicesError):
                fault()


def test_pretraining_on_a_gpu_warns_of_a_slow_first_start(tmp_path, capsys):
    def warns(device, name):
        devices.pretrain_on(device, devices.short_recipe(name), tmp_path / name, label=name)
        return "The first start takes up to about four minutes" in capsys.readouterr().err

    assert not warns("cpu", "hydra_pfn_small")
    with meta_as_gpu():
        assert warns("meta", "hydra_pfn_small")
        assert not warns("meta", "column_pfn")


@pytest.mark.parametrize(
    ("users", "expected"), [({}, "1"), ({"TRITON_CACHE_AUTOTUNING": "0"}, "0")]
)
def test_triton_is_told_to_keep_its_tuning_before_any_kernel_runs(monkeypatch, users, expected):
    seen = []
    monkeypatch.setattr(os, "environ", dict(users))
    monkeypatch.setattr(scans, "find_spec", lambda _: object())
    monkeypatch.setattr(scans, "why_it_fails", lambda *_, **__: seen.append(dict(os.environ)))
    scans._choose_on_gpu.__wrapped__("ssd_scan", 0)
    assert seen == [{"TRITON_CACHE_AUTOTUNING": expected}]
