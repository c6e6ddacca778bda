"""Borrowing scores from another folder, and never dropping any."""

import re
import shutil

import pandas as pd
import pytest

import tabsym
from tabsym.errors import TabsymError
from tabsym.provenance import REFERENCE_OF_THE_PACKAGE
from tabsym.results.folder import Folder
from tabsym.studies.registry import load_settings, start_run
from tabsym.tables import load_table, save_table, table_header
from workflow import TABSYM_RUN, UNDRAWN, file_times, run, write_config

MINE = {"kind": "imported", "path": "sklearn.naive_bayes:GaussianNB"}
ITS_CAPS = {"max_seconds": 2, "seconds_per_size": 2, "max_memory_mb": 65536}
ON_THE_REFERENCE = {
    **{"preset": "standard", "baselines": "reference", "definitions": {"mine": MINE}},
    "sequence": {"timing": ITS_CAPS},
}
SMALL = {
    "sequence": {
        "tasks": ["iris", "wine", "breast_cancer"],
        "models": ["logistic", "xgboost"],
        "splits": 2,
    },
    "definitions": {"xgboost": {"trees": 5}},
}
WITH_MINE = {"definitions": {"mine": MINE}}


def started(*layers):
    return start_run(load_settings(*layers), has_gpu=lambda: False)


def computed(whole):
    plans = [whole.plan(study) for study in whole.studies]
    jobs = [job for plan in plans for job in plan.jobs.values()]
    return {(job.step, getattr(job, "model", "")) for job in jobs if job.step != "download"}


def test_beside_the_reference_only_the_named_model_runs(tmp_path):
    tasks = {"models": "mine", "tasks": "credit,diabetes,vehicle", "results": tmp_path}
    whole = started(ON_THE_REFERENCE, tasks)
    assert {model for _, model in computed(whole)} == {"mine"}
    assert {"xgboost", "hydra_pfn_joint", "mine"} <= whole.plan("sequence").record[
        "descriptions"
    ].keys()
    assert [note for study in whole.studies for note in whole.plan(study).notes] == []


def test_a_model_that_runs_here_with_other_cells_is_not_borrowed(tmp_path):
    change = {"models": "xgboost", "results": tmp_path, "sequence": {"rcp_models": "xgboost"}}
    plan = started(ON_THE_REFERENCE, change).plan("sequence")
    assert plan.notes == ["nothing is borrowed for xgboost: it has other cells there."]
    assert {job.model for job in plan.measurements} == {"xgboost"}
    assert "hydra_pfn_joint_small" in plan.loan.models


def test_leaving_a_network_untimed_costs_no_borrowed_timings(tmp_path):
    change = {"models": "mine", "results": tmp_path, "sequence": {"untimed": ["mamba_pfn"]}}
    whole = started(ON_THE_REFERENCE, change)
    assert whole.plan("sequence").loan.has_probes
    assert not whole.plan("sequence").notes


def test_no_timing_of_a_changed_recipe_is_borrowed(tmp_path):
    change = {"models": "mine", "results": tmp_path, "recipes": {"transformer_pfn": {"seed": 5}}}
    loan = started(ON_THE_REFERENCE, change).plan("sequence").loan
    theirs = tabsym.load_results()["timings"], [], Folder(loan.folder).studies["sequence"]
    timed = set(loan.joined("timings", pd.DataFrame(), *theirs).model)
    assert "hydra_pfn" in timed
    assert not timed & {"transformer_pfn", "transformer_pfn_full_attention"}


@pytest.mark.parametrize("study", ["rotation", "sequence", "prior"])
def test_a_study_that_borrows_one_model_computes_all_else(study, tmp_path):
    narrowed = {"preset": "standard", "tasks": "pol,diabetes", "results": tmp_path}
    only = {"baselines": "reference", study: {"borrow_only": "tabicl_small"}}
    beside = started(narrowed, only).plan(study)
    without = started(narrowed, {"skip_models": "tabicl_small"}).plan(study)
    assert beside.jobs.keys() == without.jobs.keys()
    assert beside.loan.models == beside.loan.recipes == ["tabicl_small"]


