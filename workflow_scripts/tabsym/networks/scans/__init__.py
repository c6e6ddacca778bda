"""The two state-space recurrences, on mamba-ssm's kernels where they run and on ours elsewhere.

With the papers' letters (inputs x, steps dt, rates A < 0, writes B, reads C), both compute

    S[t] = exp(dt[t] A) S[t - 1] + dt[t] outer(x[t], B[t])        y[t] = S[t] C[t]

and return y and the last S.

Shapes: B batch, L length, H heads, P channels, N state size.
"""

from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor

from tabsym.networks.scans import compiled, mamba_ssm_kernels


def ssd_scan(
    inputs: Tensor,  # (B, L, H, P)
    steps: Tensor,  # (B, L, H)
    rates: Tensor,  # (H,)
    writes: Tensor,  # (B, L, N)
    reads: Tensor,  # (B, L, N)
    state: Tensor | None = None,  # (B, H, P, N)
) -> tuple[Tensor, Tensor]:
    """Mamba-2: one decay for each head."""
    return _dispatch("ssd_scan", inputs, steps, rates, writes, reads, state)


def selective_scan(
    inputs: Tensor,  # (B, L, P)
    steps: Tensor,  # (B, L, P)
    rates: Tensor,  # (P, N)
    writes: Tensor,  # (B, L, N)
    reads: Tensor,  # (B, L, N)
    state: Tensor | None = None,  # (B, P, N)
) -> tuple[Tensor, Tensor]:
    """Mamba-1: one decay for each entry of the state."""
    return _dispatch("selective_scan", inputs, steps, rates, writes, reads, state)


def describe_scans(device: torch.device) -> str:
    if _uses_mamba_ssm(device):
        return "mamba-ssm's CUDA kernels"
    if device.type == "cuda":
        return "tabsym's CPU scans, which is slow beside a GPU: install the `mamba` extra"
    return "tabsym's CPU scans"


def _dispatch(
    name: str,
    inputs: Tensor,
    steps: Tensor,
    rates: Tensor,
    writes: Tensor,
    reads: Tensor,
    state: Tensor | None,
) -> tuple[Tensor, Tensor]:
    # The rates are parameters, so they keep their full precision under autocast.
    if state is None:
        state = rates.new_zeros(len(inputs), *inputs.shape[2:], writes.shape[-1])
    tensors = (inputs, steps, rates, writes, reads, state)
    device = inputs.device
    with torch.autocast(device.type, enabled=False):
        if _uses_mamba_ssm(device):
            outputs, final = getattr(mamba_ssm_kernels, name)(*tensors)
        else:
            outputs, final = getattr(compiled, name)(*(t.to("cpu", rates.dtype) for t in tensors))
    return outputs.to(device), final.to(device)


@cache
def _uses_mamba_ssm(device: torch.device) -> bool:
    return device.type == "cuda" and find_spec("mamba_ssm") is not None
