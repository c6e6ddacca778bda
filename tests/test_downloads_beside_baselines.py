"""Baselines from float32 copies of made-up values, and then downloads as OpenML serves them."""

from contextlib import redirect_stderr
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from stand_in import as_published, pages, serving
from tabsym.data.catalogue import find_task
from tabsym.errors import TabsymError
from tabsym.studies.registry import load_settings, start_run
from workflow import SMALL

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


def scored(settings):
    whole = started(settings)
    for job in whole.plan("rotation").jobs.values():
        job.run()
    whole.collection("rotation").run()
    whole.merging(["rotation"]).run()
    return whole


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The settings of a run whose downloads of the `differing` tasks have one other label."""
    baselines = tmp_path_factory.mktemp("baselines")
    for task in TASKS:
        copy_of(task).to_parquet(baselines / f"{task.data_id}.parquet")
    scored({"results": baselines, "data_dir": baselines})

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
def test_precision_types_and_the_order_of_levels_make_no_other_table(served, capsys, parquet):
    scores = pd.read_parquet(scored(served(parquet=parquet)).results / "tables/scores.parquet")
    assert scores.borrowed.all()
    assert scores.groupby("model").task.nunique().to_dict() == {"logistic": 3, "gated_pfn": 3}
    assert "differ" not in capsys.readouterr().err


@pytest.fixture(scope="module")
def with_other_kc2(served):
    """The settings and the console of a whole run."""
    settings = served(TASKS[2:])
    with redirect_stderr(StringIO()) as console:
        whole = scored(settings)
        for step in whole.registry["rotation"].steps:
            whole.statistics("rotation", step.name).run()
        whole.drawing("rotation").run()
        whole.report().run()
    return settings, console.getvalue()


def test_a_table_that_differs_is_named_once_and_not_compared(with_other_kc2):
    settings, console = with_other_kc2
    for text in (console, (settings["results"] / "report.html").read_text()):
        assert text.count("On kc2 the data differ") == 1
    scores = pd.read_parquet(settings["results"] / "tables/scores.parquet")
    assert set(scores.task) == {task.name for task in TASKS[:2]}


def test_the_next_run_computes_on_it_only_what_is_asked_for(with_other_kc2):
    settings, _ = with_other_kc2
    assert {job.step for job in started(settings).plan("rotation").jobs.values()} == {"download"}
    asked = started(settings | {"models": "logistic"}).plan("rotation").jobs.values()
    computed = {(job.step, job.task, job.model) for job in asked if job.step != "download"}
    assert computed == {("evaluate", "kc2", "logistic")}


def test_verify_counts_what_it_skipped_and_fails_if_that_is_most(served, with_other_kc2, capsys):
    def verify(differing):
        sample = started(served(differing) | {"baselines": with_other_kc2[0]["results"]}).sample
        for job in (*sample.jobs.values(), sample.check):
            job.run()

    verify([])
    assert "on one task; 0 more were skipped" in capsys.readouterr().out
    with pytest.raises(TabsymError, match="Only 0 of 1 samples"):
        verify(TASKS)
    assert "on one task; 1 more were skipped" in capsys.readouterr().out
