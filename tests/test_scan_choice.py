import pytest
import torch

from tabsym.errors import TabsymWarning
from tabsym.networks import scans
from tabsym.networks.scans import chunked, compiled, mamba_ssm_kernels
from tabsym.networks.scans.recurrence import recurrence
from tabsym.networks.scans.trial import why_it_fails

CPU, GPU = torch.device("cpu"), torch.device("cuda")


@pytest.fixture(autouse=True)
def forget_choices():
    scans._choose_on_gpu.cache_clear()
    yield
    scans._choose_on_gpu.cache_clear()


@pytest.fixture
def trials(monkeypatch):
    """mamba-ssm seems installed, with kernels that work. Trials run on the CPU and are listed."""
    devices = []

    def on_the_cpu(scan, device, **options):
        devices.append(device)
        return why_it_fails(scan, CPU, **options)

    monkeypatch.setattr(scans, "find_spec", lambda _: object())
    monkeypatch.setattr(scans, "why_it_fails", on_the_cpu)
    for name in ("ssd_scan", "selective_scan"):
        monkeypatch.setattr(mamba_ssm_kernels, name, recurrence)
    return devices


def test_the_cpu_and_other_devices_never_try_mamba_ssm(trials):
    assert scans._choose("ssd_scan", CPU).scan is compiled.ssd_scan
    assert scans._choose("ssd_scan", torch.device("mps")).scan is chunked.ssd_scan
    assert scans.describe_scans("hydra", CPU) == "tabsym's CPU scans"
    assert not trials


def test_a_gpu_without_mamba_ssm_runs_the_torch_scans(monkeypatch):
    monkeypatch.setattr(scans, "find_spec", lambda _: None)
    assert scans._choose("selective_scan", GPU).scan is chunked.selective_scan
    assert scans.describe_scans("mamba", GPU) == "tabsym's torch scans (mamba-ssm is not installed)"


def test_a_kernel_is_tried_once_and_draws_no_random_number(trials):
    before = torch.get_rng_state()
    assert scans.describe_scans("hydra", GPU) == "mamba-ssm's CUDA kernels"
    assert scans._choose("ssd_scan", torch.device("cuda:0")).scan is recurrence
    assert trials == [torch.device("cuda:0")]
    assert torch.equal(torch.get_rng_state(), before)


def unlinked(*_):
    raise ImportError("undefined symbol:\n_ZN3c104cuda")


def forgetful(*arguments):
    return recurrence(*arguments[:-1], torch.zeros_like(arguments[-1]))


def nan_state(*arguments):
    outputs, state = recurrence(*arguments)
    return outputs, state * torch.nan


@pytest.mark.parametrize(
    ("kernel", "reason"),
    [
        (unlinked, "ImportError: undefined symbol: _ZN3c104cuda"),
        (forgetful, "its result has a relative error of"),
        (nan_state, "its result has a relative error of nan"),
    ],
)
@pytest.mark.parametrize(
    ("name", "mixer", "other"),
    [("selective_scan", "mamba", "hydra"), ("ssd_scan", "mamba2", "mamba")],
)
@pytest.mark.usefixtures("trials")
def test_a_failed_kernel_is_replaced_with_the_reason_and_the_other_is_kept(
    monkeypatch, name, mixer, other, kernel, reason
):
    monkeypatch.setattr(mamba_ssm_kernels, name, kernel)
    with pytest.warns(TabsymWarning, match=f"--no-cache-dir.*{reason}"):
        description = scans.describe_scans(mixer, GPU)
    assert description.startswith(f"tabsym's torch scans (mamba-ssm failed: {reason}")
    assert scans._choose(name, GPU).scan is getattr(chunked, name)
    assert scans.describe_scans(other, GPU) == "mamba-ssm's CUDA kernels"
