"""A user's tables, models and backbones in the workflow."""

import numpy as np
import pandas as pd
import pytest

import tabsym
from tabsym.data.store import load_dataset
from tabsym.errors import TabsymError
from tabsym.studies.registry import load_settings, start_run
from tabsym.tables import load_table
from tabsym.workflow.jobs.pretrain import Pretrain
from workflow import OWN_CODE, SMALL, TABSYM_RUN, predictions, run, write_config

ROWS = 120
MINE = {
    "results": "results",
    "tasks": "fruit",
    "models": "mine,logistic,column_pfn_small",
    "tables": {"fruit": {"path": "my fruit.csv", "target": "Kind"}},
    "definitions": {
        "mine": {"kind": "imported", "path": f"{OWN_CODE}:by_name", "parameters": {"C": "1e1"}}
    },
    "sequence": {"splits": 2, "more_models": ["column_pfn_small"]},
    "recipes": {"column_pfn_small": {"trainer": {"steps": 1}, "held_out_batches": 1}},
    "figures": {"labels": {"mine": "<b>$\\mine{$</b> & co"}},
}


def write_fruit(folder):
    rng = np.random.default_rng(0)
    size = rng.normal(size=ROWS)
    table = pd.DataFrame(
        {
            "size": size,
            "colour": rng.choice(["red", "green", None], ROWS),
            "weight": np.where(np.arange(ROWS) % 7, rng.normal(size=ROWS), np.nan),
            "kind": np.where(size + rng.normal(size=ROWS) > 0, "apple", "pear"),
        }
    )
    table.loc[5, "kind"] = "quince"
    table.sort_values("kind").to_csv(folder / "my fruit.csv", sep=";", decimal=",", index=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    write_fruit(folder)
    return folder, run(folder, *TABSYM_RUN, *write_config(folder, MINE))


def table(folder, name):
    return load_table(folder / "results" / "tables" / f"{name}.parquet")[0]


def test_a_table_and_a_model_join_the_studies_and_lose_no_row(finished):
    folder, output = finished
    scores = table(folder, "scores")
    assert set(zip(scores.study, scores.model, strict=True)) == {
        (study, model) for study in ("rotation", "sequence") for model in ("mine", "logistic")
    }
    assert scores.auroc.between(0.65, 1).all()
    assert table(folder, "sequence_datasets").rows_used.item() == ROWS
    assert "Warning" not in output


def test_only_the_numerical_columns_are_rotated(finished):
    # A rotated category would be unknown to the pipeline's encoder, and move its predictions.
    rotated = table(finished[0], "scores").query("model == 'mine' and protocol == 'coupled'")
    assert rotated.max_change.max() < 0.01
    (stored,) = (finished[0] / "results" / "data").iterdir()
    assert load_dataset(stored).numerical == [0, 2]


def test_a_model_that_does_not_take_the_table_is_not_run(finished):
    folder, output = finished
    assert table(folder, "sequence_not_run").model.tolist() == ["column_pfn_small"]
    assert "not_run on fruit. The table has 3 classes" in output


def test_the_audit_gives_the_model_the_table_as_it_came(finished):
    folder, output = finished
    verdicts = table(folder, "audit_verdicts").set_index(["model", "symmetry"]).verdict
    assert verdicts["mine", "column_order"] == "invariant"
    assert "numbers only" not in next(folder.glob("results/logs/audit/fruit/mine/*")).read_text()
    assert "Audit, preset quick" in output


def test_labels_stay_text_in_the_report(finished):
    page = (finished[0] / "results" / "report.html").read_text()
    assert "&lt;b&gt;$\\mine{$&lt;/b&gt; &amp; co" in page
    assert "<b>" not in page


def test_adding_a_model_runs_only_its_jobs_and_pairs_it_with_the_others(finished):
    folder, _ = finished
    before = predictions(folder / "results")
    added = {
        "models": "mine,logistic,bayes_",
        "definitions": {"bayes_": {"kind": "imported", "path": "sklearn.naive_bayes:GaussianNB"}},
    }
    run(folder, *TABSYM_RUN, "rotation", *write_config(folder, MINE, added))
    new = predictions(folder / "results").items() - before.items()
    assert [path.parent.name for path, _ in new] == ["bayes_"]

    paired = pd.read_csv(folder / "results/tables/rotation_paired_table.csv")
    row = paired.query("model == 'bayes_' and metric == 'auroc'").set_index("other")
    auroc = table(folder, "rotation_summary").groupby("model").auroc.first()
    expected = auroc["bayes_"] - auroc.drop("bayes_")
    pd.testing.assert_series_equal(row.mean_difference.sort_index(), expected, check_names=False)


def test_a_table_that_no_model_of_a_study_takes_holds_up_nothing_else(tmp_path):
    (tmp_path / "votes.csv").write_text("a,b,party\n" + "y,n,left\nn,y,right\ny,y,left\n" * 12)
    votes = {"tables": {"votes": {"path": "votes.csv", "target": "party"}}, "tasks": "votes"}
    config = write_config(tmp_path, votes | {"models": "logistic", "results": "results"})
    output = run(tmp_path, *TABSYM_RUN, "rotation", "audit", *config)
    assert "not_run on votes. The table has no numerical column" in output
    assert "Audit, preset quick" in (tmp_path / "results/report.html").read_text()


def test_a_row_number_is_left_out_and_the_run_says_so(tmp_path):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(200, 2))).assign(y=np.repeat(["a", "b"], 100))
    noise.to_csv(tmp_path / "noise.csv", index_label="row")
    own = {"tables": {"noise": {"path": "noise.csv", "target": "y"}}, "tasks": "noise"}
    config = write_config(tmp_path, own | {"models": "logistic", "results": "results"})
    output = run(tmp_path, *TABSYM_RUN, "sequence", *config)
    assert table(tmp_path, "scores").auroc.mean() < 0.7
    for text in (output, (tmp_path / "results/report.html").read_text()):
        assert "gives the label away" in " ".join(text.split())


