"""What a job asks of the scheduler. The estimates are generous, and grow with each retry."""

import math
from typing import NamedTuple

from tabsym.models.registry import KINDS
from tabsym.settings.models import FoundationModel, Imported
from tabsym.settings.recipes import ColumnNetwork, GramNetwork, MixturePrior
from tabsym.settings.schema import Settings
from tabsym.studies.jobs import Evaluate, Job, ModelJob, Pretrain
from tabsym.studies.probes import Time

MEGABYTE = 2**20
BYTES_PER_VALUE = 100  # of a table: its copies, rotated and standardised
BYTES_PER_PARAMETER = 40  # weights, gradients, two moments, and the copies that are saved
CPU_FLOPS, GPU_FLOPS = 1e10, 1e13
# A fit to 10,000 rows takes a few seconds, or minutes if we know nothing of the model.
OUR_SECONDS, OTHERS_SECONDS = 15, 120
FITS_OF_A_PROBE = 125  # those of an audit
GRAM_KERNELS = 7
MOST_MEMORY_GROWTH = 4


class Needs(NamedTuple):
    mem_mb: float = 2000
    minutes: float = 30


def resources_in_use(settings: Settings) -> list[str]:
    cluster = settings.slurm
    is_set = {
        "slurm_partition": cluster.partition or cluster.gpu_partition,
        "slurm_account": cluster.account,
    }
    return ["mem_mb", "runtime", "gpu", *filter(is_set.get, is_set)]


def request(job: Job | None, settings: Settings, attempt: int) -> dict[str, int | str | None]:
    """Snakemake's resources for the first, second, ... attempt. None is a job on tables alone."""
    needs, cluster, growth = _needs(job), settings.slurm, 2 ** (attempt - 1)
    gpu = job is not None and job.wants_gpu and cluster.has_gpus
    return {
        "mem_mb": math.ceil(needs.mem_mb * min(growth, MOST_MEMORY_GROWTH)),
        "runtime": min(math.ceil(needs.minutes * growth), cluster.max_minutes),
        "gpu": int(gpu),
        "slurm_partition": (cluster.gpu_partition if gpu else None) or cluster.partition,
        "slurm_account": cluster.account,
    }


def _needs(job: Job | None) -> Needs:
    if isinstance(job, Pretrain):
        return _of_pretraining(job)
    if isinstance(job, ModelJob):
        return _of_model(job)
    if isinstance(job, Time):
        return Needs(job.timing.max_memory_mb + 1000, 60)
    return Needs()


def _of_model(job: ModelJob) -> Needs:
    is_ours = not isinstance(job.definition, FoundationModel | Imported)
    libraries = 8000 if not is_ours else 3000 if KINDS[job.definition.kind].uses_torch else 1000
    fits = (
        len(job.cells) * (1 + len(job.snapshots)) if isinstance(job, Evaluate) else FITS_OF_A_PROBE
    )
    # 10,000 rows of 20 features count as one; wider tables take longer, smaller ones less.
    size = min(max(job.table_values / 200_000, 0.1), 5)
    seconds = fits * size * (OUR_SECONDS if is_ours else OTHERS_SECONDS)
    return Needs(libraries + job.table_values * BYTES_PER_VALUE / MEGABYTE, 10 + seconds / 60)


def _of_pretraining(job: Pretrain) -> Needs:
    network, prior, trainer = job.recipe.network, job.recipe.prior, job.recipe.trainer
    parameters = 12 * network.width**2 * getattr(network, "layers", 1)
    rows = max(prior.rows.sizes)
    if isinstance(network, ColumnNetwork):
        columns = max(prior.features) if isinstance(prior, MixturePrior) else prior.max_features
        per_task = columns * (parameters + 20 * rows * network.width)
    elif isinstance(network, GramNetwork):
        per_task = GRAM_KERNELS * rows**3
    else:
        per_task = rows * parameters
    operations = 6 * per_task * trainer.batch_size * trainer.steps
    seconds = operations / (GPU_FLOPS if job.require_cuda else CPU_FLOPS)
    return Needs(4000 + parameters * BYTES_PER_PARAMETER / MEGABYTE, 15 + seconds / 60)
