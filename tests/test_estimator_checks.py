"""scikit-learn's own checks. docs/models.md lists those that a model fails by design."""

from unittest import SkipTest

import numpy as np
import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

import tabsym
from tabsym.models.catalogue import built_in
from tabsym.models.kinds import Definition
from tabsym.networks.checkpoints import published_checkpoint
from tiny import blobs

FEW_EPOCHS = {"max_epochs": 12, "width": 8, "learning_rate": 0.03}
PARAMETERS = {
    "logistic": {},
    "xgboost": {"trees": 5},
    "mlp": FEW_EPOCHS,
    "ft_row_affine": FEW_EPOCHS | {"layers": 1},
    "ft_transformer": FEW_EPOCHS | {"layers": 1},
    "column_pfn": {"members": 3},
    "transformer_pfn_small": {},
    "mamba_pfn_small": {},
    "hydra_pfn_small": {},
    "hydra_pfn_joint_small": {},
    "pfn": {"checkpoint": published_checkpoint("transformer_pfn_small")},
    "hydra_pfn_small_canonical": {},
    "gram_pfn": {},
    "rank_pfn": {},
    "xgboost_tuned": {"trials": 1, "folds": 2, "max_trees": 5},
}
# The joint read-out lets the queries of one call see each other.
ONE_SEQUENCE = {"check_methods_subset_invariance", "check_methods_sample_order_invariance"}
BY_DESIGN = {"hydra_pfn_joint_small": ONE_SEQUENCE}


def failures(model):
    failed = {}
    for estimator, check in estimator_checks_generator(model, mark=None):
        try:
            check(estimator)
        except SkipTest:
            continue
        except Exception as error:
            failed[check.func.__name__] = repr(error)[:300]
    return failed


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_model_fails_only_the_checks_that_it_must(name):
    model = tabsym.make_model(name, **PARAMETERS[name])
    failed = failures(model)
    if name not in BY_DESIGN and built_in().model(name).definition.uses_torch:
        # These two ask for 1e-7, and a float32 product rounds differently in another batch.
        failed = {check: error for check, error in failed.items() if check not in ONE_SEQUENCE}
        X, y = blobs(rows=40)
        together = model.fit(X, y).predict_proba(X)
        np.testing.assert_allclose(
            [model.predict_proba([row])[0] for row in X], together, atol=1e-5
        )
    assert failed.keys() == BY_DESIGN.get(name, set()), failed


def test_so_does_an_orbit_average():
    assert not failures(tabsym.OrbitAverage(tabsym.make_model("logistic"), "rotation", members=2))


def test_every_kind_of_ours_is_checked():
    checked = {built_in().model(name).definition.kind for name in PARAMETERS}
    checked |= {"tabpfn_v2_small", "tabicl_small"}  # in test_small_foundation.py
    assert Definition.kinds().keys() - checked == {"imported", "tabpfn_v2", "tabicl"}