def planned(*layers, study="rotation"):
    return start_run(load_settings(*layers)).plan(study).jobs


def test_a_models_code_counts_and_its_comments_do_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def files(code, path):
        (tmp_path / "mine.py").write_text(code)
        mine = {"kind": "imported", "path": path}
        return set(planned({"models": "mine", "definitions": {"mine": mine}}))

    for path in ("mine.py:build", "mine:build"):
        assert files("depth = 1", path) == files("# Deep enough.\ndepth = (1)\n", path)
        assert files("depth = 1", path) != files("depth = 2", path)


def test_a_backbone_is_pretrained_and_its_checkpoint_runs_no_code_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (job,) = (job for job in planned(SMALL).values() if isinstance(job, Pretrain))
    job.run()
    X, y = np.eye(4), [0, 1, 0, 1]
    with pytest.raises(TabsymError, match="If you trust that code"):
        tabsym.make_model("hydra_pfn", checkpoint=job.output).fit(X, y)
    model = tabsym.make_model("hydra_pfn", checkpoint=job.output, backbone=f"{OWN_CODE}:GatedMean")
    assert model.fit(X, y).predict_proba(X).shape == (4, 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tables": {"t": {"path": "gone.csv", "target": "y"}}}, r"no file gone\.csv"),
        ({"tables": {"t": {"path": "t.csv"}}}, "needs `target`"),
        ({"tables": {"t": {"target": "y"}}}, "either a `path` or an `openml`"),
        ({"tables": {"credit": {"openml": 1}}}, "another name"),
        ({"definitions": {"m": {"kind": "imported", "path": "gone.py:f"}}}, r"no file gone\.py"),
        ({"definitions": {"m": {"kind": "imported", "path": "no.colon"}}}, "module:Class"),
        ({"recipes": {"r": {"like": "hydra"}}}, "Did you mean 'hydra_pfn'"),
        ({"recipes": {"r": {"like": "s"}, "s": {"like": "r"}}}, "Unknown recipe 'r'"),
        ({"out": "elsewhere"}, "needs cached=true"),
    ],
)
def test_mistakes_are_named_before_any_job(settings, message):
    with pytest.raises(TabsymError, match=message):
        planned(settings)
