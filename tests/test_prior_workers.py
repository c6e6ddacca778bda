"""Workers draw batches ahead, and the batches do not depend on them."""

import os

import numpy as np
import pytest
import torch

from tabsym.priors import causal_mlp, clusters, rules, sampling
from tabsym.priors.batch import draw_rows
from tabsym.settings.recipes import Recipe
from tabsym.studies.registry import load_settings
from tabsym.training.batches import TrainingBatches

AS_ON_A_GPU, STEPS = "cpu:0", 4
LIMITS = {"max_features": 100, "max_classes": 10}


def short_recipe(prior=None):
    plain = load_settings().recipes["transformer_pfn"].plain()
    geometry = {"rows": {"sizes": [20, 30], "weights": [1, 1]}, "context_shares": [0.5]}
    plain["prior"] = (prior or plain["prior"]) | geometry
    plain["trainer"] |= {"steps": STEPS, "batch_size": 12}
    return Recipe.model_validate(plain)


def taken(recipe, device, workers):
    batches = TrainingBatches(recipe, device, workers)
    found = [batches.take(index) for index in range(1, STEPS)]  # as a resumed run does
    batches._ahead = None  # ends the workers
    return found


def tasks_in_turn(recipe, index, device):
    """The three priors, called by hand with one generator."""
    rng = np.random.default_rng([0, recipe.seed, index])
    rows, _ = draw_rows(recipe.prior, rng)
    clouds, tables, graphs = rng.multinomial(12, [0.15, 0.15, 0.7])
    tasks = [clusters.clusters(rows, rng, **LIMITS) for _ in range(clouds)]
    tasks += [rules.rules(rows, rng, **LIMITS) for _ in range(tables)]
    own = {"narrowness": 2, "candidates": 1.5, "normalised_share": 0.3}
    drawn = causal_mlp.causal_mlp(rows, rng, tasks=graphs, device=device, **LIMITS, **own)
    return [*tasks, *zip(*drawn, strict=True)]


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("device", ["cpu", AS_ON_A_GPU])
def test_a_batch_has_the_tasks_of_its_priors_in_turn(device, workers):
    recipe = short_recipe()
    for index, batch in enumerate(taken(recipe, device, workers), start=1):
        expected = tasks_in_turn(recipe, index, device)
        for X, y, (features, labels) in zip(batch.features, batch.labels, expected, strict=True):
            np.testing.assert_array_equal(X[:, : features.shape[1]], features)
            np.testing.assert_array_equal(y, labels)
            assert not X[:, features.shape[1] :].any()


def test_beside_a_gpu_the_trainer_draws_only_the_causal_tasks(monkeypatch):
    drawn_here, draw = [], sampling._draw

    def recorded(source, *arguments):
        drawn_here.append(source.path.rpartition(":")[2])  # a worker appends to its own copy
        return draw(source, *arguments)

    monkeypatch.setattr(sampling, "_draw", recorded)
    taken(short_recipe(), AS_ON_A_GPU, workers=1)
    assert set(drawn_here) == {"causal_mlp"}
    taken(short_recipe(), AS_ON_A_GPU, workers=0)
    assert set(drawn_here) == {"causal_mlp", "clusters", "rules"}


def where_it_was_drawn(rows, rng, *, device):
    assert device == AS_ON_A_GPU
    return torch.zeros(rows, 1), torch.full((rows,), os.getpid())


def test_a_users_prior_that_takes_a_device_gets_it_with_workers_too():
    recipe = short_recipe({"kind": "imported", "path": f"{__name__}:where_it_was_drawn"})
    batch, *_ = taken(recipe, AS_ON_A_GPU, workers=1)
    assert (batch.labels == os.getpid()).all()
