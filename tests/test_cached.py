"""Redrawing from tables alone. `version_0` holds those of a run from before the prior study."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from matplotlib.image import imread

import tabsym
from tabsym.tables import load_table, save_table
from workflow import TABSYM_RUN, file_times, run

RELEASED = Path(__file__).parent / "released/version_0"
WATCHMAN = """
import sys

def refuse(event, arguments):
    is_remote = event == "socket.connect" and not isinstance(arguments[1], str)
    if is_remote or (event == "import" and arguments[0] == "torch"):
        raise RuntimeError(f"a cached redraw must not {event} {arguments}")

sys.addaudithook(refuse)
"""


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(RELEASED, tmp_path / "old")
    return tmp_path


def redraw(folder, *settings, options=(), **checks):
    config = ["--config", "cached=true", "results=old", *settings]
    return run(folder, *TABSYM_RUN, *(options or ["figures"]), *config, **checks)


def test_it_rebuilds_the_released_statistics_elsewhere_without_torch_or_a_network(folder):
    (folder / "sitecustomize.py").write_text(WATCHMAN)
    before = file_times(folder / "old")
    output = redraw(folder, "out=new", environment={"PYTHONPATH": str(folder)})

    assert file_times(folder / "old") == before
    assert "Report: new/report.html" in output
    assert {path.stem.partition("_")[0] for path in folder.glob("new/figures/*")} == {
        *("rotation", "sequence", "effects", "leaderboard")
    }
    old, new = (tabsym.load_results(results) for results in (RELEASED, folder / "new"))
    compared = old.keys() & new.keys()
    assert len(compared) == 11
    for name in compared:
        pd.testing.assert_frame_equal(new[name][old[name].columns], old[name], obj=name)


def test_in_place_it_ignores_file_times_and_takes_the_figures_settings(folder):
    tables, picture = folder / "old/tables", folder / "old/figures/rotation_controls.png"
    measured = ["scores", "timings", "rotation_curves", "rotation_datasets"]
    times = [0, 1, 2, 2**32]
    for time, name in zip(times, measured, strict=True):
        os.utime(tables / f"{name}.parquet", (time, time))
    look = "figures={width: 3.3, labels: {xgboost: Trees}}"
    redraw(folder, "models=xgboost", look, options=["rotation", "--forceall"])

    assert [(tables / f"{name}.parquet").stat().st_mtime for name in measured] == times
    assert imread(picture).shape[1] / 200 == pytest.approx(3.3, abs=0.25)
    latex = (tables / "rotation_std_table.tex").read_text()
    assert "task & Trees \\\\" in latex
    assert "column_pfn" in set(load_table(tables / "rotation_summary.parquet")[0].model)

    redraw(folder, options=["rotation"])
    assert imread(picture).shape[1] / 200 == pytest.approx(7, abs=0.25)


def test_a_typeset_table_by_its_path(folder):
    redraw(folder, "out=new", options=["new/tables/rotation_std_table.tex"])
    assert "XGBoost" in (folder / "new/tables/rotation_std_table.tex").read_text()
    assert not list(folder.glob("new/figures/*")) + list(folder.glob("new/tables/sequence*"))


def from_the_future(path):
    table = pq.read_table(path)
    header = json.loads(table.schema.metadata[b"tabsym"]) | {"format_version": 99}
    pq.write_table(table.replace_schema_metadata({"tabsym": json.dumps(header)}), path)


def from_another_run(path):
    table, header = load_table(path)
    save_table(table, path, header | {"plan": "another"})


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("scores", Path.unlink, "There is no old/tables/scores.parquet"),
        ("timings", Path.unlink, "timings.parquet is missing, and the sequence study needs it"),
        ("scores", from_the_future, "format version 99, and this tabsym reads up to 3. Upgrade"),
        ("timings", from_another_run, "timings.parquet comes from another run"),
    ],
)
def test_a_table_that_cannot_be_used_is_named(folder, name, spoil, message):
    spoil(folder / "old/tables" / f"{name}.parquet")
    output = redraw(folder, "out=new", succeeds=False)
    assert message in output
    assert not (folder / "new").exists()


def test_what_the_folder_lacks_is_named(folder):
    assert "has no prior study" in redraw(folder, options=["prior"], succeeds=False)
    assert "Did you mean 'xgboost'" in redraw(folder, "models=xgb", succeeds=False)
