"""Settings as people type them do what was meant, or the error gives the right form."""

import pytest
from snakemake.cli import parse_config

from tabsym.cli.running import _as_meant
from tabsym.errors import TabsymError
from tabsym.settings.as_typed import checked_file
from tabsym.studies.registry import load_settings
from workflow import TABSYM_RUN, run


def typed(*words):
    """The settings after `tabsym run` and Snakemake have read the command line."""
    words = _as_meant(words)
    return load_settings(parse_config(words[words.index("--config") + 1 :]))


@pytest.mark.parametrize("name", ["2026_12_26", "1.10", "007", "1e3", "true", "a: b", "#1", "é x"])
def test_a_folder_keeps_its_name(name):
    assert str(typed("--config", f"results={name}").results) == name


def test_the_command_line_gives_the_settings_that_a_file_would():
    words = "cached=true", "draws_per_job=3", "tasks=11", "models=", "rotation={seeds: [1, 2]}"
    same = {"cached": True, "draws_per_job": 3, "tasks": [11], "rotation": {"seeds": [1, 2]}}
    assert typed("--config", *words) == load_settings(same)


def test_dots_reach_into_sections_and_no_config_is_lost():
    settings = typed(
        *("--config", "rotation.draws=3", "rotation.split.max_query_rows=1_000"),
        *("--config", "figures.models=[mlp, xgboost]", "figures.stamp=false"),
    )
    assert (settings.rotation.draws, settings.rotation.split.max_query_rows) == (3, 1000)
    assert (settings.figures.models, settings.figures.stamp) == (("mlp", "xgboost"), False)
    assert load_settings({"rotation.draws": 5}).rotation.draws == 5


def test_options_spelt_with_an_equals_sign_are_joined_too():
    words = ["--configfile=a.yaml", "--config=aa=1", "-n", "--configfile", "b.yaml", "-C", "bb=2"]
    joined = _as_meant(words)
    assert joined[:2] + joined[4:] == ["-n", "--config", "--configfile", "a.yaml", "b.yaml"]
    assert parse_config(joined[2:4]) == {"aa": "1", "bb": "2"}


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["--config", "presets=standard"], "preset=standard"),
        (["--config", "draws=20"], "rotation.draws=20"),
        (["--config", "preset=standard", "rotation"], "targets before --config"),
        (["preset=standard"], "--config preset=standard"),
        (["--config", "definitions={mine: {path: 'a:b'}}"], "mine: `kind` is missing.*imported"),
        (["--config", "tables={my table: {openml: 3}}"], "'my table'.*'my_table'"),
    ],
    ids=str,
)
def test_the_error_gives_the_right_form(words, advice):
    with pytest.raises(TabsymError, match=advice):
        typed(*words)


def test_a_key_may_not_stand_twice_at_any_depth(tmp_path):
    (file := tmp_path / "my.yaml").write_text("a: &a {x: 1}\nb:\n  <<: *a\n  x: 2\n")
    assert checked_file(file) == {}
    file.write_text("rotation:\n  draws: 3\n  draws: 4\n")
    with pytest.raises(TabsymError, match="`draws` twice, in lines 2 and 3"):
        checked_file(file)


def test_the_workflow_reads_a_file_as_it_is_spelt(tmp_path):
    command = [*TABSYM_RUN, "download", "-n", "--configfile", "my.yaml"]
    (tmp_path / "my.yaml").write_text("results: 2026_12_26\ntasks: wine\n")
    assert "results in 2026_12_26." in run(tmp_path, *command)
    (tmp_path / "my.yaml").write_text("figures: {width: 3}\nfigures: {stamp: false}\n")
    assert "`figures` twice" in run(tmp_path, *command, succeeds=False)
