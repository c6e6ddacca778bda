"""Running the real workflow from a test."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from tabsym.networks.checkpoints import load_checkpoint
from tabsym.tables import load_table

ROOT = Path(__file__).parents[1]
OWN_CODE = Path(__file__).with_name("own_code.py")
TABSYM_RUN = (sys.executable, "-m", "tabsym", "run")
UNDRAWN = ("--omit-from", "draw_figure", "typeset_table")  # most of a small run's time
TIMES_AND_PLACES = ["seconds", "cpu_seconds", "versions", "commit"]

# One pretraining, one torch model and one other, with gates at which a test can stop the run.
SMALL = {
    "results": "results",
    "models": "gated,gated_pfn",
    "rotation": {"tasks": ["anes96"], "draws": 2, "split": {"max_context_rows": 100}},
    "definitions": {
        "gated": {"kind": "imported", "path": f"{OWN_CODE}:Gated"},
        "gated_pfn": {"kind": "row_pfn", "recipe": "gated_pfn", "readout": "joint"},
    },
    "recipes": {
        "gated_pfn": {
            "like": "transformer_pfn_small",
            "network": {
                **{"mixer": "imported", "backbone": {"path": f"{OWN_CODE}:GatedMean"}},
                **{"width": 16, "layers": 1, "feed_forward": 16, "head_hidden": 16},
            },
            "trainer": {"steps": 12, "batch_size": 4, "evaluate_every": 2, "select": "last"},
            "held_out_batches": 1,
        }
    },
}


def write_config(folder, *layers):
    """The arguments that make a run read these layers of settings."""
    files = [folder / f"config{number}.yaml" for number in range(len(layers))]
    for file, layer in zip(files, layers, strict=True):
        file.write_text(yaml.safe_dump(layer))
    return ["--configfile", *(file.name for file in files)]


def run(folder, *command, succeeds=True, environment=None):
    result = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=os.environ | (environment or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout


def start(folder, *command):
    """In a process group of its own, with its output in run.log."""
    with (folder / "run.log").open("a") as log:
        words = list(map(str, command))
        return subprocess.Popen(words, cwd=folder, stdout=log, stderr=log, start_new_session=True)


def wait_until(condition, process=None, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process is None or process.poll() is None, "the run ended early; see run.log"
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def file_times(folder, pattern="*.*"):
    return {path: path.stat().st_mtime_ns for path in folder.rglob(pattern)}


def predictions(results):
    """When each file of predictions, and each checkpoint, was written."""
    return file_times(results / "jobs", "*.parquet") | file_times(results / "checkpoints")


def assert_same_results(found, expected, but=()):
    """Every table and every weight, bit for bit. Only the time that training took may differ."""
    tables = sorted(path.name for path in expected.glob("tables/*.parquet"))
    assert "scores.parquet" in tables
    for name in tables:
        ours, theirs = (
            load_table(folder / "tables" / name)[0].drop(
                columns=[*but, "training_seconds", *TIMES_AND_PLACES * ("_keys." in name)],
                errors="ignore",
            )
            for folder in (found, expected)
        )
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True, obj=name)
    for path in expected.glob("checkpoints/*"):
        weights = load_checkpoint(found / "checkpoints" / path.name)[0]
        np.testing.assert_equal(weights, load_checkpoint(path)[0])
