"""One GPU job takes many tasks. Here the GPU is only a name, and the models run on the CPU."""

import pytest

from tabsym.studies.registry import load_settings, start_run
from tabsym.workflow.planning.resources import request
from workflow import (
    SMALL,
    TABSYM_RUN,
    UNDRAWN,
    assert_same_results,
    file_times,
    predictions,
    run,
    write_config,
)

TASKS = ["anes96", "breast_cancer", "fair"]
ON_A_GPU = {
    "models": "gated",
    "rotation": {"tasks": TASKS},
    "definitions": {"gated": {"gpu": True, "parameters": {"fails_on_columns": 30}}},
}


def rotation(folder, *options, gpu="0", succeeds=True):
    command = [*TABSYM_RUN, "rotation", "--cores", "1", *options]
    command += write_config(folder, SMALL, ON_A_GPU)
    return run(folder, *command, succeeds=succeeds, environment={"CUDA_VISIBLE_DEVICES": gpu})


def test_a_failing_task_loses_no_other_and_the_numbers_are_those_of_single_jobs(tmp_path):
    joined, single = tmp_path / "joined", tmp_path / "single"
    joined.mkdir()
    output = rotation(joined, *UNDRAWN, succeeds=False)
    assert "1 of its 3 parts failed. On breast_cancer, RuntimeError: these columns" in output
    finished = predictions(joined / "results")
    assert {path.parts[-3] for path in finished} == {"anes96", "fair"}

    (joined / "mended").touch()
    rotation(joined, *UNDRAWN)
    assert finished.items() < predictions(joined / "results").items()
    assert len(list(joined.glob("results/logs/rotation/gated-*.log"))) == 1
    assert "rotation_scores" not in rotation(joined, "--dry-run")

    single.mkdir()
    (single / "mended").touch()
    rotation(single, *UNDRAWN, gpu="")
    assert len(list(single.glob("results/logs/rotation/*/gated/*.log"))) == len(TASKS)
    assert_same_results(joined / "results", single / "results")

    for path in (next(iter(finished)), joined / "results/tables/rotation_keys.parquet"):
        path.unlink()
    assert rotation(joined, "--dry-run").count("Run gated on many tasks") == 1


def test_predictions_do_not_outlive_their_checkpoint(tmp_path):
    def plan(**changes):
        settings = {"results": str(tmp_path), "models": "gated_pfn", "gpu_models": "gated_pfn"}
        whole = start_run(
            load_settings(SMALL, settings, {"rotation": {"tasks": TASKS[:2]}}, changes)
        )
        return whole.plan("rotation")

    first, other = plan(), plan(recipes={"gated_pfn": {"seed": 1}})
    for job in (*first.jobs.values(), *other.jobs.values()):
        if job.step != "evaluate":
            job.run()
    (joined,) = first.joined
    joined.run()
    written = file_times(tmp_path / "jobs")
    first.checkpoints["gated_pfn"].touch()
    joined.run()
    assert file_times(tmp_path / "jobs") == written
    other.checkpoints["gated_pfn"].replace(first.checkpoints["gated_pfn"])
    joined.run()
    assert not file_times(tmp_path / "jobs").items() & written.items()


@pytest.mark.parametrize("max_minutes", [60, 1440])
def test_paper_starts_on_a_gpu_far_less_often_than_it_has_tasks(max_minutes):
    settings = load_settings({"preset": "paper", "slurm": {"max_minutes": max_minutes}})
    plan = start_run(settings).plan("sequence")
    parts = [job.output for joined in plan.joined for job in joined.jobs]
    assert len(parts) == len(set(parts)) > 3 * len(plan.joined) > 0
    for joined in plan.joined:
        asked = request(joined, settings, attempt=1)
        assert asked["gpu"] == 1
        assert asked["runtime"] <= min(max_minutes / 2, 120)
        assert asked["mem_mb"] == max(request(j, settings, 1)["mem_mb"] for j in joined.jobs)


def test_without_a_gpu_the_tasks_run_side_by_side():
    settings = load_settings({"preset": "paper"})
    assert start_run(settings, lambda: False).plan("sequence").joined == []
