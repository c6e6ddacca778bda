"""What a run does without the packages tabpfn and tabicl, as after a plain `pip install`."""

import tomllib

import pytest

from tabsym.models.kinds import Definition
from tabsym.studies.registry import load_settings, start_run
from workflow import ROOT, TABSYM_RUN, run

NEED_EXTRAS = {"tabpfn_v2", "tabicl", "tabpfn_v2_small", "tabicl_small"}


def plain_run(folder, **changes):
    settings = load_settings({"results": str(folder)} | changes)
    return start_run(settings, has_extra=lambda _: False)


def models_of(jobs):
    return {getattr(job, "model", getattr(job, "recipe_name", None)) for job in jobs.values()}


def test_each_extra_is_one_of_the_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = {name: kind.extra for name, kind in Definition.kinds().items() if kind.extra}
    assert extras.keys() == NEED_EXTRAS
    assert set(extras.values()) < project["optional-dependencies"].keys()


@pytest.mark.parametrize("preset", ["quick", "standard"])
def test_no_job_of_a_preset_needs_one_and_each_gap_has_its_reason(tmp_path, preset):
    plain = plain_run(tmp_path, preset=preset)
    plans = [plain.plan(study) for study in plain.studies]
    assert any(plan.left_out for plan in plans)
    for plan in plans:
        assert models_of(plan.jobs).isdisjoint(NEED_EXTRAS)
        wanted = NEED_EXTRAS.intersection(model.name for model in plan.selection.models)
        assert plan.left_out.keys() == {(task, model) for task in plan.tables for model in wanted}
        assert all("extra" in reason for reason in plan.left_out.values())


def test_a_model_that_was_asked_for_is_never_left_out(tmp_path):
    plan = plain_run(tmp_path, models="tabicl_small").plan("sequence")
    assert ("tabicl_small" in models_of(plan.jobs), plan.left_out) == (True, {})


def test_finished_scores_stay_in_the_tables(tmp_path):
    whole = start_run(load_settings({"results": str(tmp_path)})).plan("sequence")
    job = next(job for job in whole.measurements if job.subject[1] == "tabicl_small")
    job.output.parent.mkdir(parents=True)
    job.output.touch()
    assert job.output in plain_run(tmp_path).plan("sequence").jobs


def test_verify_names_what_it_cannot_run(tmp_path):
    sample = plain_run(tmp_path).sample
    assert models_of(sample.jobs).isdisjoint(NEED_EXTRAS)
    reason = "tabsym's `tabicl` extra is not installed"
    assert ("sequence", "tabicl_small", reason) in sample.reasons


def test_the_workflow_sees_that_a_package_is_missing(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['tabicl'] = None\n")
    output = run(tmp_path, *TABSYM_RUN, "sequence", "-n", environment={"PYTHONPATH": str(tmp_path)})
    assert "tabicl_small is not_run. To run it, install tabsym's `tabicl` extra." in output
    assert "Run tabicl_small" not in output
    assert "Run hydra_pfn" in output
