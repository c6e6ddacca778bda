import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from oracles import scan_arguments, values_and_gradients, worst_relative_error
from tabsym.networks import scans
from tabsym.networks.convolution import depthwise
from tabsym.networks.scans.recurrence import recurrence

both_scans = pytest.mark.parametrize("name", ["ssd_scan", "selective_scan"])


@both_scans
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-11), (torch.float32, 1e-4)])
@given(
    tasks=st.integers(1, 3),
    length=st.sampled_from([1, 2, 37, 131]),
    heads=st.integers(1, 3),
    channels=st.sampled_from([1, 8, 32, 70]),
    size=st.sampled_from([2, 16, 33]),
)
def test_values_and_gradients_match_the_recurrence(name, dtype, tolerance, **shape):
    arguments = scan_arguments(name, **shape)
    found = values_and_gradients(scans.scan, arguments, dtype)
    expected = values_and_gradients(recurrence, arguments, torch.float64)
    assert worst_relative_error(found, expected) < tolerance


@both_scans
def test_threads_change_nothing(name):
    arguments = scan_arguments(name, tasks=3, channels=40)
    results = []
    before = torch.get_num_threads()
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            results.append(values_and_gradients(scans.scan, arguments, torch.float64))
    finally:
        torch.set_num_threads(before)
    assert worst_relative_error(*results) < 1e-14


@both_scans
def test_decays_from_none_to_total(name):
    arguments = scan_arguments(name, heads=9, channels=9, length=300)
    scales = torch.logspace(-6, 6, 9, dtype=torch.float64)
    arguments[2] = -scales if name == "ssd_scan" else -scales[:, None].expand(9, 5)
    found = scans.scan(*(argument.float() for argument in arguments))
    assert worst_relative_error(found, recurrence(*arguments)) < 1e-5


@both_scans
def test_the_callers_state_is_left_alone(name):
    arguments = scan_arguments(name, channels=32)
    arguments[-1] = arguments[-1].mT.contiguous().mT  # the layout that needs no copy
    before = arguments[-1].clone()
    scans.scan(*arguments)
    assert torch.equal(arguments[-1], before)


def test_the_convolution_has_the_right_values_and_gradients():
    torch.manual_seed(0)
    shapes = [(2, 9, 3), (3, 4), (3,)]
    arguments = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    rows, taps, bias = arguments
    torch.testing.assert_close(depthwise(*arguments), (rows.unfold(1, 4, 1) * taps).sum(-1) + bias)
    assert torch.autograd.gradcheck(depthwise, arguments)
