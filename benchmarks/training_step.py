"""Tasks a second in pretraining, and where a step spends its time, on a GPU or on one thread.

.venv/bin/python benchmarks/training_step.py [--preset gpu] [--operators] [RECIPE ...]
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from tabsym.models.kinds import build_network
from tabsym.networks.loading import best_device
from tabsym.settings.recipes import Recipe, RowNetwork
from tabsym.studies.registry import load_settings
from tabsym.training.batches import TrainingBatches
from tabsym.training.optimisers import build_optimisers, uses_bfloat16
from tabsym.training.pretraining import prepare, query_loss

STEPS = 30
STAGES = ("prior", "forward", "backward", "optimiser")


def measure(recipe: Recipe, device: torch.device, steps: int) -> tuple[int, dict[str, float]]:
    """The tasks of these steps, and the seconds of each stage. A first pass over them warms up."""
    network, trainer = build_network(recipe.network, seed=0).to(device), recipe.trainer
    optimisers, batches = (
        build_optimisers(network, trainer),
        TrainingBatches(recipe, str(device), 0),
    )
    prepare(network, recipe)
    seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        if device.type == "cuda":  # the trainer does not wait, so it is a little faster than this
            torch.cuda.synchronize()
        seconds[name] += time.perf_counter() - started

    for _ in range(2):
        seconds.clear()
        tasks = 0
        for index in range(steps * trainer.micro_batches):
            with stage("prior"):
                tasks += len((batch := batches[index]).labels)
            is_mixed = uses_bfloat16(trainer, device)
            with stage("forward"), torch.autocast(device.type, torch.bfloat16, enabled=is_mixed):
                loss = query_loss(network, batch)
            with stage("backward"):
                loss.backward()
            with stage("optimiser"):
                for optimiser in optimisers if (index + 1) % trainer.micro_batches == 0 else ():
                    optimiser.step()
                    optimiser.zero_grad()
    return tasks, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", help="by default, those of the row-token PFNs")
    parser.add_argument("--preset", default="standard")
    parser.add_argument("--operators", action="store_true", help="also list the costliest ones")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    recipes, device = load_settings({"preset": arguments.preset}).recipes, best_device()
    names = arguments.recipes or [
        n for n, r in recipes.items() if isinstance(r.network, RowNetwork)
    ]
    headings = ["Recipe", "Tasks a second", "Step (ms)", *STAGES]
    print(f"| {' | '.join(headings)} |\n" + "|---" * len(headings) + "|")
    for name in names:
        recipe = recipes[name]
        tasks, seconds = measure(recipe, device, STEPS)
        total = sum(seconds.values())
        shares = " | ".join(f"{seconds[stage] / total:.0%}" for stage in STAGES)
        print(f"| `{name}` | {tasks / total:.0f} | {1000 * total / STEPS:.0f} | {shares} |")
        if arguments.operators:
            with torch.profiler.profile() as profile:
                measure(recipe, device, steps=2)
            print(profile.key_averages().table(sort_by="self_cpu_time_total", row_limit=10))


if __name__ == "__main__":
    main()
