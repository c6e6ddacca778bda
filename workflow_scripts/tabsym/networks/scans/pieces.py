"""Bounds the memory of a torch scan, by running it on one piece of the batch at a time.

Only the state at the start of each piece is kept, and the backward pass computes the piece again.
So beside its arguments, its results, their gradients and those states, a scan holds at most
PEAK_ELEMENTS numbers, for any batch and length. That needs one chunk of one task to fit in a piece;
in `paper` it takes a 128th of one.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

# The size of a piece's widest tensor: 64 MiB in float32.
PIECE_ELEMENTS = 2**24
PEAK_ELEMENTS = 24 * PIECE_ELEMENTS

Scan = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]
Place = tuple[slice, slice]  # of the tasks and of the rows


class Piece(Protocol):
    """A scan of some rows of some tasks, made from its six arguments."""

    def results(self) -> tuple[Tensor, Tensor]:
        """The outputs and the final state."""

    def gradients(self, d_outputs: Tensor, d_final: Tensor) -> tuple[Tensor, ...]:
        """The gradients of the six arguments."""


def scan_in_pieces(
    piece: Callable[..., Piece], tensors: tuple[Tensor, ...], *, unit_rows: int, unit_elements: int
) -> tuple[Tensor, Tensor]:
    """A piece's widest tensor has `unit_elements` for every `unit_rows` rows of a task."""
    tasks, length = tensors[0].shape[:2]
    units = max(1, PIECE_ELEMENTS // unit_elements)
    # A piece takes more rows before more tasks, because every cut between rows costs a kept state.
    units_per_task = min(units, -(-length // unit_rows))
    places = [
        (group, span)
        for group in _slices(tasks, units // units_per_task)
        for span in _slices(length, units_per_task * unit_rows)
    ]
    outputs, final = _InPieces.apply(piece, places, *tensors)
    return outputs, final


def full_precision(device: torch.device) -> AbstractContextManager[object]:
    """Switch autocast off, on a device that has it."""
    if torch.amp.is_autocast_available(device.type):
        return torch.autocast(device.type, enabled=False)
    return nullcontext()


class _InPieces(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, piece: Callable[..., Piece], places: list[Place], *tensors: Tensor
    ) -> tuple[Tensor, Tensor]:
        *given, initial = tensors
        inputs, _, rates, _, _ = given
        outputs, state = rates.new_empty(inputs.shape), initial.to(rates.dtype, copy=True)
        starts = []
        for place in places:
            group = place[0]
            starts.append(state[group].clone())
            outputs[place], state[group] = piece(*_cut(given, place), starts[-1]).results()
        ctx.piece, ctx.places = piece, places
        ctx.save_for_backward(*given, *starts)
        return outputs, state

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_outputs: Tensor, d_final: Tensor) -> tuple[Tensor | None, ...]:
        saved = list(ctx.saved_tensors)
        given, starts = saved[:5], saved[5:]
        d_inputs, d_steps, d_rates, d_writes, d_reads = map(torch.empty_like, given)
        d_state, d_rates = d_final.clone(), d_rates.zero_()
        with full_precision(d_outputs.device):
            for at, start in zip(ctx.places[::-1], starts[::-1], strict=True):
                group = at[0]
                d_inputs[at], d_steps[at], share, d_writes[at], d_reads[at], d_state[group] = (
                    ctx.piece(*_cut(given, at), start).gradients(d_outputs[at], d_state[group])
                )
                d_rates += share
        return None, None, d_inputs, d_steps, d_rates, d_writes, d_reads, d_state


def _cut(given: list[Tensor], place: Place) -> list[Tensor]:
    inputs, steps, rates, writes, reads = given
    parts = (inputs[place], steps[place], rates, writes[place], reads[place])
    return [part.to(rates.dtype) for part in parts]


def _slices(total: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, total, size)]
