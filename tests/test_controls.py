"""The controls that test why our results differ from the papers'."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from sklearn.base import BaseEstimator

from analysis import derived
from tabsym.data.splits import make_split
from tabsym.errors import TabsymError
from tabsym.evaluation.cells import Evaluator
from tabsym.evaluation.protocols import SCALES, Cell
from tabsym.models.kinds import build_network
from tabsym.studies.conclusions import conclusions
from tabsym.studies.registry import load_settings
from tabsym.studies.scale import presentation as scale
from tabsym.studies.sequence import label_control
from tabsym.studies.summary import effects
from tiny import blob_dataset

STANDARD = load_settings({"preset": "standard"})
WOBBLE = np.r_[0, stats.zscore(np.arange(10), ddof=1)]


def test_each_protocol_gives_the_model_its_scale():
    seen = []

    class Recorder(BaseEstimator):
        def fit(self, X, y):
            seen.append(X)

        def predict_proba(self, X):
            return np.full((len(X), 2), 0.5)

    table, design = blob_dataset(), STANDARD.rotation.split
    cells = [Cell(0, "rotation", protocol, 0, 0) for protocol in SCALES]
    Evaluator(Recorder(), table, 7, design).predict(cells, "scales")
    usual, raw, smaller, larger = seen
    assert set(map(tuple, raw)) < set(map(tuple, table.features))
    np.testing.assert_allclose([usual, 5 * smaller, larger / 5], [stats.zscore(raw)] * 3, atol=1e-9)
    unscaled = make_split(table, design.model_copy(update={"scaling": "none"}), 7, 0)
    np.testing.assert_equal(unscaled.context, raw)


def test_the_control_has_the_tasks_of_both_rotation_studies():
    assert STANDARD.scale.tasks == STANDARD.rotation.tasks + STANDARD.confirmatory.tasks


def scale_tables(factor_on_new_tasks):
    """Raw columns multiply the column models' spread, and cost them 0.2 once rotated."""
    rows = []
    for task in STANDARD.scale.tasks:
        factor = 50 if task in STANDARD.rotation.tasks else factor_on_new_tasks
        for model in ("mlp", "column_pfn", "scalar_pfn"):
            for protocol in SCALES:
                is_hit = protocol == "raw_columns" and model != "mlp"
                spread, loss = (0.001 * factor, 0.2) if is_hit else (0.001, 0)
                auroc = 0.8 + spread * WOBBLE - loss * (np.arange(11) > 0)
                names = {"task": task, "model": model, "protocol": protocol}
                rows.append(pd.DataFrame({"draw": range(11), "auroc": auroc} | names))
    return derived("scale", scores=pd.concat(rows).assign(seed=0, members=1, mean_change=0.0))


@pytest.mark.parametrize("factor", [4, 0.5])
def test_the_hypotheses_are_tested_on_the_new_tasks_alone(factor):
    tables = scale_tables(factor)
    assert tables["tests"].tasks.tolist() == [13] * 4
    assert tables["tests"].mean_difference.tolist() == pytest.approx([np.log(factor)] * 3 + [0.2])
    assert tables["tests"].p_holm.tolist() == pytest.approx([4 * 2 / 2**13] * 4)
    text = " ".join(scale.findings(tables).sentences)
    assert "9 of 9 on raw columns (median factor 50.0)" in text
    assert text.count("is confirmed") == (4 if factor > 1 else 1)


def test_a_large_spread_is_set_against_the_rotated_score():
    points = scale.spread_and_skill({"scale_medians": scale_tables(4)["medians"]})
    (sentence,) = scale.large_spreads(points["spread_and_skill"])
    assert "2 reach the rotation paper's rotation_std of 0.031" in sentence
    assert sentence.endswith("a rotated AUROC of 0.600, and the best of all 0.800.")


def test_a_snapshot_that_two_runs_share_counts_once():
    snapshots = pd.DataFrame(
        {"model": ["column_pfn", "column_pfn_start", "column_pfn_start"], "step": [100, 100, 150]}
        | {"rotation_std": [0.07, 0.07, 0.03], "rotated_auroc": [0.52, 0.52, 0.7]}
    )
    points = scale.spread_and_skill({"prior_snapshots": snapshots})["spread_and_skill"]
    assert points.step.tolist() == [100, 150]


