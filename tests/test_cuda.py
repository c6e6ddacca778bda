"""A GPU's results beside the CPU's. Run these with `./check -m cuda`."""

import pickle
from importlib.util import find_spec

import numpy as np
import pytest
import torch

import devices
from devices import QUERIES, every_model, every_recipe
from oracles import scan_arguments, values_and_gradients, worst_relative_error
from tabsym.networks import scans
from tabsym.networks.checkpoints import load_checkpoint
from tabsym.networks.scans import chunked, mamba_ssm_kernels, pieces
from tabsym.networks.scans.recurrence import recurrence

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU"),
]
needs_mamba_ssm = pytest.mark.skipif(not find_spec("mamba_ssm"), reason="no mamba-ssm")
both_scans = pytest.mark.parametrize("name", ["ssd_scan", "selective_scan"])

GPU = "cuda"
# Triton's products and cuDNN's convolutions use TF32, which keeps three digits.
TF32 = 1e-2


def scan_error(module, name):
    def on_the_gpu(*arguments):
        results = getattr(module, name)(*(argument.to(GPU) for argument in arguments))
        return [result.cpu() for result in results]

    arguments = scan_arguments(name, length=300, heads=2, channels=32, size=16)
    found = values_and_gradients(on_the_gpu, arguments, torch.float32)
    return worst_relative_error(found, values_and_gradients(recurrence, arguments, torch.float64))


@both_scans
@pytest.mark.parametrize("piece_elements", [2**14, pieces.PIECE_ELEMENTS])
def test_the_torch_scans_match_the_recurrence(name, piece_elements, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ELEMENTS", piece_elements)
    assert scan_error(chunked, name) < 1e-4


@needs_mamba_ssm
@both_scans
def test_mamba_ssms_kernels_match_the_recurrence(name):
    assert scan_error(mamba_ssm_kernels, name) < TF32


@needs_mamba_ssm
@pytest.mark.parametrize("mixer", scans.SCAN_OF_MIXER)
def test_an_installed_mamba_ssm_is_used(mixer):
    assert scans.describe_scans(mixer, torch.device(GPU)) == "mamba-ssm's CUDA kernels"


def losses(device, recipe, folder):
    output = folder / f"{device}.safetensors"
    devices.pretrain_on(device, recipe, output)
    header = load_checkpoint(output)[1]
    assert header["device"].startswith(device)
    return [(point["train_loss"], point["held_out_loss"]) for point in header["curve"]]


@every_recipe
def test_pretraining_follows_the_cpu(name, tmp_path):
    recipe = devices.short_recipe(name, steps=3, warmup_steps=0)
    expected = losses("cpu", recipe, tmp_path)
    np.testing.assert_allclose(losses(GPU, recipe, tmp_path), expected, rtol=TF32)


@pytest.mark.parametrize(
    "name", ["transformer_pfn_small", "mamba_pfn_small", "mamba2_pfn_small", "hydra_pfn_small"]
)
def test_mixed_precision_follows_float32(name, tmp_path):
    expected = losses("cpu", devices.short_recipe(name, steps=2), tmp_path)
    found = losses(GPU, devices.short_recipe(name, steps=2, mixed_precision=True), tmp_path)
    np.testing.assert_allclose(found, expected, rtol=0.05)


@every_recipe
def test_a_run_resumes(name, tmp_path):
    devices.interrupt_and_resume(GPU, name, tmp_path / "out.safetensors")


@pytest.mark.parametrize("name", [*devices.MODELS, *devices.PACKAGE_MODELS])
def test_predictions_match_the_cpus(name):
    expected = devices.predictions_on("cpu", name)
    np.testing.assert_allclose(devices.predictions_on(GPU, name), expected, atol=TF32)


@every_model
@pytest.mark.parametrize("device", ["cpu", GPU])
def test_a_pickled_model_predicts_where_it_was_fitted(name, device):
    model = pickle.loads(pickle.dumps(devices.fitted_on(device, name)))
    expected = devices.predictions_on(device, name)
    np.testing.assert_allclose(model.predict_proba(QUERIES), expected, atol=1e-4)
