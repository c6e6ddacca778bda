"""What the release 2b81212 stored still opens. `version_1` was written by that commit."""

import lzma
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from tabsym.settings.loading import CONFIG_FILE
from tabsym.studies.registry import load_settings, start_run
from tabsym.tables import load_table
from workflow import TABSYM_RUN, UNDRAWN, predictions, run

RELEASED = Path(__file__).parent / "released/version_1"
COPY = yaml.safe_load((RELEASED / "config.yaml").read_text())
TINY = ["--configfile", RELEASED / "tiny.yaml", "--config", "results=results"]


def test_a_finished_folder_computes_nothing_and_keeps_its_scores(tmp_path):
    shutil.unpack_archive(RELEASED / "results.tar.xz", tmp_path, filter="data")
    results = tmp_path / "results"
    computed, scores = predictions(results), load_table(results / "tables/scores.parquet")[0]
    for targets in (["length"], []):  # the first must keep the other studies' scores
        run(tmp_path, *TABSYM_RUN, *targets, *UNDRAWN, *TINY)
        new = predictions(results).items() - computed.items()
        assert {path.parts[-4] for path, _ in new} <= {"audit"}  # see the next test
        pd.testing.assert_frame_equal(load_table(results / "tables/scores.parquet")[0], scores)


@pytest.mark.parametrize("preset", ["quick", "standard", "paper"])
def test_every_file_of_a_preset_keeps_its_path(preset):
    whole = start_run(load_settings({"preset": preset, "results": "results"}))
    planned = {str(path) for study in whole.studies for path in whole.plan(study).jobs}
    with lzma.open(RELEASED / f"files_of_{preset}.txt.xz", "rt") as listed:
        gone = set(listed.read().split()) - planned
    # TabPFN v2's predictions and the audit's verdicts have been corrected since, and quick takes
    # two shipped checkpoints.
    expected = ["/tabpfn_v2/", "/jobs/audit/"]
    if preset == "quick":
        expected += ["/column_pfn/", "/scalar_pfn/", "/column_pfn-", "/scalar_pfn-"]
    assert [path for path in gone if not any(map(path.count, expected))] == []


@pytest.mark.parametrize("preset", ["quick", "paper"])
def test_an_unedited_copy_obeys_its_preset_whatever_the_defaults_become(tmp_path, preset):
    later = yaml.safe_load(CONFIG_FILE.read_text())
    later["rotation"] |= {"draws": 99, "seeds": [7], "tasks": ["pol"]}
    later["draws_per_job"] = 5
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(later))
    settings = load_settings(COPY, {"preset": preset}, config_file=tmp_path / "config.yaml")
    rotation = COPY["rotation"] | COPY["presets"][preset]["rotation"]
    assert settings.draws_per_job == {"quick": 11, "paper": 1}[preset]
    for key in ("tasks", "models", "seeds"):
        assert list(getattr(settings.rotation, key)) == rotation[key]
    assert settings.rotation.draws == rotation["draws"]


def test_fitted_models_load_and_predict_as_they_did():
    fitted = pickle.loads(lzma.decompress((RELEASED / "fitted_models.pickle.xz").read_bytes()))
    assert len(fitted) == 14
    for name, (model, queries, expected) in fitted.items():
        np.testing.assert_allclose(model.predict_proba(queries), expected, atol=1e-5, err_msg=name)


def test_the_audit_keeps_its_released_path():
    from tabsym import audit
    from tabsym.evaluation import auditing

    assert auditing.audit is audit
    assert auditing.__all__ == ["AuditResult", "assert_invariant", "audit"]
