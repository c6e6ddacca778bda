import numpy as np
import pandas as pd
import pytest

from analysis import models_table
from tabsym.studies import summary as across_studies
from tabsym.studies.prior import preregistration
from tabsym.studies.prior import statistics as prior
from tabsym.studies.prior.preregistration import COLUMN, CONTROL, SCALAR


def runs_and_curves(experiment, losses):
    """`losses` gives each recipe's held-out loss by step."""
    runs = pd.DataFrame(
        {"recipe": recipe, "encoder": recipe.split("_")[0], "steps": max(curve)}
        for recipe, curve in losses.items()
    ).assign(experiment=experiment, geometry="scaled", learning_rate=3e-4, parameters=1)
    curves = pd.DataFrame(
        {"model": recipe, "step": step, "held_out_loss": loss, "train_loss": loss - 0.002}
        for recipe, curve in losses.items()
        for step, loss in curve.items()
    )
    return runs, curves


def gates(column, scalar):
    steps = (1000, 50_000, 100_000)
    losses = {"column_pfn": column, "scalar_pfn": scalar}
    by_step = {name: dict(zip(steps, [0.69, *ends], strict=True)) for name, ends in losses.items()}
    floors = pd.DataFrame([{"geometry": "scaled", "family": "mixture", "monte_carlo": 0.383}])
    plateaus = prior.plateaus(*runs_and_curves("scaled", by_step), floors)
    return plateaus, preregistration.gates(plateaus)


def test_the_papers_losses_give_the_papers_gates():
    plateaus, table = gates((0.6096, 0.6059), (0.6119, 0.6105))
    assert table.outcome.tolist() == ["fail", "pass", "fail", "fail"]
    np.testing.assert_allclose(table.value, table.published_value)
    assert plateaus.above_floor[0] == pytest.approx(0.223, abs=1e-3)
    assert plateaus.train_gap[0] == pytest.approx(0.002)


def test_the_full_length_runs_are_judged_apart_from_the_shorter_ones():
    losses = {
        "column_pfn": {10_000: 0.52, 20_000: 0.50},
        "scalar_pfn": {10_000: 0.53, 20_000: 0.52},
        "column_pfn_full": {10_000: 0.69, 50_000: 0.6096, 100_000: 0.6059},
        "scalar_pfn_full": {10_000: 0.69, 50_000: 0.6119, 100_000: 0.6105},
    }
    floors = pd.DataFrame([{"geometry": "scaled", "family": "mixture", "monte_carlo": 0.383}])
    recipes, curves = runs_and_curves("", losses)
    table = prior.full_length(recipes, curves, floors)
    assert table.best.tolist() == table.published_best.tolist()
    judged = preregistration.gates(table)
    np.testing.assert_allclose(judged.value, judged.published_value)

    plateaus = prior.plateaus(recipes[:2].assign(experiment="scaled"), curves, floors)
    tables = {
        "prior_recipes": recipes,
        "prior_plateaus": plateaus,
        "prior_gates": preregistration.gates(plateaus),
        "prior_full_length": table,
        "prior_full_length_gates": judged,
    }
    claims = across_studies.claims(tables)["claims"].set_index("claim").verdict
    assert claims["scalar_pfn: best held-out loss"] == "reproduced"
    assert claims[claims.index.str.startswith("gate")].tolist() == ["reproduced"] * 3

    short_only = prior.full_length(recipes[:2], curves, floors)
    assert set(preregistration.gates(short_only).outcome) == {"not_run"}


def test_the_gates_can_pass():
    assert set(gates((0.52, 0.50), (0.53, 0.52))[1].outcome) == {"pass"}


def test_runs_are_compared_where_the_shortest_ends():
    losses = {"column_pfn": {5: 0.6, 10: 0.5, 20: 0.1}, "column_pfn_large": {5: 0.4, 10: 0.55}}
    table = prior.at_matched_steps("capacity", *runs_and_curves("capacity", losses))
    assert table[["step", "best", "final"]].to_numpy().tolist() == [[10, 0.5, 0.5], [10, 0.4, 0.55]]


