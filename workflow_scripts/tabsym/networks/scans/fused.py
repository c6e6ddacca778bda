"""The fused kernels as a differentiable torch function.

On a CPU, torch's separate operations spend half of Hydra's step on moving tensors through memory.
"""

from typing import Any

import torch
from torch import Tensor

from tabsym.networks.scans.compiled import as_arrays, share_among_threads
from tabsym.networks.scans.fused_kernels import Arguments, backward, forward


class FusedMixing(torch.autograd.Function):
    """From the tensors of `Arguments` to the last states and the gated outputs."""

    @staticmethod
    def forward(ctx: Any, *given: Tensor) -> tuple[Tensor, Tensor]:
        _, _, steps, _, weights, _, gates = given
        (tasks, directions, heads, length), width = steps.shape, weights.shape[-1]
        mixed = gates.new_zeros(tasks, heads, length + 2, width)
        states = gates.new_zeros(tasks, directions, heads, width, width)
        outputs = gates.new_empty(gates.shape)
        results = as_arrays(mixed, states, outputs)
        share_among_threads(forward, tasks, Arguments(*as_arrays(*given)), *results)
        ctx.save_for_backward(*given, mixed, states)
        return states, outputs

    @staticmethod
    def backward(ctx: Any, d_states: Tensor, d_outputs: Tensor) -> tuple[Tensor, ...]:
        *given, mixed, states = ctx.saved_tensors
        found = [tensor.new_zeros(tensor.shape) for tensor in given[:-1]]
        found.append(d_outputs.new_empty(d_outputs.shape))
        arguments, gradients = Arguments(*as_arrays(*given)), Arguments(*as_arrays(*found))
        results = as_arrays(mixed, states, d_states, d_outputs)
        share_among_threads(backward, len(mixed), arguments, gradients, *results)
        return tuple(found)