@pytest.mark.parametrize(
    ("change", "notice", "jobs"),
    [
        (
            {"definitions": {"xgboost": {"trees": 7}}},
            "for xgboost: its definition.trees is 7 here and 100 there",
            {("evaluate", "xgboost")},
        ),
        (
            {"definitions": {"xgboost": MINE}},
            "for xgboost: its definition.kind is imported here and xgboost there",
            {("evaluate", "xgboost")},
        ),
        (
            {"recipes": {"gram_pfn": {"seed": 5}}},
            "for gram_pfn: its recipe.seed is 5 here and 0 there",
            {("evaluate", "gram_pfn"), ("pretrain", "")},
        ),
        (
            {"rotation": {"sweep": [1, 50]}},
            "for column_pfn, scalar_pfn, column_pfn_full, scalar_pfn_full, column_pfn.seed1, ",
            set(),
        ),
    ],
)
def test_a_model_that_differs_is_named_and_not_borrowed(tmp_path, change, notice, jobs):
    narrowed = {"models": "xgboost,gram_pfn", "tasks": "pol", "results": tmp_path}
    whole = started(ON_THE_REFERENCE, narrowed, change)
    assert notice in " ".join(whole.plan("rotation").notes)
    assert computed(whole) == jobs


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rotation": {"draws": 3}}, "rotation.draws is 3 here and 10 there"),
        ({"preset": "quick"}, r"preset standard\).*max_context_rows is 1000 here and 10000 there"),
        ({"baselines": "nowhere"}, "there is no nowhere/tables/scores.parquet"),
        ({"results": REFERENCE_OF_THE_PACKAGE}, "would overwrite"),
    ],
)
def test_baselines_that_cannot_serve_stop_the_run(change, message):
    with pytest.raises(TabsymError, match=message):
        started(ON_THE_REFERENCE, change).plan("rotation")


@pytest.mark.parametrize(
    "change", [{"preset": "quick"}, {"preset": "standard", "models": "xgboost", "tasks": "credit"}]
)
@pytest.mark.parametrize("study", ["rotation", "audit"])
def test_a_run_that_would_drop_the_only_copy_of_scores_is_refused(tmp_path, change, study):
    shutil.copytree(REFERENCE_OF_THE_PACKAGE / "tables", tmp_path / "tables")
    with pytest.raises(TabsymError, match=r"would drop them.*baselines=.*cached=true"):
        started(change, {"results": tmp_path}).check_before_computing(study)


