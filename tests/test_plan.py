import os
import shutil

import pytest

from tabsym.errors import TabsymError
from tabsym.models.kinds import ColumnModel, RowModel, XGBoost
from tabsym.networks.checkpoints import published_checkpoint
from tabsym.studies.registry import load_settings, start_run
from tabsym.workflow.jobs.evaluate import Evaluate
from tabsym.workflow.jobs.pretrain import Pretrain
from tiny import tiny_settings


def jobs(study="rotation", **overrides):
    return start_run(tiny_settings(**overrides)).plan(study).jobs


def new_work(**overrides):
    """The models that must be evaluated again, and the recipes that must be trained again."""
    new = [job for path, job in jobs(**overrides).items() if path not in jobs()]
    evaluated = {job.model for job in new if isinstance(job, Evaluate)}
    return evaluated, {job.recipe_name for job in new if isinstance(job, Pretrain)}


BOTH = {"xgboost", "column_pfn"}


@pytest.mark.parametrize(
    ("change", "evaluated", "trained"),
    [
        ({"definitions": {"xgboost": {"trees": 11}}}, {"xgboost"}, set()),
        ({"recipes": {"column_pfn": {"seed": 1}}}, {"column_pfn"}, {"column_pfn"}),
        ({"recipes": {"column_pfn": {"prior": {"features": [4]}}}}, {"column_pfn"}, {"column_pfn"}),
        ({"rotation": {"sweep": [1, 3]}}, {"column_pfn"}, set()),
        ({"rotation": {"split": {"scaling": "quantile"}}}, BOTH, set()),
        ({"rotation": {"draws": 4}}, BOTH, set()),
        ({"rotation": {"subcontext_seed": 1}}, BOTH, set()),
        ({"definitions": {"mlp": {"width": 3}}}, set(), set()),
        (
            {"sequence": {"splits": 9}, "require_cuda": True, "gpu_models": ["xgboost"]},
            set(),
            set(),
        ),
        ({"tasks": "anes96"}, set(), set()),
    ],
)
def test_a_setting_renames_exactly_the_files_that_depend_on_it(change, evaluated, trained):
    assert new_work(**change) == (evaluated, trained)


@pytest.mark.parametrize(
    ("kind", "revision", "evaluated", "trained"),
    [
        (XGBoost, "prediction_revision", {"xgboost"}, set()),
        (XGBoost, "training_revision", {"xgboost"}, set()),
        (ColumnModel, "prediction_revision", {"column_pfn"}, set()),
        (ColumnModel, "training_revision", {"column_pfn"}, {"column_pfn"}),
    ],
)
def test_a_new_revision_redoes_only_what_it_must(monkeypatch, kind, revision, evaluated, trained):
    before = jobs()
    monkeypatch.setattr(kind, revision, 2)
    new = [job for path, job in jobs().items() if path not in before]
    assert {job.model for job in new if isinstance(job, Evaluate)} == evaluated
    assert {job.recipe_name for job in new if isinstance(job, Pretrain)} == trained


def test_a_shipped_checkpoint_is_held_to_its_training_revision(monkeypatch):
    monkeypatch.setattr(RowModel, "training_revision", 2)
    with pytest.raises(TabsymError, match="training revision"):
        jobs("sequence")


def test_quick_takes_the_shipped_column_models_unless_their_recipes_are_edited():
    def steps_trained(**overrides):
        found = start_run(load_settings(overrides)).plan("rotation").jobs.values()
        return {j.recipe_name: j.recipe.trainer.steps for j in found if isinstance(j, Pretrain)}

    assert steps_trained() == {}
    assert steps_trained(recipes={"column_pfn": {"seed": 1}}) == {"column_pfn": 300}
    assert steps_trained(recipes={"gram_pfn": {"trainer": {"steps": 5}}}) == {"gram_pfn": 5}
    assert steps_trained(recipes={"gram_pfn": {"seed": 0}}) == {}  # as it was shipped
    assert steps_trained(published="gram_pfn") == {"column_pfn": 300, "scalar_pfn": 300}


def test_files_follow_the_content_of_the_data_not_its_place(tmp_path):
    def files(folder):
        return set(jobs(data_dir=str(folder), rotation={"tasks": ["pol"], "models": ["mlp"]}))

    first, second = tmp_path / "a", tmp_path / "b"
    first.mkdir()
    with pytest.raises(TabsymError, match=r"44122\.parquet for the task pol"):
        files(first)
    (first / "44122.parquet").write_text("one")
    shutil.copytree(first, second)
    assert files(first) == files(second)
    (second / "44122.parquet").write_text("two")
    assert not files(first) & files(second)


