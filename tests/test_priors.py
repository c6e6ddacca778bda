import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import entr
from sklearn.ensemble import ExtraTreesClassifier

from small_prior import SMALL_GEOMETRY
from tabsym.priors.mixture import ROTATED_HARD_NEGATIVE, TREE_STUMP, sample_mixture
from tabsym.priors.sampling import sample_batch
from tabsym.settings.recipes import MixturePrior
from tabsym.studies.registry import load_settings

RECIPES = load_settings().recipes
SCALED, V1 = RECIPES["column_pfn"].prior, RECIPES["hydra_pfn_small"].prior
SMALL = MixturePrior(kind="mixture", **SMALL_GEOMETRY)


@pytest.mark.parametrize(
    "prior",
    [SMALL, SCALED, V1, RECIPES["hydra_pfn_causal"].prior],
    ids=["small", "scaled", "v1", "causal"],
)
@given(seed=st.integers(0, 2**32), tasks=st.integers(1, 6))
def test_batches_are_finite_labelled_and_repeatable(prior, seed, tasks):
    batch, again = (sample_batch(prior, tasks, np.random.default_rng(seed)) for _ in range(2))
    rows = batch.labels.shape[1]
    assert batch.features.shape[:2] == (tasks, rows)
    assert rows in prior.rows.sizes
    assert batch.context_rows in [round(share * rows) for share in prior.context_shares]
    assert batch.features.numpy().dtype == np.float32
    assert batch.features.isfinite().all()
    assert ((batch.labels >= 0) & (batch.labels < batch.classes[:, None])).all()
    np.testing.assert_array_equal(batch.features, again.features)
    np.testing.assert_array_equal(batch.labels, again.labels)


@pytest.mark.parametrize(("prior", "published_floor"), [(SMALL, 0.395), (SCALED, 0.383)])
def test_the_mixture_has_the_papers_shares_and_the_calibrated_floor(prior, published_floor):
    batches = [sample_mixture(prior, 50, np.random.default_rng(seed)) for seed in range(20)]
    families = np.concatenate([batch.families for batch in batches])
    floor = np.mean([(entr(b.probabilities) + entr(1 - b.probabilities)).mean() for b in batches])
    np.testing.assert_allclose(np.bincount(families) / 1000, [0.4, 0.4, 0.2], atol=0.04)
    assert floor == pytest.approx(published_floor, abs=0.02)


def test_labels_follow_their_probabilities():
    batch = sample_mixture(SMALL, 1000, np.random.default_rng(0))
    for chosen in (batch.probabilities > 0.8, batch.probabilities < 0.3):
        expected = batch.probabilities[chosen].mean()
        assert batch.labels[chosen].mean() == pytest.approx(expected, abs=0.01)


def test_one_column_decides_a_stump_but_not_a_rotated_one():
    batch = sample_mixture(SMALL, 200, np.random.default_rng(0))
    order = batch.features.argsort(axis=1)
    sides = np.take_along_axis((batch.probabilities > 0.5)[..., None], order, axis=1)
    has_threshold = (np.diff(sides, axis=1).sum(axis=1) <= 1).any(axis=1)
    assert has_threshold[batch.families == TREE_STUMP].all()
    assert has_threshold[batch.families == ROTATED_HARD_NEGATIVE].mean() < 0.1


def test_the_v1_prior_spans_the_published_ranges():
    batches = [sample_batch(V1, 4, np.random.default_rng(seed)) for seed in range(600)]
    classes = np.array([batch.classes[0] for batch in batches])
    widths = [batch.features.shape[2] for batch in batches]
    assert set(classes) == set(range(2, 11))
    assert 0.45 < np.mean(classes == 2) < 0.62
    assert min(widths) == 1
    assert 95 <= max(widths) <= 100
    has_codes = [(batch.features[0] == batch.features[0].round()).all(0).any() for batch in batches]
    assert 0.1 < np.mean(has_codes) < 0.4


def test_v1_labels_can_be_learned_from_the_features():
    gains = []
    for seed in range(40):
        batch = sample_batch(V1, 1, np.random.default_rng(seed))
        (features,), (labels,), split = (
            batch.features.numpy(),
            batch.labels.numpy(),
            batch.context_rows,
        )
        forest = ExtraTreesClassifier(10, random_state=0).fit(features[:split], labels[:split])
        guess = np.mean(labels[split:] == np.bincount(labels[:split]).argmax())
        gains.append(forest.score(features[split:], labels[split:]) - guess)
    assert np.mean(gains) > 0.04
