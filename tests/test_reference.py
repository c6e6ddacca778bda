"""The committed reference results."""

import json
from importlib import import_module

import pandas as pd
import pytest

from tabsym.analysis import ledger
from tabsym.networks.checkpoints import load_header, published_checkpoint
from tabsym.provenance import PACKAGE
from tabsym.studies.archive import Archive
from tabsym.studies.selection import STUDIES
from tabsym.tables import load_table
from workflow import ROOT

REFERENCE = ROOT / "results/reference"
ARCHIVE = Archive(REFERENCE, REFERENCE)


def assert_same(found, committed):
    pd.testing.assert_frame_equal(
        found.reset_index(drop=True),
        committed.drop(columns="preset"),
        check_dtype=False,
        check_names=False,
        rtol=1e-7,
        atol=1e-12,
    )


@pytest.mark.parametrize("study", STUDIES)
def test_the_statistics_follow_from_the_scores(study):
    committed = ARCHIVE.analysed(study)
    derived = import_module(f"tabsym.analysis.{study}").analyse(ARCHIVE.measured(study))
    assert set(derived) == set(STUDIES[study].derived_tables)
    for name, table in derived.items():
        assert_same(table, committed[name])


def test_the_ledger_follows_from_the_statistics():
    evidence = {
        f"{study}_{name}": table
        for study in STUDIES
        for name, table in ARCHIVE.analysed(study).items()
    }
    for name, table in ledger.analyse(evidence).items():
        assert_same(table, load_table(REFERENCE / "tables" / f"{name}.parquet")[0])


def test_it_is_the_whole_standard_run():
    rotation = ARCHIVE.measured("rotation")["scores"].query("model == 'column_pfn'")
    sequence = ARCHIVE.measured("sequence")["scores"]
    assert ARCHIVE.preset == "standard"
    assert rotation[["task", "draw", "seed", "protocol"]].nunique().tolist() == [9, 11, 3, 3]
    assert sequence[["task", "split"]].nunique().tolist() == [30, 16]
    assert json.loads((REFERENCE / "provenance.json").read_text()) == ARCHIVE.studies


def test_its_networks_are_those_of_the_package():
    used = {
        name: h for study in ARCHIVE.studies.values() for name, h in study["checkpoints"].items()
    }
    for path in PACKAGE.glob("weights/*"):
        header = load_header(published_checkpoint(path.stem))
        del header["curve"]
        assert header == used[path.stem]


@pytest.mark.parametrize("folder", [REFERENCE, PACKAGE / "weights"], ids=lambda path: path.name)
def test_what_is_committed_stays_small(folder):
    assert sum(path.stat().st_size for path in folder.rglob("*.*")) < 15e6
