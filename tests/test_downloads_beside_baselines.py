"""Baselines from float32 copies of made-up values, and then downloads as OpenML serves them."""

import json

import numpy as np
import pandas as pd
import pytest

from stand_in import as_published, pages, serving
from tabsym.data.catalogue import find_task
from tabsym.studies.registry import load_settings, start_run
from workflow import SMALL, TABSYM_RUN, UNDRAWN, run, write_config

TASKS = [find_task(name) for name in ("ilpd", "blood-transfusion-service-center", "kc2")]
STUDY = {
    "rotation": {"tasks": [t.name for t in TASKS], "models": ["logistic", "gated_pfn"], "draws": 2},
    "definitions": {"gated_pfn": SMALL["definitions"]["gated_pfn"]},
    "recipes": SMALL["recipes"],
}


def copy_of(task):
    rng = np.random.default_rng(task.data_id)
    values = rng.normal(size=(task.rows, task.features)).round(4)
    table = pd.DataFrame(values.astype(np.float32)).add_prefix("V")
    if "1" in task.level_codes:
        table["V1"] = rng.choice(["Female", "Male"], task.rows)
    return table.assign(**{task.target: np.where(values[:, 0] > rng.normal(size=task.rows), 1, 2)})


def started(settings):
    """As a preset, the models stand for those of config.yaml, which no user has named."""
    return start_run(load_settings({"presets": {"quick": STUDY}}, settings))


def run_in(settings, *words, **checks):
    as_text = json.loads(json.dumps(settings, default=str))
    config = write_config(settings["results"], {"presets": {"quick": STUDY}}, as_text)
    return run(settings["results"], *TABSYM_RUN, *words, *config, **checks)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The settings of a run whose downloads of the `differing` tasks have one other label."""
    baselines = tmp_path_factory.mktemp("baselines")
    for task in TASKS:
        copy_of(task).to_parquet(baselines / f"{task.data_id}.parquet")
    run_in({"results": baselines, "data_dir": baselines}, "rotation", *UNDRAWN)

    def settings(differing=(), *, parquet=True):
        server.pages = {}
        for task in TASKS:
            table = copy_of(task)
            is_first = table.pop(task.target) == 1
            is_first[9] ^= task in differing
            table = as_published(table.assign(**{task.target: np.where(is_first, "yes", "no")}))
            server.pages |= pages(server.address, table, parquet=parquet, data_id=task.data_id)
        results = tmp_path_factory.mktemp("results")
        return {"results": results, "baselines": baselines, "openml": server.settings}

    with serving() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        yield settings


@pytest.mark.parametrize("parquet", [True, False], ids=["parquet", "arff"])
def test_precision_types_and_the_order_of_levels_make_no_other_table(served, parquet):
    output = run_in(settings := served(parquet=parquet), "rotation", *UNDRAWN)
    scores = pd.read_parquet(settings["results"] / "tables/scores.parquet")
    assert scores.borrowed.all()
    assert scores.groupby("model").task.nunique().to_dict() == {"logistic": 3, "gated_pfn": 3}
    assert "data differ" not in output


@pytest.fixture(scope="module")
def with_other_kc2(served):
    """The settings and the console of a whole run."""
    settings = served(TASKS[2:])
    return settings, run_in(settings, "rotation")


def test_a_table_that_differs_is_named_once_and_not_compared(with_other_kc2):
    settings, console = with_other_kc2
    assert console.count("Note: On kc2 the data differ") == 1
    assert "On kc2 the data differ" in (settings["results"] / "report.html").read_text()
    scores = pd.read_parquet(settings["results"] / "tables/scores.parquet")
    assert set(scores.task) == {task.name for task in TASKS[:2]}


def test_the_next_run_computes_on_it_only_what_is_asked_for(with_other_kc2):
    settings, _ = with_other_kc2
    assert {job.step for job in started(settings).plan("rotation").jobs.values()} == {"download"}
    asked = started(settings | {"models": "logistic"}).plan("rotation").jobs.values()
    computed = {(job.step, job.task, job.model) for job in asked if job.step != "download"}
    assert computed == {("evaluate", "kc2", "logistic")}


def test_verify_counts_what_it_skipped_and_fails_if_that_is_most(served, with_other_kc2):
    checked = {"baselines": with_other_kc2[0]["results"]}
    assert "on one task; 0 more were skipped" in run_in(served([]) | checked, "verify")
    output = run_in(served(TASKS) | checked, "verify", succeeds=False)
    assert "on one task; 1 more were skipped" in output
    assert "Only 0 of 1 samples" in output
