"""The recurrences, compiled. Each call handles the units `first` to `last`, so threads can share.

Channels come in multiples of LANES, and every array is C-contiguous.

Shapes: B batch, L length, H heads, P channels, N state size.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tabsym.networks.scans.lanes import LANES, exp, load, multiply_add, splat, store, total

Array = NDArray[np.floating[Any]]
Row = tuple[int, Any, Any, Any]  # its position, and the lanes of its decay, value and output


@njit(nogil=True, cache=True)
def decayed_outer_products(
    first: int,
    last: int,
    reads: Array,  # (B, L, H or 1, N)
    writes: Array,  # (B, L, H or 1, N)
    values: Array,  # (B, L, H or 1, P)
    decays: Array,  # (B, L, H)
    states: Array,  # (B, H, N, P), advanced in place
    outputs: Array,  # (B, L, H, P)
    reverse: bool,
) -> None:
    """S = decay * S + outer(write, value), and output = read @ S. A unit is one head of a task."""
    heads, channels = outputs.shape[2:]
    for unit in range(first, last):
        task, head = divmod(unit, heads)
        rows = reads[task], writes[task], values[task], decays[task], outputs[task]
        for lane in range(0, channels, LANES):
            _scan_lanes(rows, head, lane, states[task, head], reverse)


@njit(nogil=True, cache=True)
def _scan_lanes(rows: tuple[Array, ...], head: int, lane: int, state: Array, reverse: bool) -> None:
    """Four rows share each pass over the state, since its loads and stores are the bottleneck."""
    reads, writes, values, decays, outputs = rows
    length, read_head, write_head = len(decays), head % reads.shape[1], head % writes.shape[1]
    value_head = head % values.shape[1]
    zero, one = splat(decays.dtype.type(0)), splat(decays.dtype.type(1))

    def begin(position: int) -> Row:
        t = max(length - 1 - position, 0) if reverse else min(position, length - 1)
        if position >= length:  # leaves the state alone, and so repeats the last row's output
            return t, one, zero, zero
        return t, splat(decays[t, head]), load(values, (t, value_head, lane)), zero

    def advance(entry: Any, n: int, row: Row) -> tuple[Any, Row]:
        t, decay, value, output = row
        entry = multiply_add(decay, entry, splat(writes[t, write_head, n]) * value)
        return entry, (t, decay, value, output + splat(reads[t, read_head, n]) * entry)

    for start in range(0, length, 4):
        a, b, c, d = begin(start), begin(start + 1), begin(start + 2), begin(start + 3)
        for n in range(len(state)):
            entry, a = advance(load(state, (n, lane)), n, a)
            entry, b = advance(entry, n, b)
            entry, c = advance(entry, n, c)
            entry, d = advance(entry, n, d)
            store(state, (n, lane), entry)
        for t, _, _, output in (a, b, c, d):
            store(outputs, (t, head, lane), output)


@njit(nogil=True, cache=True)
def selective_forward(
    first: int,
    last: int,
    inputs: Array,  # (B, L, P)
    steps: Array,  # (B, L, P)
    rates: Array,  # (N, P)
    writes: Array,  # (B, L, N)
    reads: Array,  # (B, L, N)
    states: Array,  # (B, N, P), advanced in place
    outputs: Array,  # (B, L, P)
) -> None:
    """Mamba-1, where each entry of the state has its own decay. A unit is LANES channels."""
    length, channels = inputs.shape[1:]
    for unit in range(first, last):
        task, lane = divmod(unit * LANES, channels)
        for t in range(length):
            step = load(steps, (task, t, lane))
            value = step * load(inputs, (task, t, lane))
            output = splat(inputs.dtype.type(0))
            for n in range(len(rates)):
                decay = exp(step * load(rates, (n, lane)))
                row = splat(writes[task, t, n]) * value + decay * load(states, (task, n, lane))
                store(states, (task, n, lane), row)
                output += splat(reads[task, t, n]) * row
            store(outputs, (task, t, lane), output)


@njit(nogil=True, cache=True)
def selective_backward(
    first: int,
    last: int,
    forward: tuple[Array, Array, Array, Array, Array, Array],
    gradients: tuple[Array, Array, Array, Array, Array, Array],
    d_outputs: Array,
) -> None:
    """Add up the gradients of `selective_forward`'s six inputs. A unit is one task.

    The gradient of the rates is kept per task, (B, N, P). That of the states comes in as the final
    state's and leaves as the initial state's.
    """
    inputs, steps, rates, writes, reads, states = forward
    d_inputs, d_steps, d_rates, d_writes, d_reads, d_states = gradients
    length, channels = inputs.shape[1:]
    size = len(rates)
    history = np.empty((length + 1, size, LANES), inputs.dtype)
    for unit in range(first * channels // LANES, last * channels // LANES):
        task, lane = divmod(unit * LANES, channels)

        # 1. Run forward again and keep every state.
        for n in range(size):
            store(history, (0, n, 0), load(states, (task, n, lane)))
        for t in range(length):
            step = load(steps, (task, t, lane))
            value = step * load(inputs, (task, t, lane))
            d_output = load(d_outputs, (task, t, lane))
            for n in range(size):
                kept = exp(step * load(rates, (n, lane))) * load(history, (t, n, 0))
                row = splat(writes[task, t, n]) * value + kept
                store(history, (t + 1, n, 0), row)
                d_reads[task, t, n] += total(d_output * row)

        # 2. Carry the state's gradient back.
        for t in range(length - 1, -1, -1):
            step, given = load(steps, (task, t, lane)), load(inputs, (task, t, lane))
            d_output = load(d_outputs, (task, t, lane))
            d_value = d_step = splat(inputs.dtype.type(0))
            for n in range(size):
                entry = (task, n, lane)
                d_row = load(d_states, entry) + splat(reads[task, t, n]) * d_output
                d_writes[task, t, n] += total(d_row * (step * given))
                d_value += splat(writes[task, t, n]) * d_row
                d_previous = d_row * exp(step * load(rates, (n, lane)))
                store(d_states, entry, d_previous)
                d_exponent = d_previous * load(history, (t, n, 0))
                d_step += d_exponent * load(rates, (n, lane))
                store(d_rates, entry, load(d_rates, entry) + d_exponent * step)
            store(d_inputs, (task, t, lane), d_value * step)
            store(d_steps, (task, t, lane), d_step + d_value * given)
