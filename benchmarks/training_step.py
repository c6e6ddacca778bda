"""Where a training step, and a pass through one layer, spend their time on one thread.

.venv/bin/python benchmarks/training_step.py [--operators]
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np
import torch

from clock import best_seconds
from tabsym.models.kinds import build_network
from tabsym.networks.row_pfn import RowPFN
from tabsym.priors.sampling import sample_batch
from tabsym.settings.recipes import Recipe, RowNetwork
from tabsym.studies.registry import load_settings
from tabsym.training.optimisers import build_optimisers
from tabsym.training.pretraining import query_loss

STEPS = 30
LAYER_ROWS = 2**13
STAGES = ("prior", "forward", "backward", "optimiser")


def seconds_by_stage(recipe: Recipe, steps: int) -> dict[str, float]:
    network = build_network(recipe.network, seed=0)
    optimisers = build_optimisers(network, recipe.trainer)
    seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        seconds[name] += (time.perf_counter() - started) / steps

    for step in range(steps):
        with stage("prior"):
            batch = sample_batch(
                recipe.prior, recipe.trainer.batch_size, np.random.default_rng(step)
            )
        with stage("forward"):
            loss = query_loss(network, batch)
        with stage("backward"):
            loss.backward()
        with stage("optimiser"):
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
    return seconds


@torch.no_grad()
def layer_profile(settings: RowNetwork) -> str:
    block = cast(RowPFN, build_network(settings, seed=0)).blocks[0]
    tokens = torch.randn(1, LAYER_ROWS, settings.width)
    seconds = best_seconds({"layer": lambda: block(tokens, LAYER_ROWS)}, repeats=3)["layer"]
    with torch.profiler.profile() as profile:
        block(tokens, LAYER_ROWS)
    own = {event.key: event.self_cpu_time_total for event in profile.key_averages()}
    mixing = sum(own[key] for key in own if "Scan" in key or "attention" in key)
    return f"{1000 * seconds:.0f} | {mixing / sum(own.values()):.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operators", action="store_true", help="also list the costliest ones")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    headings = [
        "Recipe",
        "Step (ms)",
        *STAGES,
        f"Layer, {LAYER_ROWS:,} rows (ms)",
        "scan or attention",
    ]
    print(f"| {' | '.join(headings)} |\n" + "|---" * len(headings) + "|")
    for name, recipe in load_settings({"preset": "standard"}).recipes.items():
        if not isinstance(recipe.network, RowNetwork):
            continue
        seconds_by_stage(recipe, steps=1)  # compiles the scans
        seconds = seconds_by_stage(recipe, STEPS)
        step = sum(seconds.values())
        shares = " | ".join(f"{seconds[stage] / step:.0%}" for stage in STAGES)
        print(f"| {name} | {1000 * step:.0f} | {shares} | {layer_profile(recipe.network)} |")
        if arguments.operators:
            with torch.profiler.profile() as profile:
                seconds_by_stage(recipe, steps=3)
            print(profile.key_averages().table(sort_by="self_cpu_time_total", row_limit=10))


if __name__ == "__main__":
    main()
