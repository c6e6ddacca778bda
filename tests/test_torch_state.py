"""A model predicts the same whatever its caller has done to torch, and in any thread."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import torch

from tabsym import make_model
from tabsym.models.pfn import _shared_network
from tiny import blobs

X, Y = blobs(rows=40, features=3)
MODELS = {
    "mlp": {"max_epochs": 3},
    "ft_transformer": {"max_epochs": 3},
    "column_pfn": {"members": 2},
    "transformer_pfn_small": {},
    "mamba_pfn_small": {},
    "hydra_pfn_small_ensemble": {},
    "mamba2_pfn_small_untrained": {},
    "rank_pfn": {},
    "tabpfn_v2_small": {"estimators": 1},
    "tabicl_small": {"estimators": 2},
}


@contextmanager
def default_type(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
        assert torch.get_default_dtype() == dtype
    finally:
        torch.set_default_dtype(torch.float32)


STATES = {
    "float64": partial(default_type, torch.float64),
    "bfloat16": partial(default_type, torch.bfloat16),
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "autocast": partial(torch.autocast, "cpu", torch.bfloat16),
}


def fitted(name, rows=...):
    return make_model(name, **MODELS[name]).fit(X[rows], Y[rows])


@pytest.mark.parametrize("name", MODELS)
def test_the_callers_state_of_torch_changes_nothing(name):
    model = fitted(name)
    expected = model.predict_proba(X)
    for state, entered in STATES.items():
        _shared_network.cache_clear()  # so that the network is built in this state too
        with entered():
            found = [model.predict_proba(X), fitted(name).predict_proba(X)]
        np.testing.assert_allclose(found, [expected] * 2, atol=1e-6, err_msg=state)


@pytest.mark.parametrize("name", MODELS)
def test_threads_that_fit_and_predict_get_what_one_thread_gets(name):
    shared = fitted(name)

    def work(first):
        own = fitted(name, np.s_[first:])
        return np.vstack([model.predict_proba(X[first:]) for model in (shared, own, shared)])

    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(work, range(4)))
    np.testing.assert_allclose(np.vstack(found), np.vstack([*map(work, range(4))]), atol=1e-6)
