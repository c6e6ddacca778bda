"""The same two scans through mamba-ssm's CUDA kernels.

Shapes: B batch, L length, H heads, P channels, N state size.
"""

from importlib import import_module

import torch
from torch import Tensor

from tabsym.networks.scans.pieces import Scan

CHUNK = 128
# The kernels launch one block per task and chunk, and address memory with 32-bit offsets that
# overflow without an error.
MAX_BLOCKS = 65_535
MAX_ELEMENTS = 2**31 - 1

# So small a step writes to the state without any decay, and a power of two rounds nothing.
LOADING_STEP = 2.0**-40


def ssd_scan(
    inputs: Tensor, steps: Tensor, rates: Tensor, writes: Tensor, reads: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    heads, channels, size = state.shape[1:]
    # The widest tensors per row: the inputs, a chunk's mixing matrix, and the chunks' states.
    per_row = heads * max(channels, size, CHUNK, -(-channels * size // CHUNK))
    return _within_limits(_ssd_piece, per_row, inputs, steps, rates, writes, reads, state)


def selective_scan(
    inputs: Tensor, steps: Tensor, rates: Tensor, writes: Tensor, reads: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    per_row = 2 * max(state.shape[1:])  # the factor leaves room for the rows that we add
    return _within_limits(_selective_piece, per_row, inputs, steps, rates, writes, reads, state)


def _within_limits(
    scan: Scan,
    elements_per_row: int,
    inputs: Tensor,
    steps: Tensor,
    rates: Tensor,
    writes: Tensor,
    reads: Tensor,
    state: Tensor,
) -> tuple[Tensor, Tensor]:
    """Run `scan` on pieces that the kernels can address, carrying the state along."""
    chunks = max(1, min(MAX_BLOCKS, MAX_ELEMENTS // (elements_per_row * CHUNK)))
    tasks = min(len(inputs), chunks)
    rows = chunks // tasks * CHUNK
    if tasks == len(inputs) and rows >= inputs.shape[1]:  # joining one piece would copy it
        return scan(inputs, steps, rates, writes, reads, state)
    outputs, finals = [], []
    for first_task in range(0, len(inputs), tasks):
        group = slice(first_task, first_task + tasks)
        carried, pieces = state[group], []
        for first_row in range(0, inputs.shape[1], rows):
            span = (group, slice(first_row, first_row + rows))
            piece, carried = scan(
                inputs[span], steps[span], rates, writes[span], reads[span], carried
            )
            pieces.append(piece)
        outputs.append(torch.cat(pieces, dim=1))
        finals.append(carried)
    return torch.cat(outputs), torch.cat(finals)


def _ssd_piece(
    inputs: Tensor, steps: Tensor, rates: Tensor, writes: Tensor, reads: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    kernel = import_module("mamba_ssm.ops.triton.ssd_combined").mamba_chunk_scan_combined
    outputs, final = kernel(
        inputs,
        steps,
        rates,
        writes[:, :, None].to(inputs.dtype),
        reads[:, :, None].to(inputs.dtype),
        CHUNK,
        initial_states=state,
        return_final_states=True,
    )
    return outputs, final


def _selective_piece(
    inputs: Tensor, steps: Tensor, rates: Tensor, writes: Tensor, reads: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    """The Mamba-1 kernel takes no initial state and passes no gradient through its final one.

    So N extra rows in front write the state, one entry each, and N rows behind read it out.
    """
    kernel = import_module("mamba_ssm.ops.selective_scan_interface").selective_scan_fn
    tasks, _, size = state.shape
    one_entry = torch.eye(size, device=state.device).expand(tasks, size, size)
    no_entry, nothing = torch.zeros_like(one_entry), torch.zeros_like(state)

    def extended(before: Tensor, rows: Tensor, after: Tensor) -> Tensor:
        return torch.cat([before, rows.mT.float(), after], dim=-1)

    outputs = kernel(
        extended(state / LOADING_STEP, inputs, nothing),
        extended(nothing + LOADING_STEP, steps, nothing),
        rates,
        extended(one_entry, writes, no_entry),
        extended(no_entry, reads, one_entry),
    )
    return outputs[..., size:-size].mT, outputs[..., -size:]
