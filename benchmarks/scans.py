"""Our compiled and torch scans beside mamba-ssm's plain-torch ones, in CPU time on one thread.

benchmarks/install-mamba-ssm && .venv/bin/python benchmarks/scans.py
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

import torch
from torch import Tensor

import mamba_on_cpu
from clock import best_seconds
from tabsym.networks.scans import chunked, compiled

CHUNKS = (32, 64, 128, 256)


class Case(NamedTuple):
    scan: str
    arguments: list[Tensor]
    peers: dict[str, Callable[[], Tensor]]


def ssd(rows: int, heads: int, channels: int, size: int) -> Case:
    peer = import_module("mamba_ssm.modules.ssd_minimal").ssd_minimal_discrete
    inputs, steps = torch.randn(1, rows, heads, channels), torch.rand(1, rows, heads) / 10
    rates, writes, reads = -torch.rand(heads), *(torch.randn(1, rows, size) for _ in range(2))

    def theirs(chunk: int) -> Tensor:
        scaled = (inputs * steps[..., None], rates * steps)
        outputs: Tensor = peer(*scaled, writes[:, :, None], reads[:, :, None], chunk)[0]
        return outputs

    return Case(
        "ssd_scan",
        [inputs, steps, rates, writes, reads, torch.zeros(1, heads, channels, size)],
        {f"chunk {chunk}": partial(theirs, chunk) for chunk in CHUNKS if rows % chunk == 0},
    )


def selective(rows: int, channels: int, size: int) -> Case:
    peer = import_module("mamba_ssm.ops.selective_scan_interface").selective_scan_ref
    inputs, steps = torch.randn(1, rows, channels), torch.rand(1, rows, channels) / 10
    rates = -torch.rand(channels, size)
    writes, reads = (torch.randn(1, rows, size) for _ in range(2))

    def theirs() -> Tensor:
        u, delta, b, c = (tensor.mT.contiguous() for tensor in (inputs, steps, writes, reads))
        outputs: Tensor = peer(u, delta, rates, b, c).mT
        return outputs

    state = torch.zeros(1, channels, size)
    return Case("selective_scan", [inputs, steps, rates, writes, reads, state], {"": theirs})


# Each case with its rows for the forward pass alone, and for forward and backward. The backward
# pass of selective_scan_ref is quadratic in the rows.
CASES: dict[str, tuple[Callable[[int], Case], tuple[int, ...], tuple[int, ...]]] = {
    "Mamba-2, 2 heads of 64, state 64": (
        partial(ssd, heads=2, channels=64, size=64),
        (2**13, 2**15),
        (2**13,),
    ),
    "Mamba-2, 4 heads of 32, state 32": (
        partial(ssd, heads=4, channels=32, size=32),
        (2**13, 2**15),
        (2**13,),
    ),
    "Mamba-2, 32 heads of 64, state 64": (
        partial(ssd, heads=32, channels=64, size=64),
        (1152,),
        (1152,),
    ),
    "Mamba-1, 128 channels, state 16": (
        partial(selective, channels=128, size=16),
        (2**13,),
        (2**9,),
    ),
}


def compare(case: Case, repeats: int, *, backward: bool) -> str:
    """The cells of one row of the table."""
    leaves = [tensor.requires_grad_(backward) for tensor in case.arguments[:-1]]
    calls = case.peers | {
        "compiled": lambda: getattr(compiled, case.scan)(*case.arguments)[0],
        "torch": lambda: getattr(chunked, case.scan)(*case.arguments)[0],
    }

    def run(name: str) -> tuple[Tensor, ...]:
        outputs = calls[name]()
        return torch.autograd.grad(outputs, leaves, leaves[0].detach()) if backward else (outputs,)

    seconds = best_seconds({name: partial(run, name) for name in calls}, repeats, time.process_time)
    peer = min(case.peers, key=seconds.__getitem__)
    cells, expected = [f"{1000 * seconds[peer]:.0f}" + (f" ({peer})" if peer else "")], run(peer)
    for ours in ("compiled", "torch"):
        for found, wanted in zip(run(ours), expected, strict=True):
            torch.testing.assert_close(found, wanted, rtol=0, atol=1e-3 * wanted.abs().max().item())
        cells += [f"{1000 * seconds[ours]:.1f}", f"{seconds[peer] / seconds[ours]:.1f}x"]
    return " | ".join(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    mamba_on_cpu.enable()
    torch.set_num_threads(1)
    torch.manual_seed(0)

    print("| Scan | Pass | Rows | Peer (ms) | Compiled (ms) | Speed-up | Torch (ms) | Speed-up |")
    print("|---" * 8 + "|")
    for name, (case, forward_rows, training_rows) in CASES.items():
        for passes, sizes in (("forward", forward_rows), ("both", training_rows)):
            for rows in sizes:
                cells = compare(case(rows), repeats, backward=passes == "both")
                print(f"| {name} | {passes} | {rows:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
