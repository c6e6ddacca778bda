"""What the release 2b81212 stored still opens. `version_1` was written by that commit."""

import lzma
import pickle
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import tabsym
from tabsym.studies.registry import STUDIES, load_settings, start_run
from tabsym.tables import load_table
from tabsym.workflow.jobs.evaluate import ModelJob
from tabsym.workflow.store.folder import Folder
from tabsym.workflow.store.migrations import old_output
from workflow import ROOT, TABSYM_RUN, predictions, run, write_config

RELEASED = Path(__file__).parent / "released/version_1"
JOINT = r"^(hydra|mamba2?)_pfn(?!_isolated|_invariant)"


def test_a_finished_folder_computes_nothing_and_keeps_its_scores(tmp_path):
    shutil.unpack_archive(RELEASED / "results.tar.xz", tmp_path, filter="data")
    results = tmp_path / "results"
    stored = load_table(results / "tables/scores.parquet")[0]
    expected = stored.assign(model=stored.model.str.replace(JOINT, r"\g<0>_joint", regex=True))
    # The upgrade step: the settings name the joint read-out.
    settings = yaml.safe_load((RELEASED / "tiny.yaml").read_text())
    for study in ("sequence", "ordering", "audit"):
        settings[study]["models"] = [
            re.sub(JOINT, r"\g<0>_joint", m) for m in settings[study]["models"]
        ]
    config = write_config(tmp_path, settings, {"results": "results"})
    finished = set(predictions(results).values())
    undrawn = ["--omit-from", *(f"{study}_figures" for study in STUDIES)]
    for targets in (["length"], []):  # the first must keep the other studies' scores
        run(tmp_path, *TABSYM_RUN, *targets, *undrawn, *config)
        new = {
            path.parts[-4] for path, time in predictions(results).items() if time not in finished
        }
        assert new <= {"audit"}  # see the next test
        scores = load_table(results / "tables/scores.parquet")[0]
        pd.testing.assert_frame_equal(scores.drop(columns="key"), expected)


@pytest.mark.parametrize("preset", ["quick", "standard", "paper"])
def test_every_file_of_a_preset_keeps_its_path(preset):
    upgrade_step = {"draws_per_job": 1} if preset == "paper" else {}
    whole = start_run(load_settings({"preset": preset, "results": "results"}, upgrade_step))
    jobs = [job for study in whole.studies for job in whole.plan(study).jobs.values()]
    planned = {str(old_output(job) if isinstance(job, ModelJob) else job.output) for job in jobs}
    with lzma.open(RELEASED / f"files_of_{preset}.txt.xz", "rt") as listed:
        gone = set(listed.read().split()) - planned
    # TabPFN v2's predictions and the audit's verdicts have been corrected since, and quick takes
    # two shipped checkpoints.
    expected = ["/tabpfn_v2/", "/jobs/audit/"]
    if preset == "quick":
        expected += ["/column_pfn/", "/scalar_pfn/", "/column_pfn-", "/scalar_pfn-"]
    if preset == "paper":  # whose sequence networks train on TabPFN v1's own prior
        expected += ["/transformer_pfn", "/mamba", "/hydra_pfn"]
    assert [path for path in gone if not any(map(path.count, expected))] == []


def test_fitted_models_load_and_predict_as_they_did():
    fitted = pickle.loads(lzma.decompress((RELEASED / "fitted_models.pickle.xz").read_bytes()))
    assert len(fitted) == 14
    for name, (model, queries, expected) in fitted.items():
        np.testing.assert_allclose(model.predict_proba(queries), expected, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("commit", ["2b81212", "4c21642"])
def test_a_released_reference_opens_whole_and_lends_its_scores(commit, tmp_path):
    asked = ["git", "archive", "--output", tmp_path / "old.tar", f"{commit}:results/reference"]
    if subprocess.run(asked, cwd=ROOT, capture_output=True, check=False).returncode:
        pytest.skip("this checkout lacks the history")
    shutil.unpack_archive(tmp_path / "old.tar", old := tmp_path / "old", filter="data")
    tables = tabsym.load_results(old)
    for path in old.glob("tables/*.parquet"):
        stored = load_table(path)[0].select_dtypes("number")
        pd.testing.assert_frame_equal(tables[path.stem][stored.columns], stored)
    scores = tables["scores"].query("study == 'sequence'")
    assert {"hydra_pfn_joint", "hydra_pfn_isolated"} <= set(scores.model)
    assert "hydra_pfn" not in {*scores.model, *tables["sequence_means"].model}
    keys = {key.key: key[:2] for key in Folder(old).keys(STUDIES["sequence"])}
    assert [keys[key] for key in scores.key] == list(zip(scores.task, scores.model, strict=True))

    beside = {"preset": "standard", "baselines": old, "models": "hydra_pfn_joint,hydra_pfn,xgboost"}
    plan = start_run(load_settings(beside, {"results": tmp_path / "new"})).plan("sequence")
    assert {job.model for job in plan.evaluations} == {"hydra_pfn"}
