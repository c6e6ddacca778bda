"""What the releases stored still opens. Each `version_N` was written by that format's commit."""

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
from tabsym.results.folder import Folder
from tabsym.studies.registry import load_settings, start_run
from tabsym.tables import load_table
from workflow import ROOT, TABSYM_RUN, UNDRAWN, file_times, run, write_config

RELEASED = Path(__file__).parent / "released"
BOTH_FORMATS = pytest.mark.parametrize("version", [1, 2])


def upgraded(text, version):
    """The changelog's steps for the names in a user's settings."""
    if version == 1:
        joint = r"(?<![\w-])(hydra|mamba2?)_pfn(?!_isolated|_invariant|:)"
        text = re.sub(joint, r"\g<0>_joint", text)
    text = text.replace("hydra_pfn_invariant", "hydra_pfn_canonical").replace("_isolated", "")
    return re.sub(r"(transformer|hydra|mamba2?)_pfn(_joint)?+(?!_causal)", r"\g<0>_small", text)


def unpickled(version, name):
    path = RELEASED / f"version_{version}/{name}.pickle.xz"
    return pickle.loads(lzma.decompress(path.read_bytes()))


@BOTH_FORMATS
def test_a_finished_folder_keeps_its_scores_and_its_pretraining(tmp_path, version):
    shutil.unpack_archive(RELEASED / f"version_{version}/results.tar.xz", tmp_path, filter="data")
    results, text = tmp_path / "results", (RELEASED / f"version_{version}/tiny.yaml").read_text()
    stored = load_table(results / "tables/scores.parquet")[0].drop(columns="key", errors="ignore")
    expected = stored.assign(model=[upgraded(model, version) for model in stored.model])
    expected = expected.drop_duplicates(ignore_index=True)  # of a model that had two names
    permuted = {"rcp_models": sorted(set(expected.model[expected.protocol == "rcp"]))}
    layers = yaml.safe_load(upgraded(text, version)), {"results": "results", "sequence": permuted}
    config = write_config(tmp_path, *layers)
    trained = file_times(results / "checkpoints")
    for targets in (["ordering"], ["rotation", "sequence"]):  # each must keep the others' scores
        run(tmp_path, *TABSYM_RUN, *targets, *UNDRAWN, *config)
        assert file_times(results / "checkpoints") == trained
        scores = load_table(results / "tables/scores.parquet")[0].drop(columns="key")
        scores = scores[~scores.model.str.contains("isolated")].reset_index(drop=True)
        pd.testing.assert_frame_equal(scores, expected, atol=1e-4)


@pytest.mark.parametrize("preset", ["quick", "standard"])
def test_every_checkpoint_of_a_preset_is_found_again(preset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with lzma.open(RELEASED / f"version_1/files_of_{preset}.txt.xz", "rt") as listed:
        finished = [Path(path) for path in listed.read().split() if "/checkpoints/" in path]
    for path in finished:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    more = {"more_models": [f"{base}_pfn_small" for base in ("transformer", "mamba", "hydra")]}
    whole = start_run(load_settings({"preset": preset, "results": "results", "sequence": more}))
    jobs = [job for study in whole.studies for job in whole.plan(study).jobs.values()]
    trained = {job.recipe_name: job.output for job in jobs if job.step == "pretrain"}
    assert "column_pfn_small" in trained
    since_then = {
        "rank_pfn",
        "tabpfn_v2_small",
        "tabicl_small",
        "column_pfn_start",
        "scalar_pfn_start",
    }
    assert {name for name in trained if trained[name] not in finished} <= since_then


@BOTH_FORMATS
def test_fitted_models_load_and_predict_as_they_did(version):
    fitted = unpickled(version, "fitted_models")
    assert len(fitted) == {1: 14, 2: 4}[version]
    for name, (model, queries, expected) in fitted.items():
        np.testing.assert_allclose(model.predict_proba(queries), expected, atol=1e-5, err_msg=name)


def test_a_pickled_plain_name_is_still_the_small_network_when_it_is_fitted():
    unfitted = unpickled(2, "unfitted_models")
    assert unfitted
    for name, (model, X, y, queries, expected) in unfitted.items():
        found = model.fit(X, y).predict_proba(queries)
        np.testing.assert_allclose(found, expected, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("commit", ["2b81212", "4c21642", "e6fbb18"])
def test_a_released_reference_opens_whole_and_lends_its_scores(commit, tmp_path):
    asked = ["git", "archive", "--output", tmp_path / "old.tar", f"{commit}:results/reference"]
    if subprocess.run(asked, cwd=ROOT, capture_output=True, check=False).returncode:
        pytest.skip("this checkout lacks the history")
    shutil.unpack_archive(tmp_path / "old.tar", old := tmp_path / "old", filter="data")
    tables = tabsym.load_results(old)
    for path in set(old.glob("tables/*.parquet")) - set(old.glob("tables/*_models.parquet")):
        stored = load_table(path)[0].select_dtypes("number")
        pd.testing.assert_frame_equal(tables[path.stem][stored.columns], stored, obj=path.stem)
    scores = tables["scores"].query("study == 'sequence'")
    assert {"hydra_pfn_joint_small", "hydra_pfn_small"} <= set(scores.model)
    assert {"hydra_pfn", "hydra_pfn_joint"}.isdisjoint(
        [*scores.model, *tables["sequence_means"].model]
    )
    keys = {key.key: key[:2] for key in Folder(old).keys("sequence")}
    assert [keys[key] for key in scores.key] == list(zip(scores.task, scores.model, strict=True))

    models = "hydra_pfn_joint_small,hydra_pfn_joint,xgboost"
    beside = {"preset": "standard", "baselines": old, "models": models, "results": tmp_path / "new"}
    plan = start_run(load_settings(beside)).plan("sequence")
    assert {job.model for job in plan.measurements if job.step == "evaluate"} == {"hydra_pfn_joint"}
