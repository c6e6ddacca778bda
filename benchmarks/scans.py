"""Our CPU scans beside mamba-ssm's plain-torch ones, for inference.

benchmarks/install-mamba-ssm && .venv/bin/python benchmarks/scans.py [--threads 1]
"""

import argparse
from collections.abc import Callable
from functools import partial
from importlib import import_module

import torch
from torch import Tensor

import mamba_on_cpu
from clock import best_seconds
from tabsym.networks import scans

CHUNKS = (32, 64, 128, 256)
Calls = dict[str, Callable[[], Tensor]]


def ssd(rows: int, heads: int, channels: int, size: int) -> Calls:
    peer = import_module("mamba_ssm.modules.ssd_minimal").ssd_minimal_discrete
    inputs, steps = torch.randn(1, rows, heads, channels), torch.rand(1, rows, heads) / 10
    rates, (writes, reads) = -torch.rand(heads), torch.randn(2, 1, rows, size)

    def theirs(chunk: int) -> Tensor:
        scaled = (inputs * steps[..., None], rates * steps)
        outputs: Tensor = peer(*scaled, writes[:, :, None], reads[:, :, None], chunk)[0]
        return outputs

    return {"ours": lambda: scans.ssd_scan(inputs, steps, rates, writes, reads)[0]} | {
        f"ssd_minimal_discrete, chunk {chunk}": partial(theirs, chunk) for chunk in CHUNKS
    }


def selective(rows: int, channels: int, size: int) -> Calls:
    peer = import_module("mamba_ssm.ops.selective_scan_interface").selective_scan_ref
    inputs, steps = torch.randn(1, rows, channels), torch.rand(1, rows, channels) / 10
    rates, (writes, reads) = -torch.rand(channels, size), torch.randn(2, 1, rows, size)
    u, delta, b, c = (tensor.mT.contiguous() for tensor in (inputs, steps, writes, reads))
    return {
        "ours": lambda: scans.selective_scan(inputs, steps, rates, writes, reads)[0],
        "selective_scan_ref": lambda: peer(u, delta, rates, b, c).mT,
    }


CASES: dict[str, Callable[[int], Calls]] = {
    "Mamba-2, 2 heads of 64, state 64": partial(ssd, heads=2, channels=64, size=64),
    "Mamba-2, 4 heads of 32, state 32": partial(ssd, heads=4, channels=32, size=32),
    "Mamba-1, 128 channels, state 16": partial(selective, channels=128, size=16),
}


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    mamba_on_cpu.enable()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)

    print("| Scan | Rows | Ours (ms) | Fastest peer | Peer (ms) | Speed-up |\n" + "|---" * 6 + "|")
    for name, case in CASES.items():
        for rows in (2**13, 2**15):
            calls = case(rows)
            seconds = best_seconds(calls, arguments.repeats)
            ours = seconds.pop("ours")
            peer = min(seconds, key=seconds.__getitem__)
            torch.testing.assert_close(calls["ours"](), calls[peer](), rtol=1e-2, atol=1e-2)
            print(
                f"| {name} | {rows:,} | {1000 * ours:.1f} | {peer} | {1000 * seconds[peer]:.0f} "
                f"| {seconds[peer] / ours:.1f}x |"
            )


if __name__ == "__main__":
    main()
