"""Our own scans: the compiled kernels as differentiable torch functions on the CPU.

Shapes: B batch, L length, H heads, P channels, N state size.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from tabsym.networks.scans import kernels
from tabsym.networks.scans.lanes import LANES


def ssd_scan(
    inputs: Tensor, steps: Tensor, rates: Tensor, writes: Tensor, reads: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    outputs, final = _OuterProductScan.apply(
        reads[:, :, None], writes[:, :, None], inputs * steps[..., None], steps * rates, state.mT
    )
    return outputs, final.mT


def selective_scan(
    inputs: Tensor, steps: Tensor, rates: Tensor, writes: Tensor, reads: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    channels = inputs.shape[-1]
    outputs, final = _SelectiveScan.apply(
        _padded(inputs),
        _padded(steps),
        _padded(rates.T),
        writes.contiguous(),
        reads.contiguous(),
        _padded(state.mT),
    )
    return outputs[..., :channels], final[..., :channels].mT


class _OuterProductScan(torch.autograd.Function):
    """Mamba-2's scan. Its gradients are three more scans, so no states need to be kept."""

    @staticmethod
    def forward(
        ctx: Any, reads: Tensor, writes: Tensor, values: Tensor, log_decays: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor]:
        reads, writes, decays = reads.contiguous(), writes.contiguous(), log_decays.exp()
        outputs, final = _outer_products(reads, writes, values, decays, state)
        ctx.save_for_backward(reads, writes, values, decays, state, outputs, final)
        return outputs, final

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor, d_final: Tensor) -> tuple[Tensor, ...]:
        reads, writes, values, decays, state, outputs, final = ctx.saved_tensors
        d_outputs = d_outputs.contiguous()
        # The state's gradient runs backwards, and meets the decay of the row that it comes from.
        later = functional.pad(decays[:, 1:], (0, 0, 0, 1), value=1.0)
        d_values, d_first = _outer_products(writes, reads, d_outputs, later, d_final, reverse=True)
        d_writes, _ = _outer_products(values, d_outputs, reads, later, d_final.mT, reverse=True)
        d_reads, _ = _outer_products(d_outputs, values, writes, decays, state.mT)

        # A decay scales all that is written before it and read from it on.
        net = ((d_outputs * outputs).sum(-1) - (d_values * values).sum(-1)).double()
        d_log_decays = net.flip(1).cumsum(1).flip(1) + (d_final * final).sum((-1, -2))[:, None]
        return (
            d_reads.sum(2, keepdim=True),
            d_writes.sum(2, keepdim=True),
            d_values,
            d_log_decays.to(decays.dtype),
            d_first * decays[:, 0, :, None, None],
        )


def _outer_products(
    reads: Tensor,
    writes: Tensor,
    values: Tensor,
    decays: Tensor,
    state: Tensor,
    *,
    reverse: bool = False,
) -> tuple[Tensor, Tensor]:
    channels = values.shape[-1]
    values, state = _padded(values), _padded(state).clone()
    outputs = values.new_empty(*decays.shape, values.shape[-1])
    arrays = _as_arrays(reads, writes, values.contiguous(), decays.contiguous(), state, outputs)
    _share_among_threads(
        kernels.decayed_outer_products, len(decays) * decays.shape[2], *arrays, reverse
    )
    return outputs[..., :channels], state[..., :channels]


class _SelectiveScan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(*tensors)
        inputs = tensors[0]
        outputs, state = torch.empty_like(inputs), tensors[-1].clone()
        units = len(inputs) * inputs.shape[-1] // LANES
        _share_among_threads(
            kernels.selective_forward, units, *_as_arrays(*tensors[:-1], state, outputs)
        )
        return outputs, state

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor, d_final: Tensor) -> tuple[Tensor, ...]:
        saved = inputs, steps, _, writes, reads, state = ctx.saved_tensors
        gradients = [torch.zeros_like(tensor) for tensor in (inputs, steps, state, writes, reads)]
        gradients.append(d_final.clone(memory_format=torch.contiguous_format))
        arrays = (_as_arrays(*saved), _as_arrays(*gradients), *_as_arrays(d_outputs.contiguous()))
        _share_among_threads(kernels.selective_backward, len(inputs), *arrays)
        gradients[2] = gradients[2].sum(0)
        return tuple(gradients)


def _padded(tensor: Tensor) -> Tensor:
    """Contiguous, with zeros up to a whole number of vectors in the last axis."""
    missing = -tensor.shape[-1] % LANES
    return (functional.pad(tensor, (0, missing)) if missing else tensor).contiguous()


def _as_arrays(*tensors: Tensor) -> tuple[kernels.Array, ...]:
    return tuple(tensor.detach().contiguous().numpy() for tensor in tensors)


def _share_among_threads(kernel: Callable[..., None], units: int, *arguments: object) -> None:
    """Divide the units among as many threads as torch uses."""
    threads = min(torch.get_num_threads(), units)
    own, *others = pairwise(units * thread // threads for thread in range(threads + 1))
    running = [_pool().submit(kernel, *bounds, *arguments) for bounds in others]
    kernel(*own, *arguments)
    for future in running:
        future.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor()
