"""kill -9, at each stage of a real run."""

import os
import signal
from contextlib import suppress

import psutil
import pytest

from stand_in import TABLE, pages, serving
from workflow import (
    SMALL,
    TABSYM_RUN,
    UNDRAWN,
    assert_same_results,
    file_times,
    predictions,
    run,
    start,
    wait_until,
    write_config,
)

pytestmark = pytest.mark.system

ROTATION = [*TABSYM_RUN, "rotation"]


@pytest.fixture(scope="module")
def server():
    with serving() as running:
        running.pages = pages(running.address, TABLE, parquet=True)
        yield running


@pytest.fixture
def command(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    download = {
        "tables": {"fetched": {"openml": 43}},
        "tasks": "fetched",
        "openml": server.settings,
    }
    return lambda folder: [*ROTATION, "--cores", "2", *write_config(folder, SMALL, download)]


def kill(process):
    everyone = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    wait_until(lambda: not any(map(is_alive, everyone)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def is_running(process, job):
    with suppress(psutil.NoSuchProcess):
        return any(job in p.cmdline() for p in psutil.Process(process.pid).children(recursive=True))
    return False


def test_the_same_command_finishes_after_a_kill_at_every_stage(tmp_path_factory, server, command):
    folder, calm = tmp_path_factory.mktemp("killed"), tmp_path_factory.mktemp("calm")
    run(calm, *command(calm), *UNDRAWN)
    results, done = folder / "results", {}

    def kill_when(condition):
        process = start(folder, *command(folder))
        try:
            wait_until(lambda: condition(process), process)
        finally:
            kill(process)
        for part in ("data", "checkpoints", "jobs"):
            for ending in ("parquet", "safetensors"):
                for path, time in file_times(results / part, f"*.{ending}").items():
                    assert done.setdefault(path, time) == time, f"{path} was made twice"

    for gate in ("pretraining", "evaluation"):
        (folder / f"hold-{gate}").touch()
    server.asked.clear()
    server.open.clear()
    kill_when(lambda _: any(path.endswith(".pq") for path in server.asked))
    assert not list(results.glob("data/*"))
    server.open.set()

    kill_when(lambda _: (folder / "waiting-pretraining").exists())
    (folder / "hold-pretraining").unlink()
    (folder / "waiting-evaluation").unlink(missing_ok=True)
    kill_when(
        lambda _: (
            (folder / "waiting-evaluation").exists()
            and any(results.glob("jobs/*/*/gated_pfn/*.parquet"))
        )
    )
    (folder / "hold-evaluation").unlink()
    kill_when(lambda process: is_running(process, "collect"))
    assert not list(results.glob("tables/rotation*"))

    computed = predictions(results)
    output = run(folder, *command(folder))
    assert predictions(results) == computed
    assert "was killed. Going on" in output
    assert "resuming after step" in next(results.glob("logs/pretrain/*")).read_text()
    assert done.items() <= file_times(results).items()
    assert not list(results.rglob("*.part"))
    assert_same_results(results, calm / "results")


def test_a_folder_in_use_is_refused_until_its_last_job_is_gone(tmp_path):
    arguments = [*ROTATION, *write_config(tmp_path, SMALL, {"models": "gated"})]
    (tmp_path / "hold-evaluation").touch()
    first = start(tmp_path, *arguments)
    try:
        wait_until((tmp_path / "waiting-evaluation").exists, first)
        assert "still at work in this folder" in run(tmp_path, *arguments, succeeds=False)

        (elsewhere := tmp_path / "elsewhere").mkdir()
        same_results = write_config(elsewhere, SMALL, {"results": "../results"})
        output = run(elsewhere, *ROTATION, *same_results, succeeds=False)
        assert "Another run is writing to ../results" in output

        jobs = psutil.Process(first.pid).children(recursive=True)
        first.kill()  # Snakemake alone: its job lives on
        first.wait()
        assert "still at work in this folder" in run(tmp_path, *arguments, succeeds=False)
        (tmp_path / "hold-evaluation").unlink()
        wait_until(lambda: not any(map(is_alive, jobs)))
    finally:
        with suppress(ProcessLookupError):
            os.killpg(first.pid, signal.SIGKILL)
    orphans_work = predictions(tmp_path / "results")
    assert "Going on" in run(tmp_path, *arguments)
    assert predictions(tmp_path / "results") == orphans_work
