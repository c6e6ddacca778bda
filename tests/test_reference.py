"""The committed reference results."""

import json
from pathlib import Path

import pandas as pd
import pytest

import tabsym
from analysis import derived
from tabsym.networks.checkpoints import load_header, published_checkpoint
from tabsym.provenance import PACKAGE
from tabsym.reporting.inputs import for_analysis
from tabsym.results.folder import Folder
from tabsym.studies import summary
from tabsym.studies.registry import load_settings
from tabsym.tables import load_table
from tabsym.workflow.machine.invocation import Invocation
from workflow import ROOT

REFERENCE = ROOT / "results/reference"
FOLDER = Folder(REFERENCE)


def assert_same(found, committed):
    pd.testing.assert_frame_equal(
        found.reset_index(drop=True),
        committed.drop(columns="preset"),
        check_dtype=False,
        check_names=False,
        rtol=1e-7,
        atol=1e-12,
    )


def committed(name):
    return load_table(REFERENCE / "tables" / f"{name}.parquet")[0]


@pytest.mark.parametrize("study", ["rotation", "confirmatory", "sequence"])
def test_the_statistics_follow_from_the_scores(study):
    """`./run verify` does this for every study."""
    measured = for_analysis(FOLDER.measured(study))
    for name, table in derived(study, **measured).items():
        if name not in measured:
            assert_same(table, committed(f"{study}_{name}"))


def test_the_ledger_follows_from_the_statistics():
    evidence = {
        name: t.drop(columns="preset") for name, t in tabsym.load_results().items() if "preset" in t
    }
    evidence |= {f"{study}_scores": FOLDER.scores(study) for study in FOLDER.studies}
    assert_same(summary.claims(evidence)["claims"], committed("claims"))
    assert_same(summary.taxonomy(evidence)["taxonomy"], committed("taxonomy"))


def test_a_headline_effect_is_the_difference_of_the_mean_scores():
    scores = FOLDER.scores("sequence").query("protocol == 'single_pass'")
    auroc = scores.groupby(scores.model.str.split(".").str[0]).auroc.mean()
    effects = committed("effects").set_index(["finding", "sample"])
    lead = effects.loc["Hydra minus Mamba", "30 tasks, 2.5M parameters"]
    assert lead.effect == pytest.approx(auroc.hydra_pfn_joint - auroc.mamba_pfn_joint)
    assert lead.published == pytest.approx(0.877 - 0.855, abs=0.001)


def test_the_confirmatory_study_has_the_tasks_that_were_fixed_and_no_others():
    new, first = (set(committed(f"{study}_summary").task) for study in ("confirmatory", "rotation"))
    assert new == set(load_settings({"preset": "standard"}).confirmatory.tasks)
    assert (len(new), new & first) == (13, set())
    assert len(committed("confirmatory_tests")) == 4


def test_it_is_the_whole_standard_run():
    rotation = FOLDER.scores("rotation").query("model == 'column_pfn'")
    sequence = FOLDER.scores("sequence")
    assert FOLDER.preset == "standard"
    assert rotation[["task", "draw", "seed", "protocol"]].nunique().tolist() == [9, 11, 3, 3]
    assert sequence[["task", "split"]].nunique().tolist() == [30, 16]


def test_none_of_its_own_rows_is_called_borrowed():
    assert not tabsym.load_results()["leaderboard"].borrowed.any()
    assert "Borrowed" not in (REFERENCE / "report.html").read_text()


def test_its_provenance_has_the_command():
    provenance = json.loads((REFERENCE / "provenance.json").read_text())
    assert "--configfile results/reference/settings.yaml" in provenance["command"]
    assert provenance["cpu_hours"].keys() == FOLDER.studies.keys()


@pytest.mark.parametrize("study", FOLDER.studies)
def test_every_model_that_ran_has_its_cpu_time(study):
    keys = FOLDER.keys(study)
    assert {key.model for key in keys if key.task} <= {key.model for key in keys if key.cpu_seconds}


def test_the_recorded_command_names_no_folder_of_the_machine():
    typed = ["reference", "--configfile", str(Path("my settings.yaml").absolute()), "--config"]
    typed += ["data_dir=/home/me/tables", "baselines=null", "preset=standard"]
    assert Invocation(typed).portable("reference") == (
        "./run reference --configfile 'my settings.yaml' "
        "--config data_dir=FOLDER baselines=null preset=standard"
    )


def test_its_networks_are_those_of_the_package():
    studies = FOLDER.studies.values()
    used = {name: h for study in studies for name, h in study["checkpoints"].items()}
    for name in load_settings().published:
        header = load_header(published_checkpoint(name))
        del header["curve"]
        assert header == used[name]


@pytest.mark.parametrize(("folder", "limit"), [(REFERENCE, 18e6), (PACKAGE / "weights", 36e6)])
def test_what_is_committed_stays_small(folder, limit):
    assert sum(path.stat().st_size for path in folder.rglob("*.*")) < limit
