import weakref

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

from oracles import scan_arguments, values_and_gradients, worst_relative_error
from tabsym.networks.scans import chunked, pieces
from tabsym.networks.scans.recurrence import recurrence

both_scans = pytest.mark.parametrize("name", ["ssd_scan", "selective_scan"])


@both_scans
@given(
    piece_elements=st.sampled_from([1, 2**8, 2**12, 2**14, pieces.PIECE_ELEMENTS]),
    tasks=st.integers(1, 3),
    length=st.sampled_from([1, 2, 32, 33, 64]) | st.integers(1, 140),
    heads=st.integers(1, 3),
    channels=st.sampled_from([1, 8, 35]),
    size=st.sampled_from([1, 5, 33]),
    seed=st.integers(0, 99),
)
def test_values_and_gradients_match_the_recurrence(name, piece_elements, **shape):
    arguments = scan_arguments(name, **shape)
    expected = values_and_gradients(recurrence, arguments, torch.float64)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE_ELEMENTS", piece_elements)
        for dtype, tolerance in [(torch.float64, 1e-11), (torch.float32, 1e-4)]:
            found = values_and_gradients(getattr(chunked, name), arguments, dtype)
            assert worst_relative_error(found, expected) < tolerance


@both_scans
def test_small_steps_after_huge_ones_keep_their_precision(name):
    arguments = scan_arguments(name, length=100)
    arguments[1][:, ::7] = 1e6
    arguments[0][:, ::7] /= 1e6
    found = values_and_gradients(getattr(chunked, name), arguments, torch.float32)
    expected = values_and_gradients(recurrence, arguments, torch.float64)
    assert worst_relative_error(found, expected) < 1e-5


@both_scans
def test_bfloat16_arguments_are_scanned_in_float32_under_recomputation(name):
    arguments = [argument.bfloat16().double() for argument in scan_arguments(name)]

    def mixed(inputs, steps, rates, writes, reads, state):
        inputs, writes, reads = inputs.bfloat16(), writes.bfloat16(), reads.bfloat16()
        scan = getattr(chunked, name)
        return checkpoint(scan, inputs, steps, rates, writes, reads, state, use_reentrant=False)

    found = values_and_gradients(mixed, arguments, torch.float32)
    expected = values_and_gradients(recurrence, arguments, torch.float64)
    assert worst_relative_error(found[:2], expected[:2]) < 1e-5
    assert worst_relative_error(found[2:], expected[2:]) < 1e-2


@both_scans
def test_the_callers_tensors_are_left_alone(name):
    arguments = [argument.requires_grad_() for argument in scan_arguments(name, tasks=1, length=32)]
    results = getattr(chunked, name)(*arguments)
    d_results = [torch.ones_like(result) for result in results]
    torch.autograd.grad(results, arguments, d_results)
    assert [tensor._version for tensor in arguments + d_results] == [0] * 8


class PeakElements(TorchDispatchMode):
    """The most numbers that tensors made under this mode held at one time."""

    def __init__(self, *existing):
        super().__init__()
        self.sizes = weakref.WeakKeyDictionary({t.untyped_storage(): 0 for t in existing})
        self.peak = 0

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **kwargs or {})
        if torch.is_tensor(result):
            storage = result.untyped_storage()
            self.sizes.setdefault(storage, storage.nbytes() // result.element_size())
        self.peak = max(self.peak, sum(self.sizes.values()))
        return result


@pytest.mark.parametrize(
    ("name", "tasks", "length", "row", "size"),
    [
        ("ssd_scan", 16, 1152, (32, 64), 64),  # a micro-batch of `paper`
        ("ssd_scan", 2, 2**20 - 1, (1, 32), 32),  # all of a piece's tensors are as wide as can be
        ("selective_scan", 2, 1152, (2048,), 16),
        ("selective_scan", 2, 2**17, (128,), 1),
        ("selective_scan", 2, 2**24, (1,), 1),
    ],
)
def test_the_memory_stays_within_its_bound(name, tasks, length, row, size):
    rows, rates = (tasks, length), row[:1] if name == "ssd_scan" else (*row, size)
    shapes = [(*rows, *row), (*rows, row[0]), rates, (*rows, size), (*rows, size)]
    shapes.append((tasks, *row, size))
    # Under autocast, as here, a piece also holds float32 copies of its arguments.
    arguments = [torch.empty(shape, device="meta", dtype=torch.bfloat16) for shape in shapes]
    arguments[2] = arguments[2].float()
    arguments = [argument.requires_grad_() for argument in arguments]
    d_results = [torch.empty(shapes[index], device="meta") for index in (0, -1)]
    with PeakElements(*arguments, *d_results) as memory:
        results = getattr(chunked, name)(*arguments)
        kept_states = results[0].grad_fn.saved_tensors[5:]
        gradients = torch.autograd.grad(results, arguments, d_results)
    assert sum(state.numel() for state in kept_states) < arguments[0].numel() / 10
    beside = memory.peak - sum(part.numel() for part in (*results, *gradients, *kept_states))
    assert pieces.PIECE_ELEMENTS < beside <= pieces.PEAK_ELEMENTS
