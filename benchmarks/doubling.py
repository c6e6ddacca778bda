"""How Hydra's time grows with each doubling of the context.

The timing experiment takes the sizes one after another, so a machine whose speed drifts distorts
their ratios. Here they take turns.

    .venv/bin/python benchmarks/doubling.py
"""

from functools import partial
from itertools import pairwise

import torch

from clock import best_seconds
from tabsym.models.kinds import build_network
from tabsym.studies.registry import load_settings

SIZES = [2**power for power in range(9, 21)]
COLUMNS, QUERIES = 99, 32


@torch.no_grad()
def main() -> None:
    torch.set_num_threads(1)
    network = build_network(load_settings().recipes["hydra_pfn"].network, seed=0)
    table, labels = torch.randn(1, SIZES[-1], COLUMNS), torch.randint(10, (1, SIZES[-1]))
    passes = {
        f"{rows:,}": partial(network, table[:, :rows], labels[:, :rows], table[:, :QUERIES])
        for rows in SIZES
    }
    print("| Rows | Seconds | Growth |\n|---|---|---|")
    for (_, before), (rows, seconds) in pairwise(best_seconds(passes, repeats=2).items()):
        print(f"| {rows} | {seconds:.3f} | {seconds / before:.2f}x |")


if __name__ == "__main__":
    main()
