"""The real executor plugin on a real SLURM. It needs root, so only .ci/run switches it on."""

import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

from tabsym.tables import load_table
from workflow import ROOT, SMALL, UNDRAWN, assert_same_results, run, start, wait_until, write_config

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(not os.environ.get("TABSYM_TEST_SLURM"), reason="needs .ci/run"),
]

NAMESPACES = ["--net", "--mount", "--pid", "--uts"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "rotation", "--snakefile", ROOT / "Snakefile"]
ON_THE_CLUSTER = [
    *("--profile", ROOT / "profiles/slurm", "--resources", "gpu=1"),
    # This cluster has no other users to wait for.
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "1"),
]
A100 = "gres:gpu:a100-80gb:1"
SITE = {
    "slurm": {"partition": "plain", "gpu_partition": "accelerated", "gpu_model": "a100-80gb"},
    "models": "gated,gated_pfn,logistic",
    "definitions": {"gated": {"gpu": True}},
}


@pytest.fixture
def inside(tmp_path_factory, tmp_path):
    """The words that run a command on the cluster's host, which has no network."""
    script, state = Path(__file__).with_name("slurm_cluster.sh"), tmp_path_factory.mktemp("slurm")
    command = ["unshare", *NAMESPACES, "--mount-proc", "--kill-child", script, state]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as cluster:
        try:
            assert cluster.stdout.readline() == "ready\n"
            (first,) = psutil.Process(cluster.pid).children()
            yield ["nsenter", f"--target={first.pid}", *NAMESPACES, f"--wdns={tmp_path}"]
        finally:
            cluster.kill()


def jobs_of(inside, folder, rule=""):
    lines = run(folder, *inside, "scontrol", "--oneliner", "show", "jobs").splitlines()
    jobs = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines if "JobId=" in line]
    return [job for job in jobs if job["Comment"].startswith(f"rule_{rule}")]


def test_one_short_gpu_job_checks_for_cuda_before_any_other(inside, tmp_path):
    config = write_config(tmp_path, SMALL, SITE, {"require_cuda": True})
    output = run(tmp_path, *inside, *SNAKEMAKE, *ON_THE_CLUSTER, *config, succeeds=False)
    assert "torch cannot use CUDA on the cluster (" in output
    (job,) = jobs_of(inside, tmp_path)
    assert (job["TresPerJob"], job["Partition"], job["TimeLimit"]) == (
        A100,
        "accelerated",
        "00:05:00",
    )


@pytest.mark.parametrize("require_cuda", [False, True])
def test_a_refusal_is_shown_in_sbatchs_words(inside, tmp_path, require_cuda):
    wrong = {"slurm": {"gpu_partition": "nowhere"}, "models": "gated_pfn"}
    config = write_config(tmp_path, SMALL, wrong, {"require_cuda": require_cuda})
    output = run(tmp_path, *inside, *SNAKEMAKE, *ON_THE_CLUSTER, *config, succeeds=False)
    assert 'refused the job: "sbatch: error: invalid partition specified: nowhere' in output
    assert "cannot use CUDA" not in output


def test_a_run_on_the_cluster_survives_and_equals_a_local_one(inside, tmp_path, tmp_path_factory):
    records = partial(jobs_of, inside, tmp_path)

    def wait_at_gate(gate, process):
        wait_until((tmp_path / f"waiting-{gate}").exists, process)
        (tmp_path / f"waiting-{gate}").unlink()

    command = [*inside, *SNAKEMAKE, *ON_THE_CLUSTER, *write_config(tmp_path, SMALL, SITE)]
    for gate in ("pretraining", "evaluation"):
        (tmp_path / f"hold-{gate}").touch()
    driver = start(tmp_path, *command)
    # Two GPU jobs at once, in spite of --resources gpu=1.
    wait_at_gate("pretraining", driver)
    wait_at_gate("evaluation", driver)
    (tmp_path / "hold-evaluation").unlink()
    wait_until(lambda: {job["JobState"] for job in records("evaluate")} == {"COMPLETED"}, driver)

    # Pre-empted, and then Snakemake is killed: the job waits in the queue, with no process.
    number = records("pretrain_network")[0]["JobId"]
    run(tmp_path, *inside, "scontrol", "requeuehold", number)
    wait_until(lambda: records("pretrain_network")[0]["JobState"] == "PENDING")
    os.killpg(driver.pid, signal.SIGKILL)
    driver.wait()
    assert f"scancel {number}" in run(tmp_path, *command, succeeds=False)
    run(tmp_path, *inside, "scancel", number)

    # Out of time: the retry asks for more, and goes on from the last state.
    driver = start(tmp_path, *command)
    wait_at_gate("pretraining", driver)
    number = records("pretrain_network")[-1]["JobId"]
    run(tmp_path, *inside, "scontrol", "update", f"JobId={number}", "EndTime=now+1")
    wait_until(lambda: records("pretrain_network")[1]["JobState"] == "TIMEOUT", driver)
    (tmp_path / "hold-pretraining").unlink()
    assert driver.wait(600) == 0, (tmp_path / "run.log").read_text()

    assert "SLURM reports TIMEOUT" in (tmp_path / "run.log").read_text()
    (log,) = tmp_path.glob("results/logs/pretrain/*")
    assert "resuming after step 4" in log.read_text()  # the gate is three steps after each start
    first, _, retry = records("pretrain_network")
    assert first["Requeue"] == "1"
    assert retry["TimeLimit"] > first["TimeLimit"]
    assert int(retry["MinMemoryNode"][:-1]) > int(first["MinMemoryNode"][:-1])

    def what(job):
        words = job["Comment"].split("_wildcards_")
        return re.sub(r".*anes96_|_0_0_0_.*", "", words[1]) if "evaluate" in words[0] else words[0]

    asked = [(what(job), job.get("TresPerJob", ""), job["Partition"]) for job in records()]
    assert sorted(asked) == [  # each once, and no download among them
        ("gated", A100, "accelerated"),
        ("gated_pfn", "", "plain"),
        ("logistic", "", "plain"),
        *[("rule_pretrain_network", A100, "accelerated")] * 3,
        ("rule_rotation_scores", "", "plain"),
    ]

    local = tmp_path_factory.mktemp("local")
    run(local, *SNAKEMAKE, *UNDRAWN, "--cores", "2", *write_config(local, SMALL, SITE))
    assert_same_results(tmp_path / "results", local / "results")


def test_one_gpu_job_takes_a_models_tasks(inside, tmp_path):
    two_tasks = {"models": "gated", "rotation": {"tasks": ["anes96", "breast_cancer"]}}
    scores = "results/tables/rotation_scores.parquet"
    command = [scores if word == "rotation" else word for word in SNAKEMAKE]
    config = write_config(tmp_path, SMALL, SITE, two_tasks)
    run(tmp_path, *inside, *command, *ON_THE_CLUSTER, *config)
    (job,) = jobs_of(inside, tmp_path, "evaluate")
    assert job["TresPerJob"] == A100
    assert set(load_table(tmp_path / scores)[0].task) == {"anes96", "breast_cancer"}
