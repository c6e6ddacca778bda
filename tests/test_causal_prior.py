"""TabPFN v1's prior, against the distributions of its paper's Table 5."""

import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier
from torch.utils._python_dispatch import TorchDispatchMode

from tabsym.priors.causal_design import draw_design, truncated_normal
from tabsym.priors.causal_mlp import causal_mlp
from tabsym.priors.clusters import clusters
from tabsym.priors.rules import rules
from tabsym.priors.sampling import sample_batch
from tabsym.studies.registry import load_settings

LIMITS = {"max_features": 100, "max_classes": 10}
ONE_BY_ONE, AS_ON_A_GPU = "cpu", "cpu:0"


def test_the_truncated_normal_is_scipys():
    rng = np.random.default_rng(0)
    mean, spread = (stats.loguniform(*ends).rvs(20_000, rng) for ends in ((5, 130), (0.01, 1)))
    expected = stats.truncnorm(-1 / spread, np.inf, mean, mean * spread).rvs(random_state=rng)
    assert stats.ks_2samp(truncated_normal(rng, 5, 130, 20_000), expected).pvalue > 0.01


def test_the_design_has_the_papers_distributions():
    design = draw_design(4000, np.random.default_rng(0), 100, 10, 1.0, 0.0)
    assert stats.chisquare(np.bincount(design.features)[1:]).pvalue > 0.01
    assert np.mean(design.classes == 2) == pytest.approx(1 / 2 + 1 / 18, abs=0.03)
    assert design.dropout.mean() == pytest.approx(0.45, abs=0.02)
    assert design.levels.any(axis=1).mean() == pytest.approx(0.2, abs=0.03)
    assert not design.is_normalised.any()
    for task in (design.of(at) for at in np.flatnonzero(design.is_causal)[:300]):
        observed = task.observed[: task.features + 1]
        assert task.nodes > 2 * task.features
        assert observed.max() < (task.layers - 1) * task.nodes
        assert len(set(observed)) == len(observed)  # so no feature is the target


def gains(tasks):
    """Of extra trees over the commonest class."""
    found = []
    for X, y in tasks:
        forest = ExtraTreesClassifier(8, random_state=0).fit(X[:100], y[:100])
        found.append(forest.score(X[100:], y[100:]) - np.mean(y[100:] == np.bincount(y).argmax()))
    return np.array(found)


def drawn(device, **options):
    X, y = causal_mlp(160, np.random.default_rng(0), tasks=96, device=device, **LIMITS, **options)
    return list(zip(X.numpy(), y.numpy(), strict=True))


def test_padding_for_a_gpu_draws_the_same_kind_of_task():
    alone, together = drawn(ONE_BY_ONE), drawn(AS_ON_A_GPU)
    for X, y in together:
        assert np.isfinite(X).all()
        assert set(y) == set(range(y.max() + 1))
        np.testing.assert_allclose(X.std(axis=0)[X.any(axis=0)], 1, atol=1e-3)
    widths = ([X.any(axis=0).sum() for X, _ in tasks] for tasks in (alone, together))
    assert np.corrcoef(*widths)[0, 1] > 0.9  # both have one design
    assert stats.pearsonr(gains(alone), gains(together)).statistic > 0.25
    assert gains(together).mean() == pytest.approx(gains(alone).mean(), abs=0.04)


def test_candidates_keep_the_tasks_that_can_be_learned():
    assert gains(drawn(ONE_BY_ONE, candidates=2)).mean() > gains(drawn(ONE_BY_ONE)).mean() + 0.03


@pytest.mark.parametrize("prior", [rules, clusters])
def test_the_tasks_that_are_mixed_in_can_be_learned(prior):
    assert (
        gains(prior(160, np.random.default_rng(seed), **LIMITS) for seed in range(30)).mean() > 0.1
    )


def test_drawing_never_waits_for_the_device_and_leaves_torchs_generator_alone():
    class Waits(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            assert function.__name__.split(".")[0] not in ("_local_scalar_dense", "item", "nonzero")
            return function(*arguments, **options or {})

    state = torch.get_rng_state()
    with Waits():
        drawn(AS_ON_A_GPU, candidates=1.5, normalised_share=0.3)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_batch_of_long_tasks_has_fewer_of_them():
    recipe = load_settings().recipes["transformer_pfn_causal"]
    rngs = map(np.random.default_rng, range(12))
    shapes = {sample_batch(recipe.prior, recipe.tasks_at_once, rng).labels.shape for rng in rngs}
    assert (
        {(16, 128), (12, 256), (6, 512)}
        <= shapes
        <= {(16, 128), (12, 256), (6, 512), (3, 1024), (1, 2000)}
    )


def test_paper_has_the_prior_without_our_additions():
    for name in ("transformer_pfn", "mamba_pfn", "mamba2_pfn", "hydra_pfn"):
        prior = load_settings({"preset": "paper"}).recipes[name].prior.plain()
        assert (prior["kind"], prior.keys() - {"rows", "context_shares", *LIMITS}) == (
            "causal_mlp",
            {"kind"},
        )


@pytest.mark.parametrize("entries", [1, 999, 2**16])
def test_clusters_drawn_in_parts_equal_those_drawn_at_once(monkeypatch, entries):
    def tasks(entries):
        monkeypatch.setattr("tabsym.priors.clusters.ENTRIES_AT_ONCE", entries)
        return [clusters(300, np.random.default_rng(seed), **LIMITS) for seed in range(20)]

    np.testing.assert_equal(tasks(entries), tasks(2**40))
