import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate
from scipy.special import entr, expit

from tabsym.networks.checkpoints import published_checkpoint
from tabsym.networks.column_pfn import ColumnPFN
from tabsym.networks.loading import load_network
from tabsym.networks.row_pfn import RowPFN
from tabsym.priors.mixture import STUMP_SHARPNESS
from tabsym.priors.stump_posterior import stump_predictive
from tabsym.studies.prior.floors import oracle_floors, stump_losses
from tabsym.studies.prior.statistics import stump_risk, summarise_floors
from tabsym.studies.prior.study import Floors, StumpRisk
from tabsym.studies.registry import load_settings

SMALL = load_settings().recipes["column_pfn_small"].prior


def floors(resamples):
    entropies = oracle_floors(SMALL, Floors(tasks=1200, resamples=resamples))
    return summarise_floors(entropies.assign(geometry="small")).set_index("family")


@pytest.mark.parametrize("resamples", [50, 200])
def test_the_estimator_sits_one_over_2k_below_the_exact_floor(resamples):
    mixture = floors(resamples).loc["mixture"]
    assert mixture.tasks == 1200
    assert mixture.bias == pytest.approx(-1 / (2 * resamples), rel=0.2)


def test_the_exact_floor_of_stumps_is_the_integral_over_sharpness():
    total, _ = integrate.quad(lambda a: entr(expit(a)) + entr(expit(-a)), *STUMP_SHARPNESS)
    stumps = floors(200).loc["tree_stump"]
    error = stumps["std"] / stumps.tasks**0.5
    assert stumps.exact == pytest.approx(total / np.ptp(STUMP_SHARPNESS), abs=3 * error)


def on_a_grid(context, labels, queries):
    """Every stump of a fine grid, weighted by its likelihood."""
    thresholds = np.linspace(-1, 1, 2001)[1::2, None, None]
    sharpness = np.linspace(*STUMP_SHARPNESS, 41)[1::2]
    slopes = np.r_[sharpness, -sharpness][:, None, None, None]

    def chances(rows):  # (slopes, thresholds, rows, features)
        return expit(slopes * np.where(rows > thresholds, 1, -1))

    fitted = chances(context)
    likelihood = np.where(labels[:, None], fitted, 1 - fitted).prod(axis=2, keepdims=True)
    return (likelihood * chances(queries)).sum(axis=(0, 1, 3)) / likelihood.sum()


@given(st.integers(0, 2**32), st.integers(0, 9), st.integers(1, 3))
def test_the_stump_posterior_equals_a_sum_over_a_grid(seed, rows, features):
    rng = np.random.default_rng(seed)
    # Two decimals put every value between the grid's thresholds, and give some ties.
    context, queries = (rng.normal(size=(n, features)).round(2) for n in (rows, 5))
    labels = rng.integers(2, size=rows)
    expected = on_a_grid(context, labels, queries)
    np.testing.assert_allclose(stump_predictive(context, labels, queries), expected, atol=1e-4)


def test_a_long_context_of_constant_columns_does_not_overflow():
    labels = np.ones(4000, dtype=int)
    context = np.full((4000, 2), 5.0)
    chances = stump_predictive(context, labels, np.array([[5.0, 5.0], [-5.0, -5.0]]))
    most = expit(STUMP_SHARPNESS[1])
    np.testing.assert_allclose(chances, [most, 1 - most], atol=1e-3)


def test_no_model_beats_the_bayes_risk_which_falls_to_the_floor():
    kinds = {"column_pfn": ColumnPFN, "scalar_pfn": ColumnPFN, "transformer_pfn": RowPFN}
    networks = {
        name: load_network(published_checkpoint(name), kind, torch.device("cpu"))
        for name, kind in kinds.items()
    }
    settings = StumpRisk(tasks=120, features=10, queries=32, context_rows=(8, 32, 512))
    risks = stump_risk(stump_losses(networks, settings)).set_index(["model", "context_rows"])

    assert (risks.excess_high.drop(["oracle", "bayes"]) > 0).all()
    assert risks.excess["column_pfn", 32] < 0.1  # so the bound has something to bite on
    unavoidable = -risks.excess["oracle"]
    assert unavoidable[8] > unavoidable[32] > 4 * unavoidable[512] > 0
