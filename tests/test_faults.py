"""Full disks, damaged files, diverging training and failing models."""

import os
import re
import resource
import shutil
import subprocess
import sys
from functools import partial

import pyarrow.parquet as pq
import pytest

from tabsym.errors import TabsymError
from tabsym.studies.registry import load_settings, start_run
from tabsym.workflow.machine.execution import save_jobs
from workflow import SMALL, TABSYM_RUN, file_times, run, write_config

TWO_TASKS = {
    "models": "gated",
    "rotation": {"tasks": ["anes96", "breast_cancer"]},
    "definitions": {"gated": {"parameters": {"fails_on_columns": 30}}},
}


def test_one_failure_stops_no_other_job_and_gives_no_statistics(tmp_path):
    command = [*TABSYM_RUN, "rotation", "--cores", "1", *write_config(tmp_path, SMALL, TWO_TASKS)]
    closing = run(tmp_path, *command, succeeds=False).rpartition("1 job failed:")[2]
    assert "gated on breast_cancer (rotation): RuntimeError: these columns displease me" in closing
    log = closing.partition("Log: ")[2].splitlines()[0]
    assert "Traceback" in (tmp_path / log).read_text()
    assert len(list(tmp_path.glob("results/jobs/rotation/anes96/gated/*.parquet"))) == 1
    assert not list(tmp_path.glob("results/tables/rotation*"))
    assert run(tmp_path, *command, "--dry-run").count("Run gated on") == 1


@pytest.fixture(scope="module")
def computed(tmp_path_factory):
    results = tmp_path_factory.mktemp("computed") / "results"
    for job in planned(results, models="gated_pfn").values():
        job.run()
    return results


@pytest.fixture
def results(computed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(computed, tmp_path / "results")


def planned(results, **changes):
    """The jobs by their command."""
    whole = start_run(
        load_settings(SMALL, {"results": str(results), "models": "gated_pfn"} | changes)
    )
    jobs = {job.step: job for job in whole.plan("rotation").jobs.values()}
    return jobs | {"collect": whole.plan("rotation").collection()}


def error_of(job):
    with pytest.raises(TabsymError) as raised:
        job.run()
    return str(raised.value)


def last_line_of(job, *before, **options):
    words = [job.step, "--output", job.output, "--plan", save_jobs([job])]
    command = [*before, sys.executable, "-m", "tabsym.workflow", *words]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 1, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr.splitlines()[-1]


def test_a_write_that_fails_names_the_file_and_keeps_the_old_one(results):
    job = planned(results)["collect"]
    before = file_times(results)
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (999, 999))
    error = last_line_of(job, preexec_fn=limit)
    assert re.search(rf"Cannot write {results}/\S+\.parquet: File too large", error)
    assert file_times(results) == before


def test_a_full_disk_during_pretraining(results):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"], check=False).returncode:
        pytest.skip("this system gives no private mount namespace")
    job = planned(results)["pretrain"]
    tiny_disk = 'mount -t tmpfs -o size=8k tmpfs "$0" && exec "$@"'
    error = last_line_of(job, *private, tiny_disk, job.output.parent)
    assert f"{job.output.with_suffix('.resume')}: No space left on device" in error


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


def flip_a_bit(path):
    """In the numbers, not in the header: at the end of a checkpoint or a table's first column."""
    content = bytearray(path.read_bytes())
    end = len(content)
    if path.suffix == ".parquet":
        column = pq.read_metadata(path).row_group(0).column(0)
        start = column.dictionary_page_offset or column.data_page_offset
        end = start + column.total_compressed_size
    content[end - 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "maker", "reader"),
    [
        (cut, "pretrain", "evaluate"),
        (flip_a_bit, "pretrain", "evaluate"),
        (cut, "evaluate", "collect"),
        (flip_a_bit, "evaluate", "collect"),
        (flip_a_bit, "download", "collect"),
    ],
)
def test_a_damaged_file_is_named_and_nothing_is_lost(results, damage, maker, reader):
    jobs = planned(results)
    damage(jobs[maker].output)
    before = file_times(results)
    error = error_of(jobs[reader])
    assert jobs[maker].output.name in error
    assert "elete it and run again" in error
    assert file_times(results) == before


def test_a_damaged_resume_file_is_named(results):
    job = planned(results)["pretrain"]
    job.output.with_suffix(".resume").write_bytes(b"half a file")
    assert ".resume" in error_of(job)


@pytest.mark.parametrize("change", [{"draws": 3}, {"tasks": ["breast_cancer"]}])
def test_a_result_file_of_other_cells_is_not_counted(results, change):
    jobs = planned(results, rotation=change)
    jobs["download"].run()
    jobs["evaluate"].output.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(planned(results)["evaluate"].output, jobs["evaluate"].output)
    assert "does not hold its job's cells" in error_of(jobs["collect"])


def test_a_diverging_run_names_the_step_and_leaves_no_checkpoint(results):
    wild = {"gated_pfn": {"trainer": {"learning_rate": 1e30, "warmup_steps": 0}}}
    job = planned(results, recipes=wild)["pretrain"]
    assert "at step 2. Lower the learning rate" in error_of(job)
    assert not job.output.exists()
