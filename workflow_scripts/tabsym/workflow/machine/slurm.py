"""Mending the SLURM plugin where it hangs or retries in vain. pyproject.toml pins its version."""

import re
import subprocess
import sys
from typing import Any

from tabsym.errors import TabsymError
from tabsym.workflow.planning.settings import Slurm

# The plugin waits on these for ever, though they are final unless SLURM has requeued the job.
UNNOTICED_ENDS = ("PREEMPTED", "NODE_FAIL", "CANCELLED by")


def mend(executor: Any, cluster: Slurm) -> None:
    options = executor.workflow.executor_settings
    if options.array_jobs:
        raise TabsymError(
            "Leave out --slurm-array-jobs: the plugin gives a whole array its first job's GPU, "
            "memory and time, and can stall. For fewer jobs, raise `draws_per_job` and "
            "`splits_per_job`."
        )
    if "accounting storage is disabled" in subprocess.getoutput("sacct --noheader --jobs=1"):
        options.status_command = "squeue"
    plugin, ended = sys.modules[type(executor).__module__], dict[str, str]()
    query, gres, report = plugin.query_job_status, plugin.set_gres_string, executor.report_job_error
    states: dict[str, str] = {}

    async def query_job_status(command: str, logger: Any) -> Any:
        found, seconds = await query(command, logger)
        states.update(found or {})
        if doubtful := {n for n in states if states[n].startswith(UNNOTICED_ENDS)} - ended.keys():
            queue, _ = await query(f"squeue -h --format=%i|%T --name {executor.run_uuid}", logger)
            if queue is not None:
                ended.update(dict.fromkeys(doubtful - queue.keys(), "FAILED"))
        return found and found | ended, seconds

    def report_job_error(submitted: Any, msg: str, **more: Any) -> None:
        job, state = submitted.job, states.get(submitted.external_jobid, "")
        words = f"SLURM reports {state}." if state else refusal(msg)
        if not state or state.startswith("CANCELLED"):
            job.attempt = job.restart_times + 1  # the last: asking for more cannot help
        elif state == "PREEMPTED":
            job.attempt -= 1  # the same request again, which uses up no retry
        # A job that merely failed has its cause in its log.
        report(submitted, msg, scheduler="" if state == "FAILED" else words, **more)

    def set_gres_string(job: Any) -> str:
        """As a resource, a model's name must have no hyphen."""
        model = f"{cluster.gpu_model}:" if cluster.gpu_model else ""
        return re.sub(r"(?<=--gpus=)(?=\d+$)", model, gres(job))

    vars(plugin).update(query_job_status=query_job_status, set_gres_string=set_gres_string)
    executor.report_job_error = report_job_error


def refusal(message: str) -> str:
    """`message` is sbatch's, or the plugin's, which quotes that before the whole call."""
    quoted = re.search(r"message was '(.*)'\.\n *sbatch call:", message, re.DOTALL)
    words = " ".join((quoted[1] if quoted else message).split())
    return f'SLURM refused the job: "{words}". Check the settings under `slurm`, and --jobs.'
