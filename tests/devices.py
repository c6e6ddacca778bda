"""Every network, trained and read out on a device of the caller's choice.

To check a new network on the `meta` device and on CUDA, add it to RECIPES and MODELS.
"""

from contextlib import contextmanager
from functools import cache

import pytest
import torch

from tabsym.models import per_task, pfn, small_foundation
from tabsym.models.kinds import build_network
from tabsym.models.registry import make_model
from tabsym.studies.registry import load_settings
from tabsym.training.pretraining import pretrain
from tiny import blobs

# Built-in recipes, with the changes to their networks.
ONE_LAYER = {"layers": 1}
RECIPES = {
    "column_pfn": ONE_LAYER,
    "scalar_pfn": ONE_LAYER,
    "transformer_pfn_small": ONE_LAYER,
    "mamba_pfn_small": ONE_LAYER | {"recompute": True},
    "mamba2_pfn_small": ONE_LAYER,
    "hydra_pfn_small": ONE_LAYER | {"recompute": True},
    "gram_pfn": {"exact_rows": 8, "landmarks": 4},  # MODELS covers the exact solver
    "rank_pfn": {"exact_rows": 8, "landmarks": 4, "trees": 3},
    "tabpfn_v2_small": ONE_LAYER,
    "tabicl_small": ONE_LAYER,
}

# Built-in models, with the changes to their parameters. Each read-out has an entry.
ONE_EPOCH = {"max_epochs": 1, "layers": 1}
MODELS = {
    "mlp": ONE_EPOCH,
    "ft_row_affine": ONE_EPOCH,
    "ft_transformer": ONE_EPOCH,
    "column_pfn": {"members": 2},
    "scalar_pfn": {"members": 2},
    "transformer_pfn_small": {},
    "mamba_pfn_small": {},
    "mamba_pfn_joint_small": {},
    "mamba2_pfn_small": {},
    "mamba2_pfn_joint_small": {},
    "hydra_pfn_small": {},
    "hydra_pfn_joint_small": {},
    "gram_pfn": {},
    "rank_pfn": {},
}

# Their packages read them out through numpy, which `meta` cannot stand in for. CUDA can.
PACKAGE_MODELS = {"tabpfn_v2_small": {"estimators": 2}, "tabicl_small": {"estimators": 2}}

every_recipe = pytest.mark.parametrize("name", RECIPES)
every_model = pytest.mark.parametrize("name", MODELS)

ROWS, LABELS = blobs(rows=60, features=4)
CONTEXT, QUERIES = (ROWS[::2], LABELS[::2]), ROWS[1::2]


@cache
def standard_settings():
    return load_settings({"preset": "standard"})


def short_recipe(name, **trainer):
    """One step on short tasks."""
    recipe = standard_settings().recipes[name]
    plain = recipe.plain() | {"held_out_batches": 1}
    plain["network"] |= RECIPES[name]
    plain["prior"] |= {"rows": {"sizes": [40], "weights": [1]}}
    short = {"steps": 1, "batch_size": 2, "micro_batches": 1, "evaluate_every": 1, "select": "last"}
    plain["trainer"] |= short | {"snapshots": []} | trainer
    return type(recipe).model_validate(plain)


def pretrain_on(device, recipe, output, **options):
    pretrain(
        build_network(recipe.network, recipe.seed),
        recipe,
        output,
        device=torch.device(device),
        **options,
    )


def interrupt_and_resume(device, name, output):
    """Two steps, with all the state that a run can have, and an interruption between them."""
    recipe, evaluations = short_recipe(name, steps=2, weight_average=0.5), []

    def validate(_):
        evaluations.append(1)
        if len(evaluations) == 2:
            raise KeyboardInterrupt
        return {}

    with pytest.raises(KeyboardInterrupt):
        pretrain_on(device, recipe, output, validate=validate)
    pretrain_on(device, recipe, output, validate=validate)
    assert len(evaluations) == 3


@contextmanager
def as_best_device(device):
    with pytest.MonkeyPatch.context() as patch:
        for module in (pfn, per_task, small_foundation):
            patch.setattr(module, "best_device", lambda: torch.device(device))
        # Other tests must not find networks of this device in the cache.
        patch.setattr(pfn, "_shared_network", pfn._shared_network.__wrapped__)
        yield


def fitted_on(device, name):
    with as_best_device(device):
        return make_model(name, **(MODELS | PACKAGE_MODELS)[name]).fit(*CONTEXT)


def predictions_on(device, name):
    model = fitted_on(device, name)
    with as_best_device(device):
        return model.predict_proba(QUERIES)
