"""Limits, undefined scores and an OpenML suite, in one run of the workflow."""

import pandas as pd
import pytest

import tabsym
from stand_in import TABLE, pages, serving, suite_pages
from tabsym.errors import TabsymError
from tabsym.studies.registry import load_settings, start_run
from workflow import TABSYM_RUN, run, write_config

BAYES = {"kind": "imported", "path": "sklearn.naive_bayes:GaussianNB"}
LONE = pd.DataFrame({"x": range(40), "z": [1, 5] * 20, "y": ["rare"] + ["usual"] * 39})


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    LONE.to_csv(folder / "lone.csv", index=False)
    with serving() as server:
        server.pages = suite_pages(7, {1: (43, 1), 2: (9001, 1), 3: (43, 2)})
        server.pages |= pages(server.address, TABLE, parquet=True)
        server.pages |= pages(server.address, TABLE.head(200), parquet=True, data_id=9001)
        settings = {
            **{"results": "results", "suite": 7, "openml": server.settings},
            "models": "free,limited",
            "tables": {"lone": {"path": "lone.csv", "target": "y"}},
            "definitions": {"free": BAYES, "limited": BAYES | {"limits": {"rows": 150}}},
            "rotation": {"draws": 2},
            "length": {"options": {"context_rows": [100], "splits": 2}},
            "audit": {"options": {"draws": 6}},
        }
        studies = ["rotation", "length", "audit"]
        output = run(folder, *TABSYM_RUN, *studies, *write_config(folder, settings))
        asked = server.asked.count("/api/v1/xml/study/7")
    return settings | {"results": folder / "results"}, " ".join(output.split()), asked


def test_a_suite_gives_its_classification_tasks_and_is_listed_once(finished, monkeypatch):
    settings, _, asked = finished
    datasets = tabsym.load_results(settings["results"])["rotation_datasets"]
    assert dict(zip(datasets.task, datasets.rows, strict=True)) == {
        **{"haberman": 306, "haberman-9001": 200, "lone": 40}
    }
    assert asked == 1
    monkeypatch.chdir(settings["results"].parent)
    offline = start_run(load_settings(settings | {"tasks": "9001"}))
    assert list(offline.plan("rotation").tables) == ["haberman-9001"]


def test_a_suite_without_classification_is_refused(tmp_path):
    with serving() as server:
        server.pages = suite_pages(8, {3: (43, 2)}) | pages(server.address, TABLE, parquet=True)
        with pytest.raises(TabsymError, match="suite 8 has no classification task"):
            start_run(load_settings({"suite": 8, "results": tmp_path, "openml": server.settings}))


def test_what_cannot_be_scored_is_not_run_and_the_counts_are_true(finished):
    settings, output, _ = finished
    tables = tabsym.load_results(settings["results"])
    reasons = tables["rotation_not_run"].set_index(["task", "model"]).reason
    assert set(reasons.index) == {("haberman", "limited"), ("lone", "free"), ("lone", "limited")}
    assert "at most 150 rows" in reasons["haberman", "limited"]
    assert "undefined" in reasons["lone", "free"]
    assert tables["scores"].auroc.notna().all()
    assert "medians over 1 task," in output


def test_the_limits_hold_in_the_other_studies(finished):
    tables = tabsym.load_results(finished[0]["results"])
    lengths = tables["length_summary"].query("task == 'haberman' and model == 'limited'")
    assert dict(zip(lengths.rows, lengths.status, strict=True)) == {100: "ok", 214: "not_run"}
    left_out = tables["audit_verdicts"].query("verdict == 'not_run'")
    assert set(zip(left_out.task, left_out.model, strict=True)) == {("haberman", "limited")}
