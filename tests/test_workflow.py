"""Whole runs of the real workflow, on the tiny configuration."""

import json
import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.metrics import roc_auc_score

import tabsym
from tabsym.data.store import load_dataset
from tabsym.evaluation.protocols import SCALES
from tabsym.networks.checkpoints import load_checkpoint
from tabsym.tables import load_table, save_table
from tiny import CONFIG
from workflow import ROOT, UNDRAWN, predictions

RESULTS = "my results; $HOME's"
PROMISED_SCORES = (
    "study task model split symmetry protocol draw seed members "
    "auroc accuracy log_loss brier mean_change max_change kl key"
)


def snakemake(folder, *arguments, config=(), succeeds=True):
    """Runs with no virtual environment on the PATH, so that jobs must find their own Python."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", *arguments]
    command += ["--cores", "2", "--configfile", CONFIG, "--config", f"results={RESULTS}", *config]
    environment = os.environ | {"PATH": os.defpath}
    result = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stderr + result.stdout


def table(folder, name):
    return load_table(folder / RESULTS / "tables" / f"{name}.parquet")[0]


def file_times(folder):
    return {path: path.stat().st_mtime_ns for path in (folder / RESULTS).rglob("*.*")}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder, snakemake(folder, "--resources", "gpu=1")


@pytest.fixture
def copy(finished, tmp_path):
    """The finished results without Snakemake's records."""
    shutil.copytree(finished[0] / RESULTS, tmp_path / RESULTS)
    return tmp_path


def test_a_run_says_what_it_is_and_what_it_found(finished):
    _, output = finished
    for expected in (
        "preset quick",
        f"started. Progress: {RESULTS}/logs/pretrain/column_pfn-",
        "Under the paper's protocol",
        "too few",
        "FT (per feature) is not_run on anes96. The table has",
        "checks of the theory hold",
        "KL between two shuffles",
        f"Figures: {RESULTS}/figures",
    ):
        assert expected in output
    assert "could have refuted" not in output
    assert output.endswith(f"Report: {RESULTS}/report.html\n")


def test_the_logs_have_the_detail(finished):
    logs = "".join(path.read_text() for path in (finished[0] / RESULTS).glob("logs/**/*.log"))
    assert "pretrain column_pfn: on cpu" in logs
    assert "hydra_pfn_joint_small on iris: 9 cells, on cpu with tabsym's CPU scans" in logs
    assert "Warning" not in logs + finished[1]


def test_every_file_is_a_declared_output(finished):
    declared = snakemake(finished[0], "--summary")
    written = (path for path in (finished[0] / RESULTS).rglob("*.*") if path.is_file())
    names = (str(path.relative_to(finished[0])) for path in written)
    # No rule claims a finished checkpoint, so that none can delete it.
    side_files = ("/logs/", "/.lock", "/checkpoints/")
    assert [n for n in names if n not in declared and not any(map(n.count, side_files))] == []


def test_the_scores_have_every_cell_once(finished):
    scores = table(finished[0], "scores")
    assert list(scores) == [*PROMISED_SCORES.split(), "preset"]
    assert scores.notna().all(axis=None)
    assert scores.groupby(["study", "model", "protocol"]).size().to_dict() == {
        **{
            ("rotation", "column_pfn", p): 2 * 4 * 3
            for p in ("coupled", "fixed_subcontext", "zero_rotation")
        },
        **{("rotation", "xgboost", p): 2 * 4 for p in ("coupled", "zero_rotation")},
        **{
            ("confirmatory", "column_pfn", p): 4
            for p in ("coupled", "fixed_subcontext", "zero_rotation")
        },
        **{("confirmatory", "xgboost", p): 4 for p in ("coupled", "zero_rotation")},
        **{("scale", model, p): 4 for model in ("xgboost", "column_pfn") for p in SCALES},
        **{
            ("sequence", m, "single_pass"): 2 * 3
            for m in ("transformer_pfn_small", "hydra_pfn_joint_small", "logistic")
        },
        ("sequence", "hydra_pfn_joint_small", "rcp"): 2 * 3 * 2 * 2,
        **{
            ("prior", model, "coupled"): 4
            for model in ("column_pfn_small", "column_pfn_small@1", "xgboost")
        },
        ("prior", "xgboost", "zero_rotation"): 4,
        ("ordering", "hydra_pfn_joint_small", "single_pass"): 3,
        ("ordering", "hydra_pfn_joint_small", "rcp"): 3 * 2 * 2,
        ("ordering", "hydra_pfn_joint_small_random", "single_pass"): 3 * 4,
        ("ordering", "hydra_pfn_small_canonical", "single_pass"): 3 * 4,
        ("ordering", "hydra_pfn_small_canonical", "new_key"): 3 * 2,
    }
    capable = scores.query("model in ('xgboost', 'logistic', 'transformer_pfn_small')")
    assert capable.query("task != 'randhie'").auroc.min() > 0.85
    assert scores.query("model == 'xgboost' and protocol == 'zero_rotation'").max_change.max() == 0


