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
    length, heads, channels = outputs.shape[1:]
    rows = range(length - 1, -1, -1) if reverse else range(length)
    for unit in range(first, last):
        task, head = divmod(unit, heads)
        read_head, write_head = head % reads.shape[2], head % writes.shape[2]
        value_head, state = head % values.shape[2], states[task, head]
        # With these two loops swapped, a training step takes a tenth longer.
        for lane in range(0, channels, LANES):
            for t in rows:
                decay = splat(decays[task, t, head])
                value = load(values, (task, t, value_head, lane))
                output = splat(values.dtype.type(0))
                for n in range(len(state)):
                    written = splat(writes[task, t, write_head, n]) * value
                    entry = multiply_add(decay, load(state, (n, lane)), written)
                    store(state, (n, lane), entry)
                    output += splat(reads[task, t, read_head, n]) * entry
                store(outputs, (task, t, head, lane), output)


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
