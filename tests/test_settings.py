import pytest
import yaml

from tabsym.errors import TabsymError
from tabsym.provenance import PACKAGE
from tabsym.settings.loading import typed_parameters
from tabsym.studies.registry import STUDIES, load_settings, start_run
from tabsym.workflow.planning.selection import select


@pytest.mark.parametrize(
    ("overrides", "nearest"),
    [
        ({"preset": "standrad"}, "standard"),
        ({"skip_model": "mlp"}, "skip_models"),
        ({"models": "mlp,xgbost"}, "xgboost"),
        ({"skip_models": ["tabpfn"]}, "tabpfn_v2"),
        ({"tasks": "breast_canser"}, "breast_cancer"),
        ({"published": "hydra"}, "hydra_pfn"),
        ({"rotation": {"drawz": 3}}, "draws"),
        ({"rotation": {"tasks": ["Pol"]}}, "pol"),
        ({"rotation": {"split": {"scaling": "z-score"}}}, "zscore"),
        ({"definitions": {"mlp": {"widht": 3}}}, "width"),
        ({"definitions": {"mine": {"kind": "xgbost"}}}, "xgboost"),
        ({"recipes": {"hydra_pfn": {"trainer": {"step": 3}}}}, "steps"),
    ],
)
def test_a_mistyped_name_is_refused_with_the_nearest_one(overrides, nearest):
    with pytest.raises(TabsymError, match=f"Did you mean '{nearest}'"):
        start_run(load_settings(overrides))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"draws_per_job": 0}, "draws_per_job.*greater than 0, got 0"),
        ({"sequence": {"timing": {"min_log2_rows": 19}}}, "nothing to time"),
        ({"results": "a{b}"}, "braces"),
        ({"tasks": "credit"}, "preset=standard"),
        ({"models": "mlp", "skip_models": "mlp"}, "no study with both"),
        ({"definitions": {"column_pfn": {"recipe": "hydra_pfn"}}}, "trains a row network"),
        ({"recipes": {"column_pfn": {"network": {"heads": 7}}}}, "among 7 heads"),
        ({"recipes": {"hydra_pfn": {"network": {"max_classes": 5}}}}, "more than the network"),
    ],
)
def test_impossible_settings_are_explained(overrides, message):
    with pytest.raises(TabsymError, match=message):
        start_run(load_settings(overrides))


def test_overrides_beat_the_preset_which_beats_the_defaults():
    settings = load_settings({"preset": "paper", "rotation": {"draws": "4"}})
    assert (settings.rotation.draws, settings.rotation.seeds) == (4, (0, 1, 2))
    assert (settings.sequence.splits, str(settings.results)) == (16, "results/paper")


def test_an_edited_copy_of_the_whole_file_keeps_its_preset():
    copy = yaml.safe_load((PACKAGE / "config.yaml").read_text())
    copy["sequence"]["timing"]["columns"] = 7
    assert load_settings(copy) == load_settings({"sequence": {"timing": {"columns": 7}}})
    assert load_settings(copy, {"published": []}).published == ()
    assert load_settings({"presets": {"mine": {}}, "rotation": {"draws": 10}}).rotation.draws == 10


@pytest.mark.parametrize("nothing", [None, "", "null"])
def test_nothing_can_be_written_in_several_ways(nothing):
    settings = load_settings(dict.fromkeys(["preset", "published", "data_dir", "models"], nothing))
    assert settings.preset == "quick"
    assert (settings.published, settings.data_dir, settings.models) == ((), None, None)


def test_values_as_yaml_and_the_command_line_give_them():
    trainer = {"trainer": {"learning_rate": "1e-3"}}
    settings = load_settings({"results": 2026, "tasks": 44089, "recipes": {"column_pfn": trainer}})
    assert (str(settings.results), settings.tasks) == ("2026", ("44089",))
    assert settings.recipes["column_pfn"].trainer.learning_rate == 0.001


def test_models_and_tasks_narrow_a_run():
    overrides = {"preset": "standard", "tasks": "44089, pol", "models": "logistic,mlp"}
    selected = select(load_settings(overrides), STUDIES)
    tasks, models = selected["rotation"]
    assert list(selected) == ["rotation", "scale", "length", "audit"]  # those that have credit
    assert [one.name for one in (*tasks, *models)] == ["credit", "pol", "mlp", "logistic"]


def test_the_presets_cover_what_they_promise():
    quick, standard = (select(load_settings({"preset": p}), STUDIES) for p in ("quick", "standard"))
    assert [len(standard[study].tasks) for study in ("rotation", "sequence")] == [9, 30]
    assert len(quick["rotation"].tasks) >= 6
    for selected, has_it in ((standard, True), (quick, False)):
        assert ("tabpfn_v2" in [model.name for model in selected["rotation"].models]) == has_it


def test_provenance_holds_no_path():
    mine = {
        "results": "/my/a",
        "data_dir": "/my/b",
        "definitions": {"tabpfn_v2": {"weights": "/my/c"}},
    }
    assert "/my/" not in str(load_settings(mine).portable())


def test_a_users_parameters_get_their_types_back_from_the_command_line():
    given = {
        "trees": "50",
        "bootstrap": "false",
        "sizes": ["8", "4"],
        "name": "a: b",
        "rate": "1e-3",
    }
    layer = {"definitions": {"mine": {"kind": "imported", "path": "a:B", "parameters": given}}}
    expected = {"trees": 50, "bootstrap": False, "sizes": [8, 4], "name": "a: b", "rate": 0.001}
    assert load_settings(typed_parameters(layer)).model("mine").definition.parameters == expected
