import os
import subprocess
import sys

import pytest

from tabsym.errors import TabsymError
from tabsym.studies.registry import load_settings, start_run
from tabsym.workflow.planning.resources import request

CLAIM = """
import os, sys
from tabsym.workflow.machine.gpus import use_gpu
use_gpu(sys.argv[1] == "True")
print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def claim(tmp_path):
    """Starts a process that takes a device and keeps it, on a machine that lists three."""
    (smi := tmp_path / "nvidia-smi").write_text("#!/bin/sh\nprintf 'GPU-a\\nGPU-b\\nGPU-c\\n'\n")
    smi.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.defpath}", "TMPDIR": str(tmp_path)}
    environment.pop("CUDA_VISIBLE_DEVICES", None)
    started = []

    def start(wanted=True, **more):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", CLAIM, str(wanted)]
        started.append(subprocess.Popen(command, env=environment | more, **pipes))
        return started[-1].stdout.readline().strip(), started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_concurrent_jobs_get_different_gpus(claim):
    devices, processes = zip(*(claim() for _ in range(3)), strict=True)
    assert devices == ("GPU-a", "GPU-b", "GPU-c")
    processes[1].kill()
    processes[1].wait()
    assert [claim()[0] for _ in range(3)] == ["GPU-b", "GPU-a", "GPU-b"]


def test_a_job_keeps_to_the_devices_that_it_was_given(claim):
    assert [claim(CUDA_VISIBLE_DEVICES="5,2")[0] for _ in range(2)] == ["5", "2"]
    assert claim(CUDA_VISIBLE_DEVICES="7")[0] == "7"
    assert claim(wanted=False)[0] == ""


def requests(attempt=1, **changes):
    settings = load_settings({"preset": "standard"} | changes)
    return {
        (getattr(job, "task", None), getattr(job, "model", job.step)): request(
            job, settings, attempt
        )
        for job in start_run(settings).plan("rotation").jobs.values()
    }


def test_only_pretraining_and_gpu_models_ask_for_a_gpu():
    asked = requests(slurm={"partition": "cpu", "gpu_partition": "gpu", "account": 123})
    assert {name for (_, name), needs in asked.items() if needs["gpu"]} == {"pretrain", "tabpfn_v2"}
    placed = {(n["gpu"], n["slurm_partition"], n["slurm_account"]) for n in asked.values()}
    assert placed == {(0, "cpu", "123"), (1, "gpu", "123")}
    assert not any(needs["gpu"] for needs in requests(slurm={"has_gpus": False}).values())


@pytest.mark.parametrize("model", ["a100:2", "a100, v100", "a100; true"])
def test_a_gpu_model_is_one_name(model):
    with pytest.raises(TabsymError, match=r"slurm.gpu_model: give one name"):
        load_settings({"slurm": {"gpu_model": model}})


def test_requests_fit_the_task_and_grow_within_limits():
    first, second, late = (requests(attempt) for attempt in (1, 2, 9))
    for resource in ("mem_mb", "runtime"):
        assert first["credit", "mlp"][resource] < first["Bioresponse", "mlp"][resource]
        doubled = 2 * first["pol", "mlp"][resource]
        assert second["pol", "mlp"][resource] == pytest.approx(doubled, abs=1)
    assert late["pol", "mlp"]["runtime"] == 1440
    assert late["pol", "mlp"]["mem_mb"] == pytest.approx(4 * first["pol", "mlp"]["mem_mb"], abs=4)


def test_a_paper_size_network_gets_more_than_it_is_known_to_need():
    settings = load_settings({"preset": "paper", "models": "hydra_pfn", "tasks": "ilpd"})
    jobs = start_run(settings).plan("sequence").jobs.values()
    memory = {job.step: request(job, settings, attempt=1)["mem_mb"] for job in jobs}
    loading, mamba_ssm, state = 3200, 400, 3400
    assert memory["evaluate"] > 2 * (loading + mamba_ssm)
    assert memory["pretrain"] > loading + mamba_ssm + 3 * state
