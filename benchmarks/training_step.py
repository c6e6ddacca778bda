"""A pretraining step and where it spends its time, beside the release's, on a GPU or one thread.

    python benchmarks/training_step.py [--workers N] [--steps N] [--operators] [RECIPE ...]

Each measurement has a process of its own. On a CPU the clock is that process's CPU time, which
leaves out the workers'.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from tabsym.models.kinds import build_network
from tabsym.networks.loading import best_device
from tabsym.settings.recipes import Recipe
from tabsym.studies.registry import load_settings
from tabsym.training.batches import TrainingBatches
from tabsym.training.optimisers import build_optimisers, uses_bfloat16
from tabsym.training.pretraining import prepare, query_loss

ROOT = Path(__file__).parents[1]
RELEASE = "e6fbb18"
MAIN = ("transformer_pfn", "hydra_pfn", "mamba2_pfn", "mamba_pfn")
SMALL = tuple(f"{name}_small" for name in MAIN)
STAGES = ("prior", "forward", "backward", "optimiser")


def measure(recipe: Recipe, steps: int, workers: int) -> tuple[int, dict[str, float]]:
    """The tasks of these steps, and the seconds of each stage. A first pass over them warms up."""
    device = best_device()
    clock = time.perf_counter if device.type == "cuda" else time.process_time
    network, trainer = build_network(recipe.network, seed=0).to(device), recipe.trainer
    optimisers = build_optimisers(network, trainer)
    prepare(network, recipe)
    seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        started = clock()
        yield
        if device.type == "cuda":  # the trainer does not wait, so it is a little faster than this
            torch.cuda.synchronize()
        seconds[name] += clock() - started

    for batches in [TrainingBatches(recipe, str(device), workers) for _ in range(2)]:
        batches.take(0)  # starts the workers
        seconds.clear()
        tasks = 0
        for index in range(1, 1 + steps * trainer.micro_batches):
            with stage("prior"):
                tasks += len((batch := batches.take(index)).labels)
            is_mixed = uses_bfloat16(trainer, device)
            with stage("forward"), torch.autocast(device.type, torch.bfloat16, enabled=is_mixed):
                loss = query_loss(network, batch)
            with stage("backward"):
                loss.backward()
            with stage("optimiser"):
                for optimiser in optimisers if index % trainer.micro_batches == 0 else ():
                    optimiser.step()
                    optimiser.zero_grad()
    return tasks, seconds


def in_the_release(name: str, preset: str) -> tuple[str, str]:
    """There the plain names were the small networks, and only `gpu` made them the main ones."""
    if name in SMALL:
        return name.removesuffix("_small"), "standard"
    return name, "gpu" if name in MAIN and preset != "paper" else preset


def measure_in(copy: Path, name: str, preset: str) -> tuple[int, dict[str, float]]:
    """Run this script again, with the package of another copy of the project."""
    command = [sys.executable, __file__, *sys.argv[1:], "--only", name, preset]
    environment = os.environ | {"PYTHONPATH": str(copy / "workflow_scripts")}
    tasks, seconds = json.loads(subprocess.check_output(command, env=environment))
    return tasks, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", help="by default the main four; on a CPU, the small")
    parser.add_argument("--preset", default="standard")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--workers", type=int, default=0, help="as `prior_workers`")
    parser.add_argument("--operators", action="store_true", help="also list the costliest ones")
    parser.add_argument("--only", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only:
        torch.set_num_threads(1)
        name, preset = arguments.only
        recipe = load_settings({"preset": preset}).recipes[name]
        print(json.dumps(measure(recipe, arguments.steps, arguments.workers)))
        if arguments.operators:
            with torch.profiler.profile() as profile:
                measure(recipe, steps=2, workers=0)
            table = profile.key_averages().table(sort_by="self_cpu_time_total", row_limit=10)
            print(table, file=sys.stderr)
        return

    headings = ["Recipe", "Tasks a second", "Step (ms)", "Release (ms)", "Speed-up", *STAGES]
    print(f"| {' | '.join(headings)} |\n" + "|---" * len(headings) + "|")
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], cwd=release, input=archive, check=True)
        for name in arguments.recipes or (MAIN if torch.cuda.is_available() else SMALL):
            _, released = measure_in(Path(release), *in_the_release(name, arguments.preset))
            tasks, seconds = measure_in(ROOT, name, arguments.preset)
            now, then = sum(seconds.values()), sum(released.values())
            cells = [
                f"{tasks / now:.0f}",
                *(f"{1000 * total / arguments.steps:.0f}" for total in (now, then)),
                f"{then / now:.2f}",
                *(f"{seconds[stage] / now:.0%}" for stage in STAGES),
            ]
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
