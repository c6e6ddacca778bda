"""A model is a base and its variants. No code goes by the ending of a name."""

import pytest

import tabsym
from tabsym.errors import TabsymError
from tabsym.provenance import PACKAGE
from tabsym.results.records import tables_of
from tabsym.studies.registry import load_settings, start_run

BAYES = {"kind": "imported", "path": "sklearn.naive_bayes:GaussianNB"}
ROW_NETWORKS = ("transformer_pfn", "mamba_pfn", "mamba2_pfn", "hydra_pfn")
RELEASED_NAMES = [
    *("logistic", "xgboost", "xgboost_tuned", "mlp", "ft_row_affine", "ft_transformer"),
    *("column_pfn", "scalar_pfn", "gram_pfn", "rank_pfn", "pfn", "tabicl_small"),
    *(f"transformer_pfn{end}" for end in ("", "_ensemble", "_untrained", "_causal_ensemble")),
    *(
        f"{base}{end}"
        for base in ROW_NETWORKS[1:]
        for end in ("", "_isolated", "_causal", "_joint", "_joint_ensemble", "_joint_causal")
    ),
    *("hydra_pfn_invariant", "hydra_pfn_joint_long", "mamba_pfn_joint_class_interleaved"),
]


def planned(study="sequence", **settings):
    return start_run(load_settings(settings)).plan(study)


def models_table(plan):
    record = plan.record | {"checkpoints": {}}
    return tables_of(record, plan.models)["models"].set_index("model")


def pretrainings(plan):
    return {job.recipe_name: job for job in plan.jobs.values() if job.step == "pretrain"}


@pytest.mark.parametrize("name", RELEASED_NAMES)
def test_a_released_name_builds_a_model(name):
    assert hasattr(tabsym.make_model(name), "predict_proba")


def test_the_plain_names_are_the_networks_that_the_gpu_preset_trains():
    trained = pretrainings(planned(preset="gpu"))
    standard = planned(preset="standard")
    assert trained.keys() == set(ROW_NETWORKS)
    for name, job in trained.items():
        assert job.recipe.trainer.steps == 6750
        assert standard.checkpoints[name] == PACKAGE / f"weights/{name}.safetensors"
        assert job.recipe == standard.settings.recipes[name]


def test_the_list_of_models_and_the_nearest_names():
    assert {"hydra_pfn", "xgboost"} < tabsym.list_models().keys()
    with pytest.raises(TabsymError, match="hydra_pfn_joint") as raised:
        tabsym.make_model("hydra_joint")
    assert len(str(raised.value)) < 250


def test_config_yaml_can_be_read_whole():
    assert len((PACKAGE / "config.yaml").read_text().splitlines()) <= 250


def test_a_further_seed_of_a_shipped_recipe_trains_as_long_as_the_first():
    seed = {"column_pfn.seed1": {"like": "column_pfn", "seed": 1}}
    plan = planned("rotation", recipes=seed, pretraining_seeds=2)
    assert pretrainings(plan)["column_pfn.seed1"].recipe.trainer.steps == 20_000
    assert models_table(plan).first_seed["column_pfn.seed1"] == "column_pfn"


def test_a_seed_that_differs_in_more_is_not_pooled():
    seed = {"column_pfn.seed1": {"like": "column_pfn", "seed": 1, "trainer": {"steps": 3}}}
    models = models_table(planned("rotation", recipes=seed, pretraining_seeds=2))
    assert models.first_seed["column_pfn.seed1"] == "column_pfn.seed1"


def test_a_users_name_says_nothing_about_the_model():
    own = {"mine": BAYES, "mine_ensemble": BAYES | {"parameters": {"var_smoothing": 1}}}
    own["gru_pfn_causal"] = {"kind": "row_pfn", "recipe": "gru", "readout": "joint"}
    recipes = {"gru": {"like": "hydra_pfn_small", "network": {"layers": 1}}}
    more = {"more_models": ["transformer_pfn_causal", "gru_pfn_causal"]}
    models = models_table(planned(definitions=own, recipes=recipes, sequence=more))
    assert models.loc["mine_ensemble", ["base", "ensemble"]].tolist() == ["mine_ensemble", 0]
    assert models.transformer["gru_pfn_causal"] == "transformer_pfn_small"
    assert set(models.index[models.is_own]) == own.keys()


def test_no_variant_of_ours_counts_as_a_users():
    settings = load_settings({"preset": "standard"})
    ours = [name for name in settings.generated if name.startswith(ROW_NETWORKS)]
    assert len(ours) > 100
    assert not [name for name in ours[::7] if settings.model(name).is_own]


def test_an_untrained_control_waits_for_no_pretraining():
    plan = planned(models="hydra_pfn_small_untrained", published=[], tasks="wine")
    assert {job.step for job in plan.jobs.values()} == {
        "download",
        "initialise",
        "evaluate",
        "time",
    }


def test_two_names_of_one_model_are_computed_once():
    assert list(planned(models="hydra_pfn,hydra_pfn_isolated").models) == ["hydra_pfn"]


def test_quick_takes_every_network_that_ships():
    plan = planned(models="hydra_pfn_causal,hydra_pfn")
    assert (list(plan.models), pretrainings(plan)) == (["hydra_pfn_causal", "hydra_pfn"], {})


def own_network(like, **more):
    own = {"definitions": {"mine": {"kind": "pfn", "recipe": "mine"}}, "models": "mine"}
    settings = load_settings(own, {"recipes": {"mine": {"like": like, "seed": 1}}} | more)
    return start_run(settings, has_gpu=lambda: False)


def test_a_day_of_pretraining_on_a_cpu_is_refused_with_the_remedies():
    remedies = r"a CPU about \d\d hours.*like: transformer_pfn_small.*require_cuda=false"
    with pytest.raises(TabsymError, match=remedies):
        own_network("transformer_pfn").check_pretraining("sequence")
    own_network("transformer_pfn", require_cuda=False).check_pretraining("sequence")
    own_network("transformer_pfn_small").check_pretraining("sequence")


def test_pretraining_begins_with_its_size_beside_the_transformers(tmp_path, capsys):
    short = {"steps": 1, "batch_size": 2, "select": "last"}
    recipe = {"like": "transformer_pfn_small", "trainer": short, "held_out_batches": 1}
    whole = own_network("", recipes={"mine": recipe}, results=tmp_path)
    pretrainings(whole.plan("sequence"))["mine"].run()
    count = tabsym.load_results()["sequence_recipes"].set_index("recipe").parameters
    size = f"has {count['transformer_pfn_small']:,} parameters and"
    said = capsys.readouterr().err
    assert f"mine {size} 1 steps. For comparison, transformer_pfn_small {size} 8,000 steps" in said
