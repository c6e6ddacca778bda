"""The two state-space recurrences, and the choice of the code that computes them.

With the papers' letters (inputs x, steps dt, rates A < 0, writes B, reads C), both compute

    S[t] = exp(dt[t] A) S[t - 1] + dt[t] outer(x[t], B[t])        y[t] = S[t] C[t]

and return y and the last S. `recurrence` is that definition. The scan that runs is the first of
these that can: `mamba_ssm_kernels` on CUDA, `compiled` on the CPU, and `chunked` on any device.

Shapes: B batch, L length, H heads, P channels, N state size.
"""

import os
import warnings
from functools import cache
from importlib.util import find_spec
from textwrap import shorten
from typing import Any, NamedTuple

import torch
from torch import Tensor

from tabsym.errors import TabsymWarning
from tabsym.networks.scans import chunked, compiled, mamba_ssm_kernels
from tabsym.networks.scans.pieces import Scan, full_precision
from tabsym.networks.scans.trial import why_it_fails

SCAN_OF_MIXER = {"mamba": "selective_scan", "mamba2": "ssd_scan", "hydra": "ssd_scan"}


def scan(
    inputs: Tensor,  # (B, L, H, P) for Mamba-2, or (B, L, P) for Mamba-1
    steps: Tensor,  # (B, L, H), or (B, L, P)
    rates: Tensor,  # (H,), or (P, N)
    writes: Tensor,  # (B, L, N)
    reads: Tensor,  # (B, L, N)
    state: Tensor | None = None,  # (B, H, P, N), or (B, P, N)
) -> tuple[Tensor, Tensor]:
    """Mamba-2 has one decay for each head, and Mamba-1 one for each entry of the state."""
    # The rates are parameters, so they keep their full precision under autocast.
    if state is None:
        state = rates.new_zeros(len(inputs), *inputs.shape[2:], writes.shape[-1])
    name = "ssd_scan" if inputs.ndim == 4 else "selective_scan"
    run = _scan_operator if torch.compiler.is_compiling() else _scan
    outputs, final = run(name, [inputs, steps, rates, writes, reads, state])
    return outputs, final


def describe_scans(mixer: str, device: torch.device) -> str:
    """Name the code that scans for `mixer`. mamba-ssm may work for one mixer and not another."""
    return _choose(SCAN_OF_MIXER[mixer], device).description


def _scan(name: str, tensors: list[Tensor]) -> list[Tensor]:
    inputs, _, rates, *_ = tensors
    if inputs.is_cpu:
        tensors = [tensor.to(rates.dtype) for tensor in tensors]
    with full_precision(inputs.device):
        outputs, final = _choose(name, inputs.device).scan(*tensors)
    return [outputs.to(inputs.dtype), final]


# As an operator a scan is one node, so torch.compile traces a block whole.
@torch.library.custom_op("tabsym::scan", mutates_args=())
def _scan_operator(name: str, tensors: list[Tensor]) -> list[Tensor]:
    outputs, final = _scan(name, tensors)
    return [outputs.contiguous(), final.to(tensors[-1].dtype).contiguous()]


@torch.library.custom_op("tabsym::scan_gradients", mutates_args=())
def _gradients_operator(name: str, tensors: list[Tensor], of_results: list[Tensor]) -> list[Tensor]:
    """Scans again, since an operator can keep no graph. Within one, autograd is switched off."""
    autograd = torch._C.DispatchKey.AutogradFunctionality
    with torch._C._SetExcludeDispatchKeyGuard(autograd, False), torch.enable_grad():
        leaves = [tensor.detach().requires_grad_() for tensor in tensors]
        found = torch.autograd.grad(_scan(name, leaves), leaves, of_results)
    return [gradient.clone(memory_format=torch.contiguous_format) for gradient in found]


def _keep_arguments(ctx: Any, inputs: tuple[str, list[Tensor]], output: object) -> None:
    ctx.name = inputs[0]
    ctx.save_for_backward(*inputs[1])


_scan_operator.register_fake(lambda _, given: [t.new_empty(t.shape) for t in (given[0], given[-1])])
_gradients_operator.register_fake(lambda _, given, __: [t.new_empty(t.shape) for t in given])
_scan_operator.register_autograd(
    lambda ctx, found: (None, _gradients_operator(ctx.name, list(ctx.saved_tensors), found)),
    setup_context=_keep_arguments,
)


class _Choice(NamedTuple):
    scan: Scan
    description: str


def _choose(name: str, device: torch.device) -> _Choice:
    if device.type == "cuda":
        return _choose_on_gpu(name, device.index or 0)
    if device.type == "cpu":
        return _Choice(getattr(compiled, name), "tabsym's CPU scans")
    return _Choice(getattr(chunked, name), "tabsym's torch scans")


@cache
def _choose_on_gpu(name: str, index: int) -> _Choice:
    kernel, ours = getattr(mamba_ssm_kernels, name), getattr(chunked, name)
    if find_spec("mamba_ssm") is None:
        return _Choice(ours, "tabsym's torch scans (mamba-ssm is not installed)")
    # Or each process tunes the kernels anew, for minutes. Triton reads this as they are imported.
    os.environ.setdefault("TRITON_CACHE_AUTOTUNING", "1")
    failure = why_it_fails(kernel, torch.device("cuda", index), has_heads=name == "ssd_scan")
    if failure is None:
        return _Choice(kernel, "mamba-ssm's CUDA kernels")
    warnings.warn(
        f"mamba-ssm is installed, but its kernel for {name} failed a trial, so tabsym's torch "
        "scans run instead. To use the kernel, build mamba-ssm again with the nvcc of torch's CUDA "
        f"version and pip's --no-cache-dir --no-build-isolation. The failure: {failure}",
        TabsymWarning,
        stacklevel=2,
    )
    return _Choice(ours, f"tabsym's torch scans (mamba-ssm failed: {shorten(failure, 120)})")
