"""The definition of both scans, row by row. It is slow, and the others are checked against it."""

import torch
from torch import Tensor


def recurrence(
    inputs: Tensor, steps: Tensor, rates: Tensor, writes: Tensor, reads: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    """Mamba-2's inputs have an axis of heads; Mamba-1's do not."""
    if inputs.ndim == 4:
        steps, rates = steps[..., None], rates[:, None, None]
        writes, reads = writes[:, :, None], reads[:, :, None]
    outputs = []
    for t in range(inputs.shape[1]):
        step = steps[:, t, ..., None]
        written = step * inputs[:, t, ..., None] * writes[:, t, ..., None, :]
        state = torch.exp(step * rates) * state + written
        outputs.append((state * reads[:, t, ..., None, :]).sum(-1))
    return torch.stack(outputs, dim=1), state
