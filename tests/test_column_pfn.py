import numpy as np
import pytest
import torch
from scipy import stats
from torch.nn import functional

import small_prior
from tabsym.models.kinds import build_network
from tabsym.studies.registry import load_settings
from tabsym.training.pretraining import held_out_batches, query_loss

RECIPES = load_settings().recipes
PUBLISHED_PARAMETERS = {"column_pfn": 912_130, "scalar_pfn": 915_202}
both_networks = pytest.mark.parametrize("name", PUBLISHED_PARAMETERS)


def network(name):
    return build_network(RECIPES[name].network, seed=0)


def task():
    generator = torch.Generator().manual_seed(0)
    table = torch.randn(2, 30, 6, generator=generator, dtype=torch.float64)
    return table[:, :20], torch.randint(2, (2, 20), generator=generator), table[:, 20:]


def test_the_sizes_are_the_papers():
    counts = {n: sum(p.numel() for p in network(n).parameters()) for n in PUBLISHED_PARAMETERS}
    assert counts == pytest.approx(PUBLISHED_PARAMETERS, rel=0.05)
    assert counts["column_pfn"] == pytest.approx(counts["scalar_pfn"], rel=0.01)


@both_networks
def test_no_parameter_is_idle(name):
    model = network(name).double()
    model(*task()).square().sum().backward()
    # A parameter that cancels out, like a key's bias, has a gradient of rounding error: 1e-18.
    idle = [key for key, p in model.named_parameters() if (p.grad.abs() < 1e-15).any()]
    assert idle == []


@torch.no_grad()
def test_the_encoder_is_lemma_2s_mlp_averaged_over_the_cells():
    encoder, (context, labels, _) = network("column_pfn").double().encoder, task()
    c, y = context[1, :, 4], 2.0 * labels[1] - 1
    variance = (c**2).mean() - c.mean() ** 2
    cells = torch.stack([c, y, c.mean().expand(20), variance.expand(20), c * y], dim=1)
    expected = encoder.second(functional.gelu(encoder.first(cells))).mean(dim=0)
    torch.testing.assert_close(encoder(context, labels)[1, 4], expected)


@both_networks
@torch.no_grad()
def test_rows_and_columns_have_no_order_but_the_axes_matter(name):
    model, (context, labels, queries) = network(name).double(), task()
    expected = model(context, labels, queries)
    torch.testing.assert_close(model(context.flip(1, 2), labels.flip(1), queries.flip(2)), expected)
    rotation = torch.tensor(stats.ortho_group.rvs(6, random_state=0))
    assert (model(context @ rotation, labels, queries @ rotation) - expected).abs().max() > 1e-3


def test_an_untrained_network_starts_near_chance():
    (batch,) = held_out_batches(RECIPES["column_pfn"].prior, 1)
    assert query_loss(network("column_pfn"), batch).item() == pytest.approx(np.log(2), abs=0.05)


def test_column_pfn_beats_tuned_logistic_regression_on_the_small_prior():
    ours, logistic = small_prior.compare(steps=1200, batches=40)
    assert stats.ttest_rel(ours, logistic, alternative="less").pvalue < 0.01
