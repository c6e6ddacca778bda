"""The resources that a job asks of the scheduler. A request grows with each retry."""

import math
import os

from tabsym.workflow.jobs.base import Job, Needs
from tabsym.workflow.planning.settings import Settings

MOST_MEMORY_GROWTH = 4


def resources_in_use(settings: Settings) -> list[str]:
    cluster = settings.slurm
    is_set = {
        "slurm_partition": cluster.partition or cluster.gpu_partition,
        "slurm_account": cluster.account,
        "gpu_model": cluster.gpu_model,
    }
    return ["mem_mb", "runtime", "gpu", *filter(is_set.get, is_set)]


def request(job: Job | None, settings: Settings, attempt: int) -> dict[str, int | str | None]:
    """Snakemake's resources for the first, second, ... attempt. None is a job on tables alone."""
    needs, cluster, growth = job.needs if job else Needs(), settings.slurm, 2 ** (attempt - 1)
    gpu = job is not None and job.wants_gpu and cluster.has_gpus
    return {
        "mem_mb": math.ceil(needs.mem_mb * min(growth, MOST_MEMORY_GROWTH)),
        "runtime": min(math.ceil(needs.minutes_with(gpu=gpu) * growth), cluster.max_minutes),
        "gpu": int(gpu),
        "gpu_model": cluster.gpu_model if gpu else None,
        "slurm_partition": (cluster.gpu_partition if gpu else None) or cluster.partition,
        "slurm_account": cluster.account,
    }


def usable_cpus() -> int:
    """Snakemake takes `--cores 8` at its word, even on a smaller machine."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
