"""Our calls into mamba-ssm. `print_errors` makes them, in a process of its own.

The Mamba-2 kernels are the real ones, in Triton's interpreter. The Mamba-1 kernel is compiled
CUDA, so mamba-ssm's own reference for it, which has the same signature, stands in.
"""

import json
import subprocess
import sys
from importlib import import_module

import pytest
import torch

import mamba_on_cpu
from oracles import scan_arguments, values_and_gradients, worst_relative_error
from tabsym.networks import scans
from tabsym.networks.scans import compiled, mamba_ssm_kernels
from tabsym.networks.scans.recurrence import recurrence
from tabsym.networks.scans.trial import why_it_fails

CHECKS = [
    "ssd_scan against ours",
    "ssd_scan against the recurrence",
    "selective_scan against ours",
    "selective_scan against the recurrence",
    "mamba_pfn on both",
    "mamba2_pfn on both",
    "hydra_pfn on both",
]


@pytest.fixture(scope="module")
def errors():
    if not mamba_on_cpu.FOLDER.is_dir():
        pytest.skip(mamba_on_cpu.HOW_TO_INSTALL)
    code = f"import sys; sys.path[:] = {sys.path!r}; import {__name__} as t; t.print_errors()"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


@pytest.mark.parametrize("check", CHECKS)
def test_mamba_ssm_agrees(errors, check):
    assert 0 < errors[check] < 1e-4


def test_the_trial_passes_the_kernels_and_fails_a_build_without_its_extension(errors):
    assert errors["trials"] == [None, None]
    assert "selective_scan_cuda" in errors["trial without the extension"]


@pytest.mark.parametrize("name", ["ssd_scan", "selective_scan"])
@pytest.mark.parametrize("limit", ["MAX_BLOCKS", "MAX_ELEMENTS"])
def test_long_sequences_are_split_before_the_kernels_limits(monkeypatch, name, limit):
    arguments, pieces = scan_arguments(name, tasks=3), []

    def piece(inputs, *others):
        pieces.append((len(inputs) * -(-inputs.shape[1] // 4), inputs.numel()))
        return recurrence(inputs, *others)

    for attribute, value in [("CHUNK", 4), (limit, {"MAX_BLOCKS": 2, "MAX_ELEMENTS": 500}[limit])]:
        monkeypatch.setattr(mamba_ssm_kernels, attribute, value)
    monkeypatch.setattr(mamba_ssm_kernels, f"_{name.removesuffix('_scan')}_piece", piece)
    found = values_and_gradients(getattr(mamba_ssm_kernels, name), arguments, torch.float64)
    expected = values_and_gradients(recurrence, arguments, torch.float64)
    assert worst_relative_error(found, expected) < 1e-12
    assert len(pieces) > 1
    assert max(blocks for blocks, _ in pieces) <= mamba_ssm_kernels.MAX_BLOCKS
    assert max(elements for _, elements in pieces) <= mamba_ssm_kernels.MAX_ELEMENTS


def print_errors():
    mamba_on_cpu.enable()
    interface = import_module("mamba_ssm.ops.selective_scan_interface")
    errors = {"trial without the extension": trial("selective_scan")}
    interface.selective_scan_fn = interface.selective_scan_ref
    errors["trials"] = [trial("ssd_scan"), trial("selective_scan")]
    for name in ("ssd_scan", "selective_scan"):
        length = mamba_ssm_kernels.CHUNK + 9
        arguments = scan_arguments(name, tasks=1, length=length, heads=2, channels=16, size=16)
        theirs = values_and_gradients(getattr(mamba_ssm_kernels, name), arguments, torch.float32)
        ours = values_and_gradients(scans.scan, arguments, torch.float32)
        exact = values_and_gradients(recurrence, arguments, torch.float64)
        errors[f"{name} against ours"] = worst_relative_error(theirs, ours)
        errors[f"{name} against the recurrence"] = worst_relative_error(theirs, exact)
    for name in ("mamba_pfn", "mamba2_pfn", "hydra_pfn"):
        errors[f"{name} on both"] = checkpoint_error(name)
    print(json.dumps(errors))


def trial(name):
    kernel = getattr(mamba_ssm_kernels, name)
    return why_it_fails(kernel, torch.device("cpu"), has_heads=name == "ssd_scan")


def checkpoint_error(name):
    from tabsym.networks.checkpoints import published_checkpoint
    from tabsym.networks.loading import load_network
    from tabsym.networks.row_pfn import RowPFN

    network = load_network(published_checkpoint(name), RowPFN, torch.device("cpu"))
    table = torch.randn(1, 30, 4, generator=torch.Generator().manual_seed(0))
    logits = []
    for module in (compiled, mamba_ssm_kernels):
        scans.compiled = module
        logits.append([network(table[:, :20], (table[:, :20, 0] > 0).long(), table[:, 20:])])
    return worst_relative_error(*logits)