def test_the_authors_encodings_are_a_linear_label_and_100_over_the_columns():
    usual = STANDARD.recipes["hydra_pfn_scalar_label"].network.model_copy(update={"layers": 1})
    inputs = []
    for settings in (usual, usual.model_copy(update={"feature_scaling": "linear"})):
        network = build_network(settings, seed=0)
        network.blocks[0].register_forward_pre_hook(lambda _, given: inputs.append(given[0]))
        context = torch.tensor([[[-1.0], [1.0], [-1.0], [1.0]]]).expand(1, 4, 4)
        network(context, torch.tensor([[0, 1, 2, 3]]), context[:, :1])
    features, label = network.feature_embedding, network.label_embedding
    for tokens, gain in zip(inputs, (5, 25), strict=True):
        expected = context * gain @ features.weight[:, :4].T + features.bias
        expected += torch.arange(4.0)[:, None] * label.weight.T + label.bias
        torch.testing.assert_close(tokens[:, :4], expected)


def test_the_hand_made_start_is_refused_without_the_lookup():
    with pytest.raises(TabsymError, match="needs the label's lookup"):
        load_settings({"recipes": {"hydra_pfn_small": {"network": {"label_encoding": "scalar"}}}})


def test_paper_has_200_epochs_of_the_authors_batches():
    recipes = load_settings({"preset": "paper"}).recipes
    for name, rows in {"transformer": 1024 * 64, "mamba": 16 * 512, "hydra": 64 * 128}.items():
        recipe = recipes[f"{name}_pfn"]
        assert recipe.rows_seen == 200 * rows * 1024
        assert recipe.trainer.steps == 10 * recipe.trainer.warmup_steps
        assert (recipe.network.label_encoding, recipe.network.feature_scaling) == (
            "scalar",
            "linear",
        )


@pytest.mark.parametrize("level", [0.85, 0.7])
def test_the_labels_control_parts_binary_from_multiclass_sets(level):
    datasets = pd.DataFrame({"task": list("abcdef"), "classes": [2, 2, 2, 3, 4, 10]})
    summary = pd.DataFrame(
        {"task": task, "metric": metric, "model": f"{base}_pfn_joint_{encoding}_label"}
        | {"mean": level - (loss if (base, encoding) == ("mamba", "scalar") else 0)}
        for task, loss in zip("abcdef", [-0.01, 0, 0.01, 0.029, 0.03, 0.031], strict=True)
        for metric in ("auroc", "accuracy")
        for base in ("hydra", "mamba")
        for encoding in ("lookup", "scalar")
    )
    table = label_control.gaps({"summary": summary, "datasets": datasets})["label_control"]
    assert table.change.tolist() == pytest.approx([0, 0.03] * 2)
    sentences = list(label_control.described(table))
    binary, multiclass = sentences[-4:-2]
    assert ("not significant" in binary, "not significant" in multiclass) == (True, False)
    assert {"inconclusive" in sentence.lower() for sentence in sentences} == {level < 0.8}


@pytest.mark.parametrize(
    ("losses", "is_clear"), [([0.02, 0.03, 0.04], True), ([-0.03, 0.03, 0.09], False)]
)
def test_a_finding_says_where_it_stands_that_it_is_not_significant(losses, is_clear):
    scores = pd.DataFrame(
        {"task": task, "draw": draw, "auroc": 0.8 - loss * (draw > 0)}
        for task, loss in zip("abc", losses, strict=True)
        for draw in range(3)
    ).assign(model="xgboost", protocol="coupled", seed=0, members=1, mean_change=0.0)
    own = derived("rotation", scores=scores) | {"datasets": scores[["task"]]}
    tables = {f"rotation_{name}": table for name, table in own.items()}
    tables |= effects(tables) | scale.spread_and_skill({})
    finding, limit, _ = conclusions(tables)["conclusions"].sentence
    assert "changes XGBoost's AUROC by -0.030 (95% interval" in finding
    assert ("not significant" not in finding) == is_clear
    assert "neither confirms nor refutes" in limit
