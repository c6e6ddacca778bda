"""Our torch scans beside mamba-ssm's CUDA kernels, at the sizes of the `paper` preset.

It needs a GPU with 80 GB and mamba-ssm: .venv/bin/python benchmarks/scans_on_gpu.py
"""

import argparse
import sys
from functools import partial
from importlib.util import find_spec

import torch
from torch import Tensor

from clock import best_seconds
from tabsym.networks.scans import chunked, mamba_ssm_kernels

RIVALS = {"peer": mamba_ssm_kernels, "ours": chunked}
# The shapes of a row, of the rates and of the state's last axis, and the tasks of a micro-batch.
SCANS = {
    "Mamba-2": ("ssd_scan", (32, 64), (32,), 64, 16),
    "Mamba-1": ("selective_scan", (2048,), (2048, 16), 16, 64),
}
TRAINING_ROWS = 1152
LONG_ROWS = 2**19  # so many that a call of either kernel is split
# bfloat16 keeps between two and three digits.
TOLERANCE = 0.02


def compare(name: str, repeats: int, *, training: bool) -> str:
    """The cells of one row of the table."""
    scan, row, rates, size, micro_batch = SCANS[name]
    tasks, rows = (micro_batch, TRAINING_ROWS) if training else (1, LONG_ROWS)
    normal = partial(torch.randn, dtype=torch.bfloat16 if training else torch.float32)
    leaves = [
        normal(tasks, rows, *row),
        torch.rand(tasks, rows, row[0]) / 10,
        -torch.rand(rates),
        normal(tasks, rows, size),
        normal(tasks, rows, size),
    ]
    arguments = [
        *(leaf.requires_grad_(training) for leaf in leaves),
        torch.zeros(tasks, *row, size),
    ]
    gigabytes = {}

    def run(rival: str) -> tuple[Tensor, ...]:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        outputs = getattr(RIVALS[rival], scan)(*arguments)[0]
        weights = leaves[0].detach().to(outputs.dtype)
        gradients = torch.autograd.grad(outputs, leaves, weights) if training else ()
        torch.cuda.synchronize()
        gigabytes[rival] = (torch.cuda.max_memory_allocated() - before) / 2**30
        return outputs.detach(), *gradients

    seconds = best_seconds({rival: partial(run, rival) for rival in RIVALS}, repeats)
    pairs = zip(run("peer"), run("ours"), strict=True)
    error = max(((a.float() - b.float()).norm() / b.float().norm()).item() for a, b in pairs)
    if not error < TOLERANCE:
        sys.exit(f"The two scans of {name} differ by {error:.1e}.")
    times = [f"{1000 * seconds[rival]:.1f}" for rival in RIVALS]
    ratios = [f"{cost['ours'] / cost['peer']:.1f}x" for cost in (seconds, gigabytes)]
    return " | ".join([f"{tasks} x {rows:,}", *times, *ratios, f"{error:.0e}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    if not (torch.cuda.is_available() and find_spec("mamba_ssm")):
        sys.exit("This needs a GPU and mamba-ssm. docs/clusters.md says how to build it.")
    torch.set_default_device("cuda")
    torch.manual_seed(0)

    print(torch.cuda.get_device_name())
    print("| Scan | Pass | Tasks x rows | Peer (ms) | Ours (ms) | Time | Memory | Difference |")
    print("|---" * 8 + "|")
    for name in SCANS:
        for passes, training in (("both", True), ("forward", False)):
            print(
                f"| {name} | {passes} | {compare(name, repeats, training=training)} |", flush=True
            )


if __name__ == "__main__":
    main()
