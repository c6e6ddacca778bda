"""All that Mamba-2 and Hydra do between their projections, compiled. A unit is one task.

A task's convolved channels are G matrices (L, W): x of each head, then B and C of each direction.
They are computed again for the gradients, so that they need not be kept in memory.

Shapes: B tasks, L length, H heads, W channels of a head and size of the state, T taps.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from tabsym.networks.scans.kernels import Array, decayed_outer_products
from tabsym.networks.scans.lanes import LANES, load, sigmoid, splat, store, total, zeros_like

EPSILON = 1e-5


class Arguments(NamedTuple):
    """Each has the tasks as a first axis. The gradients have the same shapes."""

    projected: Array  # (L + T - 1, G W)
    taps: Array  # (T + 1, G W), the last of which is the bias
    steps: Array  # (directions, H, L)
    log_decays: Array  # (directions, H, L)
    diagonal_weights: Array  # (H, H, W): by the head that is read, then the one that is scaled
    diagonal_biases: Array  # (H, L)
    gates: Array  # (L, H W)


@njit(nogil=True, cache=True)
def forward(
    first: int,
    last: int,
    given: Arguments,
    all_mixed: Array,  # (B, H, 1 + L + 1, W) zeros, with room for Hydra's shifts
    states: Array,  # (B, directions, H, W, W) zeros
    outputs: Array,  # (B, L, H W)
) -> None:
    directions, heads, length = given.steps.shape[1:]
    width, ones = all_mixed.shape[-1], np.ones(length, given.steps.dtype)
    for task in range(first, last):
        mixed, decays = all_mixed[task], np.exp(given.log_decays[task])
        parts = _convolve(given.projected[task], given.taps[task], width)
        diagonal = _diagonal(parts, given.diagonal_weights[task], given.diagonal_biases[task])
        for head in range(heads):
            _add(mixed[head, 1:-1], diagonal[head], parts[head])
            for way in range(directions):
                writes, reads = parts[heads + 2 * way], parts[heads + 2 * way + 1]
                values = np.zeros_like(reads)
                _add(values, given.steps[task, way, head], parts[head])
                state = states[task, way, head]
                scanned = _scan(reads, writes, values, decays[way, head], state, way == 1)
                _add(_shifted(mixed[head], way, directions), ones, scanned)

        scales = _inverse_rms(mixed)
        for t in range(length):
            for head in range(heads):
                for lane in range(0, width, LANES):
                    at = (task, t, head * width + lane)
                    normed = splat(scales[t]) * load(mixed, (head, t + 1, lane))
                    store(outputs, at, normed * _silu(load(given.gates, at)))


@njit(nogil=True, cache=True)
def backward(
    first: int,
    last: int,
    given: Arguments,
    found: Arguments,
    all_mixed: Array,
    states: Array,
    d_states: Array,
    d_outputs: Array,
) -> None:
    """Put the gradients of `given` in `found`, which starts as zeros but for the gates."""
    directions, heads, length = given.steps.shape[1:]
    width, ones = all_mixed.shape[-1], np.ones(length, given.steps.dtype)
    for task in range(first, last):
        d_mixed = _through_gated_norm(
            all_mixed[task], given.gates[task], d_outputs[task], found.gates[task]
        )
        parts = _convolve(given.projected[task], given.taps[task], width)
        d_parts = np.zeros_like(parts)
        weights, d_diagonal = given.diagonal_weights[task], found.diagonal_biases[task]
        diagonal = _diagonal(parts, weights, given.diagonal_biases[task])
        for head in range(heads):
            _add(d_parts[head], diagonal[head], d_mixed[head, 1:-1])
            _add_dots(d_diagonal[head], d_mixed[head, 1:-1], parts[head])
            for way in range(directions):
                scan = (task, way, head)
                d_scanned = _shifted(d_mixed[head], way, directions)
                _through_scan(scan, given, found, parts, d_parts, d_scanned, states, d_states)
        for head in range(heads):
            _add(d_parts[head], ones, d_diagonal.T @ weights[head])
            np.dot(d_diagonal, parts[head], found.diagonal_weights[task, head])
        _through_convolution(
            given.projected[task],
            given.taps[task],
            d_parts,
            found.projected[task],
            found.taps[task],
        )


@njit(nogil=True, cache=True)
def _through_scan(
    scan: tuple[int, int, int],
    given: Arguments,
    found: Arguments,
    parts: Array,
    d_parts: Array,
    d_scanned: Array,
    states: Array,
    d_states: Array,
) -> None:
    """As in `compiled`, the gradients of a scan are three more scans."""
    (_, way, head), (heads, length) = scan, given.steps.shape[2:]
    at, d_state = heads + 2 * way, d_states[scan]
    writes, reads, values = parts[at], parts[at + 1], np.zeros_like(parts[at])
    steps, decays = given.steps[scan], np.exp(given.log_decays[scan])
    _add(values, steps, parts[head])
    ones, later = np.ones_like(decays), np.ones_like(decays)
    for t in range(length - 1):
        later[t + way] = decays[t + 1 - way]
    d_values = _scan(writes, reads, d_scanned, later, d_state.copy(), way == 0)
    d_writes = _scan(values, d_scanned, reads, later, d_state.T.copy(), way == 0)
    d_reads = _scan(d_scanned, values, writes, decays, np.zeros_like(d_state), way == 1)
    _add(d_parts[head], steps, d_values)
    _add(d_parts[at], ones, d_writes)
    _add(d_parts[at + 1], ones, d_reads)
    d_steps, d_log_decays = found.steps[scan], found.log_decays[scan]
    _add_dots(d_steps, d_values, parts[head])

    # A decay scales all that is written before it and read from it on.
    _add_dots(d_log_decays, d_reads, reads)
    net = np.float64(np.vdot(d_state.ravel(), states[scan].ravel()))
    for position in range(length):
        t = position if way else length - 1 - position
        net += d_log_decays[t] - steps[t] * d_steps[t]
        d_log_decays[t] = net


@njit(nogil=True, cache=True)
def _convolve(projected: Array, taps: Array, width: int) -> Array:
    length = len(projected) - len(taps) + 2
    parts = np.empty((taps.shape[1] // width, length, width), taps.dtype)
    for t in range(length):
        for part in range(len(parts)):
            for lane in range(0, width, LANES):
                filtered = _filter(projected, taps, t, part * width + lane)
                store(parts, (part, t, lane), _silu(filtered))
    return parts


@njit(nogil=True, cache=True)
def _through_convolution(
    projected: Array, taps: Array, d_parts: Array, d_projected: Array, d_taps: Array
) -> None:
    count, length, width = d_parts.shape
    bias = len(taps) - 1
    for t in range(length):
        for part in range(count):
            for lane in range(0, width, LANES):
                channel = part * width + lane
                slope = _silu_slope(_filter(projected, taps, t, channel))
                d_filtered = load(d_parts, (part, t, lane)) * slope
                store(d_taps, (bias, channel), load(d_taps, (bias, channel)) + d_filtered)
                for k in range(bias):
                    row, tap = (t + k, channel), (k, channel)
                    store(d_projected, row, load(d_projected, row) + load(taps, tap) * d_filtered)
                    store(d_taps, tap, load(d_taps, tap) + load(projected, row) * d_filtered)


@njit(nogil=True, cache=True)
def _through_gated_norm(mixed: Array, gates: Array, d_outputs: Array, d_gates: Array) -> Array:
    heads, _, width = mixed.shape
    d_mixed, scales = np.zeros_like(mixed), _inverse_rms(mixed)
    along = np.zeros_like(scales)
    for t in range(len(scales)):
        for head in range(heads):
            for lane in range(0, width, LANES):
                at, entry = (t, head * width + lane), (head, t + 1, lane)
                gate, scaled = load(gates, at), load(d_outputs, at) * splat(scales[t])
                store(d_gates, at, scaled * load(mixed, entry) * _silu_slope(gate))
                store(d_mixed, entry, scaled * _silu(gate))
    for head in range(heads):
        _add_dots(along, d_mixed[head, 1:-1], mixed[head, 1:-1])
    for t in range(len(scales)):
        along[t] *= -(scales[t] ** 2) / (heads * width)
    for head in range(heads):
        _add(d_mixed[head, 1:-1], along, mixed[head, 1:-1])
    return d_mixed


@njit(nogil=True, cache=True)
def _inverse_rms(mixed: Array) -> Array:
    heads, rows, width = mixed.shape
    scales = np.zeros(rows - 2, mixed.dtype)
    for head in range(heads):
        _add_dots(scales, mixed[head, 1:-1], mixed[head, 1:-1])
    for t in range(len(scales)):
        scales[t] = 1 / np.sqrt(scales[t] / (heads * width) + EPSILON)
    return scales


@njit(nogil=True, cache=True)
def _diagonal(parts: Array, weights: Array, biases: Array) -> Array:
    for head in range(len(weights)):
        biases = biases + weights[head] @ parts[head].T
    return biases


@njit(nogil=True, cache=True)
def _scan(
    reads: Array, writes: Array, values: Array, decays: Array, state: Array, reverse: bool
) -> Array:
    length, width = values.shape
    outputs, rows = np.empty_like(values), (1, length, 1, width)
    decayed_outer_products(
        0,
        1,
        reads.reshape(rows),
        writes.reshape(rows),
        values.reshape(rows),
        decays.reshape(rows[:3]),
        state.reshape(1, 1, width, width),
        outputs.reshape(rows),
        reverse,
    )
    return outputs


@njit(nogil=True, cache=True)
def _shifted(padded: Array, way: int, directions: int) -> Array:
    """The rows that receive a scan's outputs. With two directions, each is one further on."""
    first = 1 + (directions - 1) * (1 - 2 * way)
    return padded[first : first + len(padded) - 2]


@njit(nogil=True, cache=True)
def _add(target: Array, scales: Array, rows: Array) -> None:
    for t in range(len(rows)):
        for lane in range(0, rows.shape[1], LANES):
            at = (t, lane)
            store(target, at, load(target, at) + splat(scales[t]) * load(rows, at))


@njit(nogil=True, cache=True)
def _add_dots(target: Array, left: Array, right: Array) -> None:
    for t in range(len(left)):
        products = zeros_like(load(left, (t, 0)))
        for lane in range(0, left.shape[1], LANES):
            products += load(left, (t, lane)) * load(right, (t, lane))
        target[t] += total(products)


@njit(inline="always")
def _filter(projected: Array, taps: Array, t: int, channel: int) -> Any:
    filtered = load(taps, (len(taps) - 1, channel))
    for k in range(len(taps) - 1):
        filtered += load(taps, (k, channel)) * load(projected, (t + k, channel))
    return filtered


@njit(inline="always")
def _silu(lanes: Any) -> Any:
    return lanes * sigmoid(lanes)


@njit(inline="always")
def _silu_slope(lanes: Any) -> Any:
    share = sigmoid(lanes)
    return share + share * (lanes - lanes * share)