def test_the_other_tables_and_the_figures(finished):
    folder, _ = finished
    timings = table(folder, "timings")
    assert set(timings.model) == {
        "transformer_pfn_small",
        "transformer_pfn_small_full_attention",
        "hydra_pfn_small",
    }
    assert table(folder, "rotation_curves").step.tolist() == [2, 4, 6]
    assert table(folder, "sequence_datasets").iloc[0, :6].tolist() == ["iris", 150, 4, 3, 0, 50]
    figures = folder / RESULTS / "figures"
    pdfs, pngs = ({path.stem for path in figures.glob(f"*.{end}")} for end in ("pdf", "png"))
    assert pdfs == pngs > {"rotation_std", "leaderboard", "effects"}
    assert [name for name in pngs if name.endswith("_table")] == []
    header = load_table(folder / RESULTS / "tables/scores.parquet")[1]["studies"]["rotation"]
    assert set(header["data_checksums"]) == {"breast_cancer", "anes96"}
    assert header["checkpoints"]["column_pfn"]["device"] == "cpu"


def test_a_canonical_order_trades_the_dependence_on_row_order_for_one_on_its_key(finished):
    methods = table(finished[0], "ordering_summary").set_index("model")
    published, invariant = (
        methods.loc["hydra_pfn_joint_small_random"],
        methods.loc["hydra_pfn_small_canonical"],
    )
    assert (
        min(published.row_order_change, published.query_batch_change, invariant.key_change) > 1e-4
    )
    assert invariant.row_order_change_max == 0
    assert invariant.query_batch_change_max < 1e-5


def test_a_run_on_other_tables_passes_no_verdict_on_the_papers_tasks(finished):
    claims = table(finished[0], "claims")
    judged = claims[claims.verdict.isin(["reproduced", "differs", "calibrated"])]
    assert set(judged.source) == {"Table 2", "Appendix D"}
    assert judged.claim[judged.source == "Appendix D"].tolist() == ["column_pfn: parameters"]


def test_a_second_run_does_nothing(finished, copy):
    for folder in (finished[0], copy):
        before = file_times(folder)
        assert "Nothing to be done" in snakemake(folder)
        assert file_times(folder) == before


def test_a_dry_run_changes_nothing_whatever_the_settings(copy):
    before = file_times(copy)
    changed = ["rotation={draws: 5}", "figures={width: 3.3}", "recipes={column_pfn: {seed: 4}}"]
    assert "pretrain_network" in snakemake(copy, "--dry-run", config=changed)
    assert file_times(copy) == before


def test_a_finished_checkpoint_stays_unless_its_rule_is_forced(copy):
    results = copy / RESULTS
    for part in ("data", "jobs"):  # as when checkpoints are copied from another machine
        shutil.rmtree(results / part)
    assert "pretrain_network" not in snakemake(copy, "--dry-run")
    assert "pretrain_network" not in snakemake(copy, "--dry-run", "--forcerun", "download_table")
    assert "pretrain_network" in snakemake(copy, "--dry-run", "--forcerun", "pretrain_network")


def test_a_figure_by_its_path_takes_only_what_it_needs(copy):
    for part in ("figures", "tables", "findings", "chapters"):
        shutil.rmtree(copy / RESULTS / part)
    snakemake(copy, f"{RESULTS}/figures/rotation_drop.png")
    made = {path.name for path in (copy / RESULTS).glob("[ft]*/*")}
    assert {"rotation_drop.pdf", "rotation_summary.parquet"} < made
    assert {name for name in made if not name.startswith("rotation_")} == set()
    assert made.isdisjoint({"rotation_tests.parquet", "rotation_std.png", "rotation.txt"})


