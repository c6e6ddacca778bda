"""Estimates of a job's memory and time. benchmarks/memory_requests.py has the real peaks."""

from typing import NamedTuple

from tabsym.memory import MEGABYTE
from tabsym.settings.recipes import Network, Recipe

# A process with its libraries, in MB. On a CPU cluster too, torch is usually the CUDA build.
PLAIN_PROCESS, TORCH_PROCESS, UNKNOWN_PROCESS = 1000, 3000, 8000
CUDA_CONTEXT = 2500  # with cuBLAS, Triton and mamba-ssm
PRIOR_WORKER = 400
BYTES_PER_VALUE = 100  # of a table: its copies, rotated and standardised
# Loading holds the file, its arrays, their tensors and the module.
BYTES_PER_LOADED_PARAMETER = 16
# The weights, the chosen weights and two moments: in use, as arrays, and twice as a file's bytes.
BYTES_PER_TRAINED_PARAMETER = 4 * 16
# For each token and unit of width: a layer's temporaries, which training keeps for every layer.
BYTES_PER_ACTIVATION = 160
CPU_FLOPS, GPU_FLOPS = 1e10, 1e13


class Needs(NamedTuple):
    """A generous estimate for the scheduler."""

    mem_mb: float = 2000
    minutes: float = 30


class Size(NamedTuple):
    rows: int
    features: int


def of_pretraining(recipe: Recipe, *, on_gpu: bool, workers: int) -> Needs:
    """A job that may get a GPU or not is given the memory for either."""
    network, trainer = recipe.network, recipe.trainer
    rows, features = max(recipe.prior.rows.sizes), recipe.prior.max_features or 100
    tokens = network.tokens(rows, features) * recipe.tasks_at_once(rows)
    kept_layers = 2 if getattr(network, "recompute", False) else getattr(network, "layers", 1)
    activations = 0 if on_gpu else tokens * network.width * kept_layers * BYTES_PER_ACTIVATION
    state = network.parameter_count() * BYTES_PER_TRAINED_PARAMETER
    processes = TORCH_PROCESS + CUDA_CONTEXT + workers * PRIOR_WORKER
    tasks = recipe.tasks_at_once(rows) * trainer.micro_batches * trainer.steps
    operations = 6 * network.multiplications(rows, features) * tasks
    seconds = operations / (GPU_FLOPS if on_gpu else CPU_FLOPS)
    return Needs(processes + (state + activations) / MEGABYTE, 15 + seconds / 60)


def memory_of_fit(table: Size, rows_used: int, network: Network | None) -> float:
    """In MB, beside the process itself."""
    size = table.rows * table.features * BYTES_PER_VALUE
    if network:
        size += network.parameter_count() * BYTES_PER_LOADED_PARAMETER
        size += network.tokens(rows_used, table.features) * network.width * BYTES_PER_ACTIVATION
    return size / MEGABYTE