def sequence(folder, *layers, options=(), **checks):
    config = write_config(folder, SMALL, *layers)
    return run(folder, *TABSYM_RUN, "sequence", *options, *config, **checks)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`first` lacks one task. `second` borrows from it, and `whole` is computed in one go."""
    folder = tmp_path_factory.mktemp("baselines")
    sequence(folder, {"results": "first", "tasks": "iris,wine"}, options=UNDRAWN)
    shutil.rmtree(folder / "first/jobs")
    before = file_times(folder / "first")
    chosen = {"results": "second", "baselines": "first", "models": "mine,logistic"}
    sequence(folder, WITH_MINE, chosen)
    assert file_times(folder / "first") == before
    sequence(folder, WITH_MINE, {"results": "whole"})
    return folder


def test_borrowed_rows_are_marked_and_equal_computed_ones(folder):
    second, whole = (tabsym.load_results(folder / name) for name in ("second", "whole"))
    expected = whole["scores"].query("model != 'xgboost' or task != 'breast_cancer'")
    scores = second["scores"]
    pd.testing.assert_frame_equal(scores.drop(columns="borrowed"), expected.reset_index(drop=True))
    assert scores.borrowed.equals((scores.model != "mine") & (scores.task != "breast_cancer"))
    ran = {path.parts[-2:] for path in folder.glob("second/jobs/sequence/*/*")}
    assert ran == set(
        zip(scores.task[~scores.borrowed], scores.model[~scores.borrowed], strict=True)
    )
    findings = " ".join((folder / "second/findings/sequence.txt").read_text().split())
    assert "XGBoost is not_run on breast_cancer. The baselines lack it" in findings
    assert "Borrowed from first, not computed by this run: Logistic; XGBoost." in findings


def test_the_keys_have_the_cpu_time_of_its_own_jobs_and_of_the_borrowed_ones(folder):
    first, second = (
        tabsym.load_results(folder / name)["sequence_keys"].set_index(["model", "task"])
        for name in ("first", "second")
    )
    jobs = [table_header(path) for path in folder.glob("second/jobs/sequence/*/mine/*")]
    whole_jobs, fits = sum(j["cpu_seconds"] for j in jobs), sum(sum(j["seconds"]) for j in jobs)
    assert second.cpu_seconds["mine"].sum() == pytest.approx(whole_jobs, abs=0.2)
    assert 0 < fits < whole_jobs
    assert second.cpu_seconds["xgboost"].equals(first.cpu_seconds["xgboost"])
    assert set(second.borrowed["xgboost"]) == {"first"}


def test_the_leaderboard_is_on_the_shared_tasks(folder):
    results = tabsym.load_results(folder / "second")
    board = results["leaderboard"].set_index("model")
    shared = results["scores"].query("task != 'breast_cancer'").groupby("model").auroc.mean()
    pd.testing.assert_series_equal(board.auc.sort_index(), shared, check_names=False)
    assert board.tasks.tolist() == [2, 2, 2]
    assert board.borrowed.to_dict() == {"logistic": True, "xgboost": True, "mine": False}
    assert (board.seconds > 0).all()
    assert "on the 2 tasks that its models share" in (folder / "second/report.html").read_text()


def test_the_workflow_refuses_before_it_writes(folder):
    before = file_times(folder / "first")
    output = sequence(folder, {"results": "first", "models": "logistic"}, succeeds=False)
    assert "first has scores of the sequence study (xgboost) without the job files" in output
    assert file_times(folder / "first") == before


def test_other_data_under_the_same_name_are_not_borrowed(tmp_path):
    table = pd.DataFrame({"x": range(60), "z": [n * n % 7 for n in range(60)], "y": [0, 0, 1] * 20})
    own = {"tables": {"own": {"path": "own.csv", "target": "y"}}, "tasks": "own,iris"}
    table.to_csv(tmp_path / "own.csv", index=False)
    sequence(tmp_path, own, {"results": "first", "models": "logistic"}, options=UNDRAWN)
    table.assign(x=table.x % 5).to_csv(tmp_path / "own.csv", index=False)
    # Its model has the name of the paper's, and another kind.
    mine = {"definitions": {"hydra_pfn_joint": MINE}, "models": "hydra_pfn_joint"}
    output = sequence(tmp_path, own, mine, {"results": "second", "baselines": "first"})

    assert "On own the data differ" in output
    assert re.search(r"^\d\. hydra_pfn_joint \(yours\) +0\.\d{3}", output, flags=re.MULTILINE)
    assert "State-space study" not in output
    results = tabsym.load_results(tmp_path / "second")
    assert set(results["scores"].query("model == 'logistic'").task) == {"iris"}
    assert set(results["scores"].model) == {"logistic", "hydra_pfn_joint"}
    assert set(results["leaderboard"].model) == {"logistic", "hydra_pfn_joint (yours)"}
    claims = results["claims"]
    assert set(claims.verdict[claims.claim.str.contains("Hydra")]) == {"not_run"}


def test_tasks_narrow_a_redraw(folder):
    redraw = {"cached": True, "results": "whole", "out": "narrow", "tasks": "iris"}
    sequence(folder, redraw)
    narrow, whole = (tabsym.load_results(folder / name) for name in ("narrow", "whole"))
    expected = whole["scores"].query("task == 'iris'").groupby("model").auroc.mean()
    found = narrow["sequence_means"].query("metric == 'auroc'").set_index("model")["mean"]
    pd.testing.assert_series_equal(found.sort_index(), expected, check_names=False)
    for change, message in (
        ({"tasks": "digits"}, "digits"),
        ({"skip_models": "XGBoost"}, "Did you mean 'xgboost'"),
    ):
        with pytest.raises(TabsymError, match=message):
            started(redraw, {"results": folder / "whole"}, change)


def test_load_results_gives_the_references_tables_by_default(tmp_path):
    assert {"scores", "claims", "leaderboard"} <= tabsym.load_results().keys()
    with pytest.raises(TabsymError, match="no tables"):
        tabsym.load_results(tmp_path)


def test_verify_passes_on_sound_results_and_fails_on_one_altered_score(folder):
    shutil.copytree(folder / "whole/tables", folder / "altered/tables")
    verify = [*TABSYM_RUN, "verify", "--config", "results=checking", "baselines=altered"]
    output = run(folder, *verify)
    assert "Scores: 2 samples" in output
    assert "6 scores of mine (sequence): the code or weights are someone else's" in output

    path = folder / "altered/tables/sequence_scores.parquet"
    scores, header = load_table(path)
    for column, rows, place in (
        ("auroc", scores.index[-1], "in sequence_summary"),  # a row that is not sampled
        ("log_loss", scores.model == "xgboost", "log_loss of xgboost on"),  # in no statistic
    ):
        altered = scores.copy()
        altered.loc[rows, column] -= 0.01
        save_table(altered, path, header)
        output = run(folder, *verify, succeeds=False)
        assert "beyond their tolerance" in output
        assert place in output
