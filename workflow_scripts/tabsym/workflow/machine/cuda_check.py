"""Stopping a run that needs CUDA before its first job, where torch has none."""

import shlex
import subprocess
import sys
from pathlib import Path

from tabsym.errors import TabsymError
from tabsym.progress import say
from tabsym.workflow.jobs.base import CUDA_CONTEXT, TORCH_PROCESS
from tabsym.workflow.jobs.pretrain import no_cuda
from tabsym.workflow.planning.settings import Slurm

# A kernel must run: torch also lists a card that its build has no code for.
TRIAL = [sys.executable, "-c", "import torch; print(torch.ones(2, device='cuda').sum().item())"]
MINUTES = 5


def on_this_machine() -> None:
    trial = subprocess.run(TRIAL, capture_output=True, text=True, check=False)
    if trial.returncode:
        raise no_cuda(f" ({_last_line(trial.stderr)})")


def on_slurm(cluster: Slurm, log: Path) -> None:
    """One short job, placed as pretraining will be. It waits for the queue."""
    options = {
        "gpus": ":".join(filter(None, [cluster.gpu_model, "1"])) if cluster.has_gpus else None,
        "partition": cluster.gpu_partition or cluster.partition,
        "account": cluster.account,
        "time": min(MINUTES, cluster.max_minutes),
        "mem": TORCH_PROCESS + CUDA_CONTEXT,
        "comment": "rule_check_cuda",  # by which the run lock knows a job of ours
        "output": str(log).replace("%", "%%"),
        "wrap": shlex.join(TRIAL),
    }
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("")
    say("Checking for CUDA in one short job. The other jobs are submitted once it has passed.")
    words = (f"--{name}={value}" for name, value in options.items() if value)
    job = subprocess.run(["sbatch", "--wait", *words], capture_output=True, text=True, check=False)
    if job.returncode and "Submitted" not in job.stdout:
        answer = " ".join(job.stderr.split())
        raise TabsymError(f'SLURM refused the job: "{answer}". Check the settings under `slurm`.')
    if job.returncode:
        cause = _last_line(log.read_text(errors="replace") or job.stderr)
        raise no_cuda(f" on the cluster ({cause}; see {log} and the settings under `slurm`)")


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
