import json

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.model_selection import cross_val_score

import tabsym
from tabsym.errors import TabsymError
from tabsym.models.kinds import build_network, kind_of
from tabsym.networks.blocks import SetTransformer
from tabsym.networks.checkpoints import load_header, published_checkpoint
from tabsym.networks.loading import seeded
from tabsym.settings.recipes import Recipe
from tabsym.studies.registry import load_settings
from tiny import blobs

STANDARD = load_settings({"preset": "standard"})
PUBLISHED = load_settings().published
MULTICLASS = [name for name in PUBLISHED if STANDARD.recipes[name].prior.max_classes > 2]
PER_TASK = ("mlp", "ft_row_affine", "ft_transformer")


@pytest.mark.parametrize("name", ["logistic", "xgboost", *PER_TASK, *MULTICLASS])
def test_models_learn_from_a_frame_with_named_classes(name):
    features, codes = blobs(rows=300, classes=3)
    order = np.random.default_rng(0).permutation(300)
    frame, labels = pd.DataFrame(features).add_prefix("x"), np.array(["z", "m", "a"])[codes]
    scores = cross_val_score(tabsym.make_model(name), frame.iloc[order], labels[order], cv=2)
    assert scores.mean() > 0.85  # the Bayes accuracy is 0.93


@pytest.mark.parametrize("name", PER_TASK)
def test_per_task_networks_stop_early_and_follow_their_seed(name):
    features, labels = blobs()
    global_state = torch.get_rng_state()
    first, again, other = (
        tabsym.make_model(name, random_state=seed).fit(features, labels) for seed in (0, 0, 1)
    )
    assert first.history_.selected_step < first.history_.step < 4 * first.max_epochs
    np.testing.assert_array_equal(first.predict_proba(features), again.predict_proba(features))
    assert not np.allclose(first.predict_proba(features), other.predict_proba(features))
    assert torch.equal(torch.get_rng_state(), global_state)


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("hydra_pfn", {"features": 101}, "101 features.*at most 100 features"),
        ("transformer_pfn", {"classes": 11, "features": 11}, "11 classes.*at most 10 classes"),
        ("column_pfn", {"classes": 3}, "3 classes.*at most 2 classes"),
        ("tabpfn_v2", {"features": 501}, "501 features.*at most 500 features"),
        ("ft_transformer", {"features": 101}, "101 features.*at most 100 features"),
        ("mlp", {"classes": 1}, "only one class"),
    ],
)
def test_a_table_beyond_a_models_limits_is_refused(checkpoints, name, shape, message):
    parameters = {"checkpoint": checkpoints[name]} if name in checkpoints else {}
    with pytest.raises(TabsymError, match=message):
        tabsym.make_model(name, **parameters).fit(*blobs(**shape))


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("hydra", {}, "Did you mean 'hydra_pfn'"),
        ("xgboost", {"tree": 3}, "Did you mean 'trees'"),
        ("hydra_pfn", {"readout": "isolate"}, "Did you mean 'isolated'"),
        ("hydra_pfn", {"checkpoint": "gone.safetensors"}, r"no checkpoint at gone\.safetensors"),
        (
            "column_pfn",
            {"checkpoint": published_checkpoint("transformer_pfn")},
            "holds a row network",
        ),
    ],
)
def test_make_model_explains_mistakes(name, parameters, message):
    with pytest.raises(TabsymError, match=message):
        tabsym.make_model(name, **parameters).fit(*blobs())


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_checkpoints_come_from_the_standard_recipes(name):
    header, recipe = load_header(published_checkpoint(name)), STANDARD.recipes[name]
    assert Recipe.model_validate(header["recipe"]) == recipe
    assert header.get("training_revision", 1) == kind_of(recipe.network).training_revision


def test_the_state_space_models_are_matched():
    headers = [
        load_header(published_checkpoint(n)) for n in ("mamba_pfn", "mamba2_pfn", "hydra_pfn")
    ]
    sizes = [header["parameters"] for header in headers]
    assert max(sizes) < 1.02 * min(sizes)
    assert len({json.dumps(header["recipe"] | {"network": None}) for header in headers}) == 1


@pytest.mark.parametrize("name", ["mamba_pfn_small", "mamba2_pfn_small", "hydra_pfn_small"])
def test_only_the_joint_readout_depends_on_the_other_queries(name):
    # Also far more context rows than the models were trained on, and more than one span.
    features, labels = blobs(rows=3000)
    order = np.random.default_rng(0).permutation(3000)
    context, queries = order[:2800], features[order[2800:]]

    def moved(readout):
        model = tabsym.make_model(name, readout=readout).fit(features[context], labels[context])
        assert model.score(queries, labels[order[2800:]]) > 0.9
        return np.abs(model.predict_proba(queries)[150:] - model.predict_proba(queries[150:])).max()

    assert moved("isolated") < 1e-5 < moved("joint")


def test_the_class_token_alone_is_the_first_token_of_a_full_pass():
    with seeded(0):
        trunk, tokens = SetTransformer(width=8, heads=2, layers=2, hidden=16), torch.randn(3, 5, 8)
    torch.testing.assert_close(trunk.first_token(tokens), trunk(tokens)[:, 0])


def test_an_untrained_control_has_the_weights_that_pretraining_starts_from():
    start = build_network(STANDARD.recipes["hydra_pfn_small"].network, seed=0).state_dict()
    control = tabsym.make_model("hydra_pfn_joint_small_untrained").fit(*blobs())
    torch.testing.assert_close(control.network_.state_dict(), start, rtol=0, atol=0)
