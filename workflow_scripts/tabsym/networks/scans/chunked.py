"""The two scans in plain torch, for any device. They compute in the precision of the rates.

Shapes: B batch, L length, C chunks, T rows of a chunk, H heads, P channels, N state size.
"""

import torch
from torch import Tensor
from torch.nn import functional

from tabsym.networks.scans.pieces import scan_in_pieces

CHUNK = 32


def ssd_scan(
    inputs: Tensor, steps: Tensor, rates: Tensor, writes: Tensor, reads: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    heads, channels, size = state.shape[1:]
    # The widest tensors of a chunk: its weights, inputs, writes and state.
    widest = heads * max(CHUNK * max(CHUNK, channels, size), channels * size)
    tensors = (inputs, steps, rates, writes, reads, state)
    return scan_in_pieces(_SsdPiece, tensors, unit_rows=CHUNK, unit_elements=widest)


def selective_scan(
    inputs: Tensor, steps: Tensor, rates: Tensor, writes: Tensor, reads: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    tensors = (inputs, steps, rates, writes, reads, state)
    return scan_in_pieces(_SelectivePiece, tensors, unit_rows=1, unit_elements=rates.numel())


class _SsdPiece:
    """Mamba-2's algorithm: matrix products within a chunk, and the recurrence between chunks."""

    def __init__(self, *tensors: Tensor) -> None:
        inputs, steps, self.rates, writes, reads, state = tensors
        self.length = inputs.shape[1]
        self.inputs, self.steps, self.writes, self.reads = map(
            _in_chunks, (inputs, steps, writes, reads)
        )
        log_decays = self.steps * self.rates  # (C, B, T, H)
        self.segments = _segments(log_decays)

        # 1. Within a chunk, row i reads row j with the weight decays x step x overlap.
        self.decays = torch.tensordot(log_decays.mT, self.segments, 1).exp_()  # (C, B, H, T, T)
        self.weights = self.decays * self.steps.mT[..., None, :]
        self.overlaps = (self.reads @ self.writes.mT).tril_()[:, :, None]

        # 2. What each chunk leaves in the state. All heads share the writes, and so one product.
        self.until_end = self.weights[..., -1, :].mT[..., None]  # (C, B, T, H, 1)
        self.states = state.new_empty(len(self.inputs) + 1, *state.shape)
        _sum_over_rows(self.inputs * self.until_end, self.writes, out=self.states[1:])

        # 3. The state before each chunk, and after the last.
        self.since_start = log_decays.cumsum(2).exp()[..., None]  # (C, B, T, H, 1)
        self.chunk_decays = self.since_start[:, :, -1, ..., None]
        self.states[0] = state
        _carry_forward(self.chunk_decays, self.states)

    def results(self) -> tuple[Tensor, Tensor]:
        outputs = _look_up(self.states[:-1], self.reads).mul_(self.since_start)
        outputs += _mix(self.weights * self.overlaps, self.inputs)
        return self._in_rows(outputs), self.states[-1]

    def gradients(self, d_outputs: Tensor, d_final: Tensor) -> tuple[Tensor, ...]:
        inputs, before, d_outputs = self.inputs, self.states[:-1], _in_chunks(d_outputs)

        # 3. Through the states, from the last to the first.
        d_looked_up = d_outputs * self.since_start
        d_states = torch.empty_like(self.states)
        _sum_over_rows(d_looked_up, self.reads, out=d_states[:-1])
        d_states[-1] = d_final
        _carry_back(self.chunk_decays, d_states)
        d_reads = d_looked_up.flatten(3) @ before.flatten(2, 3)
        d_log_since_start = _look_up(before, self.reads).mul_(d_looked_up).sum(-1)
        d_chunk_decays = (d_states[1:] * before).sum((-1, -2))
        d_log_since_start[:, :, -1] += d_chunk_decays * self.chunk_decays[..., 0, 0]

        # 2. Through what each chunk leaves.
        d_writes = (inputs * self.until_end).flatten(3) @ d_states[1:].flatten(2, 3)
        d_inputs = _look_up(d_states[1:], self.writes)
        d_until_end = (d_inputs * inputs).sum(-1)
        d_inputs *= self.until_end

        # 1. Through the weights within a chunk.
        d_inputs += _mix((self.weights * self.overlaps).mT, d_outputs)
        d_weights = d_outputs.transpose(2, 3) @ inputs.transpose(2, 3).mT
        d_overlaps = (d_weights * self.weights).sum(2).tril_()
        d_reads += d_overlaps @ self.writes
        d_writes += d_overlaps.mT @ self.reads
        d_weights *= self.overlaps
        d_weights[..., -1, :] += d_until_end.mT

        d_log_decays = torch.tensordot(d_weights * self.weights, self.segments, ([3, 4], [1, 2])).mT
        d_log_decays += d_log_since_start.flip(2).cumsum(2).flip(2)
        d_steps = d_weights.mul_(self.decays).sum(-2).mT + d_log_decays * self.rates
        return (
            self._in_rows(d_inputs),
            self._in_rows(d_steps),
            (d_log_decays * self.steps).sum((0, 1, 2)),
            self._in_rows(d_writes),
            self._in_rows(d_reads),
            d_states[0],
        )

    def _in_rows(self, chunks: Tensor) -> Tensor:
        return chunks.transpose(0, 1).flatten(1, 2)[:, : self.length]


class _SelectivePiece:
    """Each entry of Mamba-1's state has its own decay. That has no matrix form, so every row's
    state is formed."""

    def __init__(self, *tensors: Tensor) -> None:
        inputs, steps, rates, writes, reads, state = tensors
        # Rows come first and channels last, so that a row's states lie together.
        self.inputs, self.steps = (t.transpose(0, 1)[:, :, None] for t in (inputs, steps))
        self.writes, self.reads = (t.transpose(0, 1)[..., None] for t in (writes, reads))
        self.rates = rates.T.contiguous()
        self.states = state.new_empty(len(self.inputs) + 1, *state.mT.shape)  # (L + 1, B, N, P)
        self.decays = (self.steps * self.rates).exp_()
        self.states[0] = state.mT
        torch.mul(self.writes, self.steps * self.inputs, out=self.states[1:])
        _carry_forward(self.decays, self.states)

    def results(self) -> tuple[Tensor, Tensor]:
        return (self.reads.mT @ self.states[1:])[:, :, 0].transpose(0, 1), self.states[-1].mT

    def gradients(self, d_outputs: Tensor, d_final: Tensor) -> tuple[Tensor, ...]:
        d_outputs = d_outputs.transpose(0, 1)[:, :, None]
        d_states = torch.empty_like(self.states)
        d_states[0] = 0
        torch.mul(self.reads, d_outputs, out=d_states[1:])
        d_states[-1] += d_final.mT
        _carry_back(self.decays, d_states)

        d_values = self.writes.mT @ d_states[1:]
        d_exponents = (d_states[1:] * self.decays).mul_(self.states[:-1])
        d_steps = d_values * self.inputs + (d_exponents * self.rates).sum(2, keepdim=True)
        d_inputs, d_steps, d_writes, d_reads = (
            rows.flatten(2).transpose(0, 1)
            for rows in (
                d_values * self.steps,
                d_steps,
                d_states[1:] @ (self.steps * self.inputs).mT,
                self.states[1:] @ d_outputs.mT,
            )
        )
        d_rates = d_exponents.mul_(self.steps).sum((0, 1)).T
        return d_inputs, d_steps, d_rates, d_writes, d_reads, d_states[0].mT


def _in_chunks(rows: Tensor) -> Tensor:
    """(B, L, ...) to (C, B, T, ...). A padded row has a step of zero, and changes no state."""
    if missing := -rows.shape[1] % CHUNK:
        rows = functional.pad(rows, (0, 0) * (rows.ndim - 2) + (0, missing))
    return torch.unflatten(rows, 1, (-1, CHUNK)).transpose(0, 1).contiguous()


def _segments(like: Tensor) -> Tensor:
    """(T, T, T): 1 at (k, i, j) if j < k <= i, that is if row k's decay acts between j and i.

    A product with this sums every segment. A difference of running sums would lose a small value
    that follows a large one.
    """
    rows = torch.arange(CHUNK, device=like.device)
    k, i, j = rows[:, None, None], rows[:, None], rows
    return ((j < k) & (k <= i)).to(like.dtype)


def _mix(weights: Tensor, rows: Tensor) -> Tensor:
    """(C, B, H, T, T) and (C, B, T, H, P) to (C, B, T, H, P)."""
    return (weights @ rows.transpose(2, 3)).transpose(2, 3)


def _sum_over_rows(rows: Tensor, vectors: Tensor, *, out: Tensor) -> None:
    """The outer products of (C, B, T, H, P) and (C, B, T, N), summed to (C, B, H, P, N)."""
    torch.matmul(rows.flatten(3).mT, vectors, out=out.flatten(2, 3))


def _look_up(states: Tensor, vectors: Tensor) -> Tensor:
    """(C, B, H, P, N) and (C, B, T, N) to (C, B, T, H, P)."""
    looked_up: Tensor = (vectors @ states.flatten(2, 3).mT).unflatten(3, states.shape[2:4])
    return looked_up


def _carry_forward(decays: Tensor, sums: Tensor) -> None:
    """sums[t + 1] += decays[t] sums[t] for t = 0, 1, ...

    Pairing neighbours halves the length, so a GPU gets 3 log2(L) operations instead of L.
    """
    if len(sums) > 1:
        sums[1::2].addcmul_(decays[::2], sums[:-1:2])
        _carry_forward(decays[1:-1:2] * decays[2::2], sums[1::2])
        sums[2::2].addcmul_(decays[1::2], sums[1:-1:2])


def _carry_back(decays: Tensor, sums: Tensor) -> None:
    """The transpose of `_carry_forward`: sums[t] += decays[t] sums[t + 1] for t = ..., 1, 0."""
    if len(sums) > 1:
        sums[1:-1:2].addcmul_(decays[1::2], sums[2::2])
        _carry_back(decays[1:-1:2] * decays[2::2], sums[1::2])
        sums[:-1:2].addcmul_(decays[::2], sums[1::2])
