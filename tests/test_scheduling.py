import os
import re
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


def test_few_jobs_of_the_gpu_preset_ask_for_a_gpu():
    run = start_run(load_settings({"preset": "gpu"}))
    jobs = {path: job for study in run.studies for path, job in run.plan(study).jobs.items()}
    steps = [job.step for job in jobs.values() if request(job, run.settings, attempt=1)["gpu"]]
    assert set(steps) == {"pretrain", "time"}
    assert len(steps) <= 30


def rotation_plan(model, **slurm):
    settings = {"preset": "standard", "models": model, "tasks": "credit,Bioresponse"}
    return start_run(load_settings(settings | {"slurm": slurm}), lambda: False).plan("rotation")


def first_requests(plan, resource):
    return [request(job, plan.settings, attempt=1)[resource] for job in plan.measurements]


@pytest.mark.parametrize("model", ["tabpfn_v2", "tabicl"])
def test_on_cpus_a_released_model_is_cut_into_jobs_that_have_the_time_of_its_estimate(model):
    whole, cut = rotation_plan(model), rotation_plan(model, has_gpus=False, max_minutes=600)
    hours = float(re.search(r"roughly (\S+) core-hours", cut.notes[0])[1])
    minutes = first_requests(cut, "runtime")
    assert max(minutes) <= 300
    assert 0 < sum(minutes) - 60 * hours < 12 * len(minutes)  # each has 10 more for starting

    def cells(plan):
        return [(job.task, cell) for job in plan.measurements for cell in job.cells]

    assert (len(whole.measurements), cells(whole)) == (2, cells(cut))
    assert len({job.output for job in cut.measurements}) == len(minutes)
    keys = ([result.key for result in plan.collection().results] for plan in (whole, cut))
    assert next(keys) == next(keys)


def test_a_fit_that_is_longer_than_the_limit_has_a_job_to_itself():
    plan = rotation_plan("tabpfn_v2", has_gpus=False, max_minutes=15)
    assert {len(job.cells) for job in plan.measurements} == {1}
    assert set(first_requests(plan, "runtime")) == {15}


def test_the_limit_renames_no_job_of_our_own_models():
    usual, short = rotation_plan("mlp"), rotation_plan("mlp", has_gpus=False, max_minutes=15)
    assert usual.jobs.keys() == short.jobs.keys()


def test_tabicl_gets_the_memory_for_bioresponse():
    libraries, one_member = 3200, 232 * (3434 * 419) / (286 * 100)  # scaled from a measured peak
    assert first_requests(rotation_plan("tabicl"), "mem_mb")[1] > libraries + one_member