def outcomes(drops, aurocs=(0.8, 0.8)):
    aurocs = dict(zip((COLUMN, SCALAR), aurocs, strict=True))
    summary = pd.DataFrame(
        {"task": task, "model": model, "auroc_drop": drop, "auroc": aurocs.get(model, 0.9)}
        for model, of_model in drops.items()
        for task, drop in enumerate(of_model)
    ).assign(protocol="coupled", members=1)
    return preregistration.hypotheses(summary).outcome.tolist()


LARGE, SMALL = np.linspace(0.02, 0.04, 9), np.linspace(0.001, 0.009, 9)
YES, NO, OPEN = "supported", "rejected", "not_run"


@pytest.mark.parametrize(
    ("drops", "aurocs", "expected"),
    [
        ({COLUMN: LARGE, SCALAR: SMALL, CONTROL: SMALL}, (0.8, 0.8), [YES, YES, YES, "B-pass"]),
        ({COLUMN: LARGE, SCALAR: SMALL, CONTROL: LARGE}, (0.8, 0.8), [YES, NO, YES, "B-mixed"]),
        ({COLUMN: LARGE, SCALAR: SMALL}, (0.7, 0.8), [YES, OPEN, NO, "B-mixed-2"]),
        ({COLUMN: LARGE, SCALAR: SMALL}, (0.8, 0.8), [YES, OPEN, YES, OPEN]),
        ({COLUMN: SMALL, SCALAR: LARGE}, (0.8, 0.8), [NO, OPEN, YES, "B-fail"]),
        ({COLUMN: SMALL / 2, SCALAR: -SMALL}, (0.8, 0.8), [NO, OPEN, YES, "B-fail"]),  # too small
        ({COLUMN: LARGE[:3], SCALAR: SMALL[:3]}, (0.8, 0.8), [NO, OPEN, YES, "B-fail"]),  # p = 0.25
        ({COLUMN: LARGE}, (0.8, 0.8), [OPEN] * 4),
    ],
)
def test_the_hypotheses_and_their_rubric(drops, aurocs, expected):
    assert outcomes(drops, aurocs) == expected


def test_h2_looks_only_at_the_tasks_on_which_tabpfn_drops():
    column, control = [0.5, 0.5, 0.01], [0.0, 0.0, 0.02]
    assert outcomes({COLUMN: column, SCALAR: [0, 0, 0], CONTROL: control})[1] == NO
    assert outcomes({COLUMN: column, SCALAR: [0, 0, 0], CONTROL: [0, 0, 0]})[1] == OPEN


def test_snapshots_and_the_finished_model_make_one_curve():
    models = ["column_pfn@1", "column_pfn@30", "column_pfn", "transformer_pfn"]
    summary = pd.DataFrame({"model": models, "task": "t", "auroc": [0.5, 0.6, 0.8, 0.9]})
    recipes = pd.DataFrame({"recipe": models[2:], "encoder": ["column", ""], "selected_step": 300})
    summary = summary.assign(rotation_std=[0.06, 0.02, 0.01, 0], mean_change=0.0, auroc_drop=0.1)
    curves = pd.DataFrame({"step": [1, 30, 300], "held_out_loss": [0.6459, 0.5659, 0.5]})
    measured = {"recipes": recipes, "curves": curves.assign(model="column_pfn")}
    table = prior.along_pretraining(summary, measured | {"models": models_table(models)})
    assert list(zip(table.step, table.auroc, strict=True)) == [(1, 0.5), (30, 0.6), (300, 0.8)]

    (halfway,) = prior.at_the_papers_loss(table).itertuples()  # which is 0.6059
    found = halfway.step, halfway.rotation_std, halfway.rotated_auroc
    assert found == pytest.approx((15.5, 0.04, 0.45))
    assert prior.at_the_papers_loss(table[1:]).empty
    assert prior.at_the_papers_loss(table[:1]).empty