def test_a_study_that_was_killed_while_it_saved_keeps_its_scores(finished, copy):
    path = copy / RESULTS / "tables/rotation_datasets.parquet"
    rows, header = load_table(path)
    save_table(rows, path, header | {"plan": "of the killed run"})
    output = snakemake(copy, "length", *UNDRAWN, "--forcerun", "length_scores")
    assert "the rotation study is left out of the report" in output
    pd.testing.assert_frame_equal(table(copy, "scores"), table(finished[0], "scores"))


def test_predictions_are_those_behind_the_scores(finished):
    cells = tabsym.load_predictions(finished[0] / RESULTS, "rotation", task="anes96")
    cells["expected"] = [roc_auc_score(c.labels, c.probabilities[:, 1]) for c in cells.itertuples()]
    scores = table(finished[0], "scores").query("study == 'rotation' and task == 'anes96'")
    both = scores.merge(cells)
    assert len(both) == len(scores) == len(cells)
    np.testing.assert_allclose(both.auroc, both.expected, atol=1e-9)
    (stored,) = (finished[0] / RESULTS).glob("data/anes96*")
    assert load_dataset(stored).labels[cells.rows[0]].tolist() == cells.labels[0].tolist()


def test_a_figure_that_was_deleted_is_drawn_again(copy):
    figure = copy / RESULTS / "figures/length_curves.png"
    picture = figure.read_bytes()
    figure.unlink()
    snakemake(copy, "length")
    assert figure.read_bytes() == picture


def test_the_numbers_do_not_depend_on_how_draws_are_folded(finished, copy):
    snakemake(copy, "rotation", *UNDRAWN, config=["draws_per_job=3", "tasks=anes96"])
    assert len(list((copy / RESULTS).glob("jobs/rotation/anes96/column_pfn/*"))) == 1 + 2
    expected = table(finished[0], "scores").query("task != 'breast_cancer'").reset_index(drop=True)
    pd.testing.assert_frame_equal(table(copy, "scores"), expected, check_exact=True)


def test_changing_a_setting_and_changing_it_back(finished, copy):
    def drop(folder):
        return table(folder, "rotation_summary").query("model == 'xgboost'").auroc_drop.tolist()

    fewer_trees = ["models=xgboost", "definitions={xgboost: {trees: 2}}"]
    output = snakemake(copy, "rotation", *UNDRAWN, config=fewer_trees)
    assert drop(copy) != drop(finished[0])
    assert "the prior study is left out of the report. It was run with another model" in output
    assert set(table(copy, "scores").study) == set(table(finished[0], "scores").study)
    shutil.rmtree(copy / ".snakemake")
    computed = predictions(copy / RESULTS)
    snakemake(copy, "rotation", *UNDRAWN)
    assert predictions(copy / RESULTS) == computed
    pd.testing.assert_frame_equal(table(copy, "scores"), table(finished[0], "scores"))
    assert drop(copy) == drop(finished[0])


def test_file_times_and_stray_files_change_no_result(finished, copy):
    jobs = copy / RESULTS / "jobs"
    some = next(jobs.glob("rotation/anes96/xgboost/*"))
    stray = shutil.copy(some, jobs / "rotation/breast_cancer/xgboost" / some.name)
    for age, path in enumerate(sorted(file_times(copy), reverse=True)):
        os.utime(path, (age + 10**9, age + 10**9))
    files, computed = set(file_times(copy)), predictions(copy / RESULTS)
    snakemake(copy, "rotation", *UNDRAWN, "--forcerun", "rotation_scores")
    pd.testing.assert_frame_equal(table(copy, "scores"), table(finished[0], "scores"))
    assert predictions(copy / RESULTS) == computed
    assert stray in files <= set(file_times(copy))


def test_restyling_and_adding_a_task_rerun_nothing_else(copy):
    more = "rotation={tasks: [breast_cancer, anes96, fair]}"
    before = predictions(copy / RESULTS)
    snakemake(copy, "rotation", config=[more, "figures={labels: {xgboost: Trees}}"])
    new = predictions(copy / RESULTS).items() - before.items()
    assert [path.parts[-3] for path, _ in new] == ["fair", "fair"]
    assert "Trees" in (copy / RESULTS / "tables/rotation_std_table.tex").read_text()


