"""The executor `tabsym-slurm`: the SLURM plugin's, fixed where that hangs or retries in vain.

Snakemake imports this at every start, before the Snakefile chooses its copy of tabsym. So it must
not import tabsym.
"""

import re
import subprocess
from collections.abc import AsyncIterator
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from functools import cache
from io import StringIO
from typing import Any

import snakemake_executor_plugin_slurm as slurm
from snakemake_executor_plugin_slurm.job_status_query import (
    query_job_status,
    query_job_status_sacct,
    query_job_status_squeue,
)
from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry
from snakemake_interface_executor_plugins.settings import ExecutorSettingsBase

# The plugin waits on these for ever, though they are final unless SLURM has requeued the job.
UNNOTICED_ENDS = ("PREEMPTED", "NODE_FAIL", "CANCELLED by")

common_settings = slurm.common_settings


@dataclass
class ExecutorSettings(ExecutorSettingsBase):
    """Snakemake gives an executor only the options that start with its own name. This one has
    none, and reads the command line and the profiles again for the --slurm-* options."""

    def __new__(cls) -> Any:
        from snakemake.cli import parse_args  # which itself imports every plugin

        with redirect_stderr(StringIO()):  # or the profiles in use would be announced twice
            _, arguments = parse_args(None)
        return ExecutorPluginRegistry().get_plugin("slurm").get_settings(arguments)


class Executor(slurm.Executor):
    def __post_init__(self) -> None:
        if self.workflow.executor_settings.array_jobs:
            raise WorkflowError(
                "Leave out --slurm-array-jobs: the plugin gives a whole array its first job's GPU, "
                "memory and time, and can stall. For fewer jobs, raise `draws_per_job` and "
                "`splits_per_job`."
            )
        super().__post_init__()

    def get_status_command(self) -> Any:
        return super().get_status_command() if has_accounting() else "squeue"

    async def check_active_jobs(
        self, active_jobs: list[SubmittedJobInfo]
    ) -> AsyncIterator[SubmittedJobInfo]:
        waiting = [submitted async for submitted in super().check_active_jobs(active_jobs)]
        states = await self.final_states({submitted.external_jobid for submitted in waiting})
        for submitted in waiting:
            state = states.get(submitted.external_jobid, "")
            if state.startswith(UNNOTICED_ENDS):
                log = str(submitted.aux["slurm_logfile"])
                self.report_job_error(submitted, f"SLURM status is: '{state}'. ", aux_logs=[log])
            else:
                yield submitted

    async def final_states(self, job_ids: set[str]) -> dict[str, str]:
        """Return the states of the jobs that have left the queue. A requeued job never has."""
        if not job_ids:
            return {}
        list_queue = f"squeue --noheader --format=%i|%T --name {self.run_uuid}"
        queue, _ = await query_job_status(list_queue, self.logger)
        if queue is None or job_ids <= queue.keys():
            return {}
        uses_sacct = self.get_status_command() == "sacct"
        list_all = query_job_status_sacct if uses_sacct else query_job_status_squeue
        states, _ = await query_job_status(list_all(self.run_uuid), self.logger)
        return {job_id: state for job_id, state in (states or {}).items() if job_id not in queue}

    def report_job_error(self, submitted: SubmittedJobInfo, msg: str, **details: Any) -> None:
        job = original(submitted.job)
        found = re.search(r"SLURM status is: '(.*?)'", msg)
        state = found[1] if found else None
        if state is None or state.startswith("CANCELLED"):
            job.attempt = job.restart_times + 1  # the last: asking for more cannot help
        elif state == "PREEMPTED":
            job.attempt -= 1  # the same request again, which uses up no retry
        if state != "FAILED":  # a job that merely failed has its cause in its log
            details["scheduler"] = f"SLURM reports {state}." if state else refusal(msg)
        super().report_job_error(replace(submitted, job=job), msg, **details)

    # Only the sbatch call is built from a JobWithGpuModel. All else gets the original job.

    def run_job(self, job: Any) -> None:
        names_a_gpu = job.resources.get("gpu") and job.resources.get("gpu_model")
        super().run_job(JobWithGpuModel(job) if names_a_gpu else job)

    def get_partition_arg(self, job: Any) -> Any:
        return super().get_partition_arg(original(job))

    def format_job_exec(self, job: Any) -> Any:
        return super().format_job_exec(original(job))

    def report_job_submission(self, submitted: SubmittedJobInfo) -> None:
        super().report_job_submission(replace(submitted, job=original(submitted.job)))


class Resources(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        return self.get(name)


class JobWithGpuModel:
    """The plugin refuses a hyphen in `gpu_model`, but hands `gpu` to sbatch as it is. So this job
    has both in `gpu`, as in a100-80gb:1."""

    def __init__(self, job: Any) -> None:
        self.job = job
        self.resources = Resources(job.resources.items())
        self.resources["gpu"] = f"{self.resources.pop('gpu_model')}:{job.resources.gpu}"

    def __getattr__(self, name: str) -> Any:
        return getattr(self.job, name)


def original(job: Any) -> Any:
    return job.job if isinstance(job, JobWithGpuModel) else job


@cache
def has_accounting() -> bool:
    return "accounting storage is disabled" not in subprocess.getoutput("sacct --noheader --jobs=1")


def refusal(message: str) -> str:
    """If sbatch ran, the plugin's message quotes its answer before the whole call."""
    quoted = re.search(r"message was '(.*)'\.\n *sbatch call:", message, re.DOTALL)
    words = " ".join((quoted[1] if quoted else message).split())
    return f'SLURM refused the job: "{words}". Check the settings under `slurm`, and --jobs.'
