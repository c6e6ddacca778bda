"""A depthwise convolution along the rows of (batch, length, channels), without padding."""

from typing import Any

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

Array = NDArray[np.floating[Any]]


def depthwise(rows: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
    """`taps` is (channels, width). The result is `width - 1` rows shorter."""
    if torch.compiler.is_compiling():  # Inductor fails on `_convolve` with a dynamic length
        length = rows.shape[1] - taps.shape[1] + 1
        shifted = (rows.narrow(1, tap, length) * taps[:, tap] for tap in range(taps.shape[1]))
        return sum(shifted, bias).to(rows.dtype)
    if not rows.is_cpu:
        return _convolve(rows, taps, bias)
    with torch.autocast("cpu", enabled=False):
        convolved: Tensor = _CpuDepthwise.apply(rows.to(taps.dtype), taps, bias)
    return convolved.to(rows.dtype)


def _convolve(rows: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
    # As an image with the channels last, the rows need no transposed copy.
    image = rows[:, None].permute(0, 3, 1, 2)
    filtered = functional.conv2d(image, taps[:, None, None], bias, groups=len(taps))
    return filtered.permute(0, 2, 3, 1)[:, 0]


class _CpuDepthwise(torch.autograd.Function):
    """With torch's own backward pass, a training step on the CPU takes 6% to 9% longer."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(rows, taps)
        return _convolve(rows, taps, bias)

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows, taps = ctx.saved_tensors
        rows, taps, d_outputs = rows.contiguous(), taps.T.contiguous(), d_outputs.contiguous()
        d_rows, d_taps = torch.zeros_like(rows), torch.zeros_like(taps)
        _add_gradients(*(part.detach().numpy() for part in (rows, taps, d_outputs, d_rows, d_taps)))
        return d_rows, d_taps.T, d_outputs.sum((0, 1))


@njit(nogil=True, cache=True, fastmath={"contract"})
def _add_gradients(
    rows: Array, taps: Array, d_outputs: Array, d_rows: Array, d_taps: Array
) -> None:
    tasks, length, channels = d_outputs.shape
    for task in range(tasks):
        for t in range(length):
            for tap in range(len(taps)):
                for channel in range(channels):
                    d_output = d_outputs[task, t, channel]
                    d_rows[task, t + tap, channel] += taps[tap, channel] * d_output
                    d_taps[tap, channel] += rows[task, t + tap, channel] * d_output