def test_a_cached_redraw_gives_the_same_statistics_and_pictures(finished, tmp_path):
    shutil.copytree(finished[0] / RESULTS / "tables", tmp_path / RESULTS / "tables")
    snakemake(tmp_path, "ordering", config=["cached=true", "out=redrawn"])
    redrawn = [
        *tmp_path.glob("redrawn/figures/ordering*.png"),
        *tmp_path.glob("redrawn/tables/ordering*.csv"),
    ]
    assert len(redrawn) > 2
    for path in redrawn:
        original = finished[0] / RESULTS / path.relative_to(tmp_path / "redrawn")
        assert path.read_bytes() == original.read_bytes(), path.name


def test_every_row_has_a_key_that_says_where_it_came_from(finished):
    for study, scores in table(finished[0], "scores").groupby("study"):
        keys = table(finished[0], f"{study}_keys").query("task != ''").set_index("key")
        assert keys.index.is_unique
        assert keys.task[scores.key].tolist() == scores.task.tolist()
        assert keys.model[scores.key].tolist() == scores.model.str.partition("@")[0].tolist()
    keys = table(finished[0], "rotation_keys").set_index(["task", "model"])
    (checkpoint,) = (
        p for p in (finished[0] / RESULTS).glob("checkpoints/column_pfn-*") if ".step" not in p.name
    )
    assert keys.weights["anes96", "column_pfn"] == load_checkpoint(checkpoint)[1]["checksum"]
    assert json.loads(keys.packages["anes96", "xgboost"]) == {"xgboost": xgboost.__version__}


def test_snakemakes_own_report_has_the_figures(finished, tmp_path):
    snakemake(finished[0], "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "audit_symmetry_map" in page
    assert "Which model keeps which symmetry" in page


def test_a_study_of_one_model_on_one_task(copy):
    output = snakemake(copy, "sequence", config=["models=logistic", "tasks=wine"])
    assert "means over 1 task" in output
    assert "Warning" not in output


def test_a_mistake_stops_the_run_before_any_job(tmp_path):
    assert "Did you mean 'xgboost'" in snakemake(tmp_path, config=["models=xgb"], succeeds=False)
    assert not (tmp_path / RESULTS).exists()


def test_jobs_run_as_the_plain_commands_that_a_dry_run_prints(finished, tmp_path):
    narrow = ["models=xgboost", "tasks=breast_cancer"]
    output = snakemake(tmp_path, "rotation", "--dry-run", "--printshellcmds", config=narrow)
    commands = re.findall(r"^Shell command: (.* --plan .*)", output, flags=re.MULTILINE)
    assert max(map(len, commands[:3])) <= 1000
    assert "/jobs/rotation/breast_cancer/xgboost/" in commands[1]
    for command in commands[:3]:  # download, evaluate, scores
        subprocess.run(command, shell=True, cwd=tmp_path, env={"PATH": os.defpath}, check=True)

    # Each of them ran alone, and the finished run's were forked from its job server.
    scores = load_table(tmp_path / RESULTS / "tables/rotation_scores.parquet")[0]
    served = table(finished[0], "scores").query("model == 'xgboost' and task == 'breast_cancer'")
    pd.testing.assert_frame_equal(scores, served.reset_index(drop=True), check_exact=True)


def test_the_target_pretrain_builds_only_checkpoints(tmp_path):
    output = snakemake(tmp_path, "pretrain", "--dry-run", "--quiet", "rules")
    assert set(re.findall(r"^(\w+) +\d+$", output, flags=re.MULTILINE)) == {
        *("download_table", "pretrain_network", "pretrain", "total")  # a table to validate on
    }


def test_the_docs_show_the_rule_graph(tmp_path):
    graph = snakemake(tmp_path, "rotation", "sequence", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    drawn = re.findall(r"^ +(\w+(?: --> \w+)+)$", (ROOT / "docs/development.md").read_text(), re.M)
    shown = {edge for line in drawn for edge in pairwise(line.split(" --> "))}
    assert {("rotation_controls", "rotation_wilcoxon")} < shown <= edges


def test_workers_that_sample_the_prior_change_no_weight(finished, tmp_path):
    snakemake(tmp_path, "pretrain", config=["prior_workers=1", "models=column_pfn"])
    (path,) = (p for p in (tmp_path / RESULTS).glob("checkpoints/*") if ".step" not in p.name)
    weights, header = load_checkpoint(path)
    expected = load_checkpoint(finished[0] / path.relative_to(tmp_path))[0]
    np.testing.assert_equal(weights, expected)
    assert header["threads"] == 1
