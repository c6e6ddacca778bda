import pandas as pd
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.tree import DecisionTreeClassifier

from tabsym.models.kinds import build_network
from tabsym.networks.loading import seeded
from tabsym.networks.per_task import FeatureTransformer
from tabsym.studies.prior import theory
from tabsym.studies.prior.study import OrbitCheck
from tiny import tiny_settings

SETTINGS = tiny_settings()
ORBIT = OrbitCheck(tasks=6, members=(4, 16))


def test_every_statement_holds_on_our_modules(checkpoints):
    per_task = {name: SETTINGS.model(name).definition for name in ("mlp", "ft_row_affine")}
    trained = {name: checkpoints[name] for name in ("column_pfn", "scalar_pfn")}
    transformer = SETTINGS.recipes["transformer_pfn_small"].network
    table = pd.DataFrame(theory.theory_checks(per_task, transformer, trained, ORBIT))
    assert table[~table.holds].empty
    subjects = table.groupby("statement").subject.unique()
    assert list(subjects["Theorem 1, closure"]) == ["mlp", "ft_row_affine", "transformer_pfn"]
    assert len(subjects["Lemma 2"]) == len(subjects["Theorem 3"]) == 4
    assert table.statement.nunique() == 8


def test_closure_fails_where_features_have_tokens_of_their_own():
    with seeded(0):
        network = FeatureTransformer(8, 2, width=8, heads=2, layers=1)
    moves, is_absorbed = theory.theorem_1("ft_transformer", network)
    assert (moves.holds, is_absorbed.holds) == (True, False)


def test_the_witness_fails_for_an_encoder_that_sees_only_the_mean():
    network = build_network(SETTINGS.recipes["scalar_pfn"].network, seed=0)
    with torch.no_grad():
        network.encoder.squeeze[0].weight[:, 2] = 0  # the variance
    failed = [c.statement for c in theory.lemma_2_and_theorem_3("", [network]) if not c.holds]
    assert failed == ["Lemma 2", "Theorem 3"]


def test_the_change_under_rotation_falls_as_the_root_of_the_members():
    one, _, sixteen, loss = theory.orbit_averaging("", DecisionTreeClassifier(max_depth=1), ORBIT)
    assert one.value / sixteen.value == pytest.approx(4, rel=0.35)
    assert loss.value < 0


def test_an_invariant_model_has_nothing_to_average_away():
    one, *_ = theory.orbit_averaging("", LinearDiscriminantAnalysis(), ORBIT)
    assert one.value < 1e-10
