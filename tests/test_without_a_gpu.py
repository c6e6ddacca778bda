"""What a run does on a machine whose GPU is missing."""

import re

import pytest

from tabsym.studies.registry import load_settings, start_run
from workflow import SMALL, TABSYM_RUN, predictions, run, write_config

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_a_run_that_would_pretrain_stops_before_any_job_and_others_go_on(tmp_path):
    config = write_config(tmp_path, SMALL, {"require_cuda": True})
    output = run(tmp_path, *TABSYM_RUN, "rotation", *config, succeeds=False, environment=NO_GPU)
    assert "torch cannot use CUDA" in output
    assert "require_cuda=false" in output
    assert not (tmp_path / "results").exists()

    run(tmp_path, *TABSYM_RUN, "rotation", "--dry-run", *config, environment=NO_GPU)
    trains_nothing = ["rotation_scores", *config, "--config", "models=gated"]
    run(tmp_path, *TABSYM_RUN, *trains_nothing, environment=NO_GPU)
    assert len(predictions(tmp_path / "results")) == 1


def plan(has_gpu=False, **changes):
    settings = load_settings({"preset": "standard"} | changes)
    return start_run(settings, lambda: has_gpu).plan("rotation")


def tabpfn_tasks(plan):
    return [job.task for job in plan.measurements if job.model == "tabpfn_v2"]


@pytest.mark.parametrize(
    "changes",
    [{}, {"figures": {"models": "tabpfn_v2"}}, {"rotation": {"more_models": "logistic"}}],
)
def test_tabpfn_is_not_run_on_a_cpu_unasked(changes):
    unasked = plan(**changes)
    assert (tabpfn_tasks(unasked), len(unasked.left_out)) == ([], 9)
    (notice,) = unasked.notes
    hours = re.search(r"not_run. Without a GPU it takes roughly (\S+) core-hours", notice)[1]
    assert 150 < float(hours) < 250  # 21 fits of about an hour, on each of nine tasks
    assert "name it in `models`" in notice


@pytest.mark.parametrize(
    "changes",
    [
        {"models": "mlp,tabpfn_v2"},
        {"rotation": {"models": ["tabpfn_v2"]}},
        {"rotation": {"more_models": ["tabpfn_v2"]}},
        {"definitions": {"tabpfn_v2": {"weights": __file__}}},
    ],
)
def test_named_it_runs_after_an_estimate(changes):
    named = plan(**changes)
    assert len(tabpfn_tasks(named)) == 9
    assert "runs on the CPU. Without a GPU it takes roughly" in named.notes[0]


def test_more_models_join_a_studys_own_once():
    usual, wider = (
        [
            job.model
            for job in plan(rotation={"more_models": more}).measurements
            if job.task == "pol"
        ]
        for more in ([], ["logistic", "mlp"])
    )
    assert wider == [*usual, "logistic"]


def test_with_a_gpu_it_runs_and_its_finished_jobs_count_without_one(tmp_path):
    on_gpu = plan(has_gpu=True, results=str(tmp_path))
    assert (len(tabpfn_tasks(on_gpu)), on_gpu.notes) == (9, [])
    (job,) = (job for job in on_gpu.measurements if (job.model, job.task) == ("tabpfn_v2", "pol"))
    job.output.parent.mkdir(parents=True)
    job.output.touch()
    assert tabpfn_tasks(plan(results=str(tmp_path))) == ["pol"]


def test_the_run_goes_on_and_its_findings_say_why(tmp_path):
    own_preset = {
        "rotation": {"tasks": ["anes96"], "models": ["logistic", "tabpfn_v2"], "draws": 2}
    }
    config = write_config(tmp_path, {"preset": "mine", "presets": {"mine": own_preset}})
    command = [*TABSYM_RUN, "rotation", *config, "--resources", "gpu=1"]
    output = " ".join(run(tmp_path, *command, environment=NO_GPU).split())
    assert "Note: in the rotation study, tabpfn_v2 is not_run" in output
    assert "TabPFN v2 is not_run on anes96. Without a GPU" in output
    assert not (tmp_path / "results/mine/weights").exists()