def test_folding_keeps_the_cells():
    def cells(draws_per_job):
        evaluations = [
            j for j in jobs(draws_per_job=draws_per_job).values() if isinstance(j, Evaluate)
        ]
        return len(evaluations), sorted((j.task, j.model, c) for j in evaluations for c in j.cells)

    (one_each, expected), (in_threes, found) = cells(1), cells(3)
    assert (one_each, in_threes, found) == (2 * 2 * 4, 2 * 2 * 2, expected)


def test_paper_bundles_the_rotations_of_a_task_model_and_seed():
    plan = start_run(load_settings({"preset": "paper"})).plan("rotation")
    assert len(plan.measurements) == 9 * 11 * 3


def test_paper_refuses_to_pretrain_without_cuda(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    plan = start_run(load_settings({"preset": "paper"})).plan("rotation")
    with pytest.raises(TabsymError, match="cannot use CUDA"):
        plan.jobs[plan.checkpoints["column_pfn"]].run()


def test_published_checkpoints_are_trained_only_on_request():
    def trained(**overrides):
        return {
            j.recipe_name for j in jobs("sequence", **overrides).values() if isinstance(j, Pretrain)
        }

    assert trained() == {"hydra_pfn_small"}
    assert trained(published=[]) == {"hydra_pfn_small", "transformer_pfn_small"}


def test_a_published_checkpoint_cannot_stand_in_for_another_recipe():
    with pytest.raises(TabsymError, match="not trained with this run's recipe"):
        jobs("sequence", recipes={"transformer_pfn_small": {"network": {"layers": 12}}})


def test_missing_weights_name_the_file_and_the_way_out(tmp_path):
    weights = {"tabpfn_v2": {"weights": os.fspath(tmp_path / "gone.ckpt")}}
    with pytest.raises(TabsymError, match=r"gone\.ckpt.*skip_models=tabpfn_v2"):
        jobs(models="tabpfn_v2", definitions=weights)


def test_the_prior_study_shares_the_jobs_of_a_model_without_snapshots():
    run = start_run(load_settings({"preset": "standard"}))
    shared = [
        job for job in run.plan("prior").measurements if job.output in run.plan("rotation").jobs
    ]
    assert {job.model for job in shared} == {"tabpfn_v2", "tabpfn_v2_small", "tabicl_small"}


def test_a_shipped_model_takes_its_snapshots_from_the_start_of_its_recipe():
    def plan(**overrides):
        shipped = {"preset": "standard", "published": "column_pfn", "models": "column_pfn"}
        return start_run(load_settings(shipped | overrides)).plan("prior")

    assert not any(isinstance(job, Pretrain) for job in plan().jobs.values())
    retrained = plan(retrain_for_snapshots=True)
    [training] = (job for job in retrained.jobs.values() if isinstance(job, Pretrain))
    whole = retrained.settings.recipes["column_pfn"].plain()
    assert training.recipe.plain() == whole | {"trainer": whole["trainer"] | {"steps": 3000}}
    evaluations = [job for job in retrained.measurements if isinstance(job, Evaluate)]
    assert len(evaluations) == 9
    for job in evaluations:
        assert job.weights == published_checkpoint("column_pfn")
        assert job.checkpoints == [job.weights, training.output]
        assert job.snapshots == (1, 10, 30, 100, 300, 1000, 3000)


def test_narrowing_the_models_narrows_the_pretraining_experiments():
    def recipes(**overrides):
        return set(
            start_run(load_settings({"preset": "standard"} | overrides)).plan("prior").checkpoints
        )

    assert recipes(models="transformer_pfn") == {"transformer_pfn"}
    assert {"column_pfn_large", "scalar_pfn_rate_1e-3"} < recipes()
    assert recipes() - recipes(skip_models="scalar_pfn") == {"scalar_pfn"}
    assert recipes() - recipes(skip_models="column_pfn_large") == {"column_pfn_large"}


@pytest.mark.parametrize("narrowed", [{"preset": "quick"}, {"tasks": "pol"}, {"models": "mlp"}])
def test_only_a_whole_standard_run_becomes_the_reference(narrowed):
    with pytest.raises(TabsymError, match="whole standard run"):
        start_run(load_settings({"preset": "standard"} | narrowed)).check_is_reference()
