"""The real executor plugin on a mock of SLURM, whose jobs end as a busy cluster's do."""

import os
import re
from pathlib import Path

import pytest

from workflow import SMALL, TABSYM_RUN, run, write_config

pytestmark = pytest.mark.system

# After each failure the plugin waits ten seconds longer between its polls.
IMPATIENT = "import asyncio; wait = asyncio.sleep; asyncio.sleep = lambda s: wait(min(s, 0.2))"


@pytest.fixture
def submit(tmp_path):
    """Runs one pretraining, whose submissions meet `fates`, and then a refusal."""
    (cluster := tmp_path / "cluster").mkdir()
    for name in ("sbatch", "sacct", "sacctmgr", "squeue", "sinfo", "scontrol", "scancel"):
        (cluster / name).symlink_to(Path(__file__).with_name("mock_slurm.sh"))
    (cluster / "sitecustomize.py").write_text(IMPATIENT)

    def output_and_calls(fates, *options, **slurm):
        (cluster / "fates").write_text("".join(f"{fate}\n" for fate in fates))
        config = write_config(tmp_path, SMALL, {"models": "gated_pfn", "slurm": slurm})
        command = [*TABSYM_RUN, "pretrain", "--profile", "slurm", *options, *config]
        path = {name: f"{cluster}:{os.environ.get(name, '')}" for name in ("PATH", "PYTHONPATH")}
        output = run(tmp_path, "timeout", "-sKILL", 120, *command, succeeds=False, environment=path)
        assert "Traceback" not in output
        return output, (cluster / "submitted").read_text().splitlines()

    return output_and_calls


def test_a_refusal_is_quoted_and_not_submitted_again(submit):
    output, (call,) = submit([], gpu_model="a100-80gb")
    closing = output.rpartition("1 job failed:")[2]
    assert "QOSMaxWallDurationPerJobLimit sbatch: error: Batch job submission failed" in closing
    assert "Log:" not in closing
    assert " --gpus=a100-80gb:1 " in call


def test_a_wrong_account_is_named(submit):
    output, calls = submit([], account="your_project")
    assert "account your_project appears to be invalid" in output.rpartition("1 job failed:")[2]
    assert not calls


def test_each_end_is_noticed_and_named_and_only_a_limit_raises_the_request(submit):
    fates = ["PREEMPTED", "TIMEOUT", "PREEMPTED and requeued", "CANCELLED by 1000"]
    output, calls = submit(fates)
    said = re.findall(r"SLURM reports (.*)\.", output)
    assert said[:3] == ["PREEMPTED", "TIMEOUT", "OUT_OF_MEMORY"]
    assert "CANCELLED by 1000" in output.rpartition("1 job failed:")[2]
    minutes = [int(re.search(r" -t (\d+)", call)[1]) for call in calls]
    assert [round(asked / minutes[0]) for asked in minutes] == [1, 1, 2, 4]


def test_ends_are_noticed_without_accounting(submit, tmp_path):
    (tmp_path / "cluster/no-accounting").touch()
    output, calls = submit(["NODE_FAIL", "PREEMPTED", "CANCELLED"])
    said = re.findall(r"SLURM reports (.*)\.", output)
    assert said[:3] == ["NODE_FAIL", "PREEMPTED", "CANCELLED"]
    assert len(calls) == 3


def test_the_plugins_options_count_from_the_command_line_and_from_profiles(submit, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/config.yaml").write_text("slurm-reservation: ours")
    output, (call,) = submit([], "--profile", "site", "--slurm-qos", "long")
    assert {"--requeue", "--reservation=ours", "--qos=long"} <= set(call.split())
    assert output.count("Using profiles") == 1


def test_job_arrays_are_refused_before_any_submission(submit):
    output, calls = submit([], "--slurm-array-jobs=evaluate")
    assert "Leave out --slurm-array-jobs" in output
    assert not calls
