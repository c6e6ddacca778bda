"""Fed the papers' own numbers, the ledger must find them reproduced; fed others, it must not."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import derived, models_table
from tabsym.reporting.ledger import (
    AT_LEAST,
    EFFECT,
    EQUAL,
    RATIO,
    VERDICTS,
    Claim,
    Evidence,
    above,
    below,
    between,
    headlines,
    within,
    within_factor,
)
from tabsym.studies import summary as across_studies
from tabsym.studies.prior.taxonomy import measured_taxonomy
from tabsym.studies.published import rotation_stds, sequence_scores
from tabsym.studies.rotation import statistics as rotation
from tabsym.studies.sequence import statistics as sequence


def rotation_tables(stds, steps=100_000):
    unit = np.r_[0, stats.zscore(np.arange(10), ddof=1)]
    scores = pd.DataFrame(
        {"task": task, "model": model, "draw": draw, "auroc": 0.8 + std * z - 0.05 * (draw > 0)}
        for (task, model), std in stds.stack().dropna().items()
        for draw, z in enumerate(unit)
    ).assign(study="rotation", protocol="coupled", seed=0, members=1, mean_change=0.0)
    tables = derived("rotation", scores=scores)
    tables["datasets"] = pd.DataFrame({"task": stds.index})
    tables["recipes"] = pd.DataFrame({"recipe": rotation.COLUMN_MODELS, "steps": steps})
    return {f"rotation_{name}": table for name, table in tables.items()}


def judged(tables):
    claims = across_studies.claims(tables)["claims"].set_index("claim")
    return claims[claims.verdict != "not_run"]


PAPER = rotation_stds()
SEPARATED = "tasks on which the two groups are separated"


def test_without_results_every_claim_is_listed_as_not_run():
    claims = across_studies.claims({})["claims"]
    assert list(claims)[:6] == ["paper", "claim", "published", "measured", "verdict", "note"]
    assert claims.paper.value_counts().min() >= 20
    assert claims.claim.is_unique
    assert set(claims.verdict) == {"not_run"} < set(VERDICTS)


def test_the_rotation_papers_table_reproduces_its_claims_but_for_what_we_calibrated():
    claims = judged(rotation_tables(PAPER))
    calibrated = claims.index.str.startswith("xgboost:")
    assert len(claims) == 21
    assert set(claims.verdict[calibrated]) == {"calibrated"}
    assert set(claims.verdict[~calibrated]) == {"reproduced"}


def test_other_numbers_differ_even_where_we_calibrated():
    claims = judged(rotation_tables(PAPER.assign(xgboost=PAPER.xgboost * 30)))
    assert claims.verdict["xgboost: median rotation_std"] == "differs"
    assert claims.verdict[SEPARATED] == "differs"
    assert claims.verdict["mlp: median rotation_std"] == "reproduced"


def test_other_tasks_get_no_verdict():
    for stds in (PAPER.rename(index={"pol": "wine"}), PAPER.drop(index="pol")):
        assert set(judged(rotation_tables(stds)).verdict) == {"not_comparable"}


def test_a_users_table_beside_the_papers_changes_no_verdict():
    with_own = pd.concat([PAPER, PAPER.head(1).rename(index={"credit": "mine"}) * 50])
    pd.testing.assert_frame_equal(judged(rotation_tables(with_own)), judged(rotation_tables(PAPER)))


def test_fewer_rotations_get_no_verdict():
    tables = rotation_tables(PAPER)
    tables["rotation_scores"] = tables["rotation_scores"].query("draw < 3")
    assert set(judged(tables).verdict) == {"not_comparable"}


@pytest.mark.parametrize(("steps", "verdict"), [(20_000, "reproduced"), (300, "not_comparable")])
def test_the_note_says_when_the_scale_differs(steps, verdict):
    claim = judged(rotation_tables(PAPER, steps)).loc[SEPARATED]
    assert claim.verdict == verdict
    assert f"{steps:,} steps against 100,000" in claim.note


def with_full_length_runs(short_steps):
    """The full-length runs have the paper's values, and the others a hundredth of them."""
    full = {name: PAPER[short] for name, short in rotation.FULL_LENGTH.items()}
    short = {name: PAPER[name] / 100 for name in rotation.COLUMN_MODELS}
    tables = rotation_tables(PAPER.assign(**full, **short))
    steps = [short_steps] * 2 + [100_000] * 2
    return tables | {"rotation_recipes": pd.DataFrame({"recipe": [*short, *full], "steps": steps})}


def test_the_full_length_runs_are_judged_in_place_of_shorter_ones():
    claims = judged(with_full_length_runs(short_steps=20_000))
    alone = judged(rotation_tables(PAPER))
    pd.testing.assert_frame_equal(claims.drop(columns="note"), alone.drop(columns="note"))
    assert "Measured on the full-length runs" in claims.note[SEPARATED]
    assert "full-length" not in claims.note["mlp: median rotation_std"] + alone.note[SEPARATED]


def test_runs_that_already_have_the_papers_steps_are_judged_themselves():
    assert judged(with_full_length_runs(short_steps=100_000)).measured[SEPARATED] == 0


def test_a_model_that_did_not_run_is_named_and_never_replaced():
    claims = judged(rotation_tables(PAPER.drop(columns="tabpfn_v2")))
    assert not claims.index.str.contains("tabpfn_v2").any()
    assert "Without tabpfn_v2" in claims.note[SEPARATED]
    without_xgboost = judged(rotation_tables(PAPER.drop(columns="xgboost")))
    assert without_xgboost.verdict[SEPARATED] == "not_comparable"


def of_the_paper(size=""):
    table = sequence_scores().rename(columns={"published_mean": "mean"})
    return table.assign(model=[sequence.as_published(base, size) for base in table.model])


def sequence_tables(summary):
    no_permutations = pd.DataFrame(columns=["task", "model", "members", "kl", "accuracy"])
    return {
        "sequence_summary": summary,
        "sequence_scores": pd.DataFrame({"split": range(16)}),
        "sequence_datasets": summary[["task"]],
        "sequence_recipes": pd.DataFrame(columns=["recipe", "parameters"]),
        "sequence_speed": pd.DataFrame(columns=["model", "status", "device"]),
        "sequence_models": models_table(summary.model),
        "sequence_rcp": no_permutations,
        "sequence_rcp_tasks": no_permutations,
    }


def test_the_largest_size_that_all_three_networks_have_is_judged():
    small, main = of_the_paper("small").eval("mean = mean - 0.05"), of_the_paper()
    claim = "transformer_pfn: mean auroc"
    with_all = judged(sequence_tables(pd.concat([small, main]))).loc[claim]
    assert (with_all.verdict, "at most 3," in with_all.note) == ("reproduced", True)
    two = main[main.model != "hydra_pfn_joint"]
    assert judged(sequence_tables(pd.concat([small, two]))).verdict[claim] == "differs"


def test_the_state_space_papers_table_gives_the_figures_of_its_text():
    claims = judged(sequence_tables(of_the_paper("small")))
    assert set(claims.verdict) == {"reproduced"}
    assert claims.published["Hydra's lead over Mamba in accuracy"].round(3) == 0.036
    assert claims.published["the Transformer's lead over Hydra in AUC"].round(3) == 0.011
    assert claims.note.str.contains(r"at most \d{3},\d{3} parameters").all()


def test_table_1_reports_the_tasks_that_a_model_does_not_take():
    stds = PAPER.assign(transformer_pfn=PAPER.mlp.drop("Bioresponse"))
    table = measured_taxonomy(rotation_tables(stds)).set_index("model")
    assert table.loc["transformer_pfn", ["tasks", "left_out"]].tolist() == [8, "Bioresponse"]
    assert table.rotation_std["column_pfn"] == pytest.approx(0.0311)
    assert table.status["tabicl"] == "not_run"


def test_a_missing_cell_is_never_counted_as_present():
    stds = PAPER.assign(xgboost=PAPER.xgboost.drop("pol"))
    assert "pol" not in set(rotation_tables(stds)["rotation_separation"].task)

    summary = of_the_paper().eval("published_mean = mean")
    means = sequence.overall_means(summary.drop(index=1)).query("metric == 'auroc'")
    mamba = means.set_index("model").loc["mamba_pfn_joint"]
    assert (mamba.tasks, np.isnan(mamba["mean"]), np.isnan(mamba.mean_rank)) == (29, True, True)


def verdict(rule, published, measured, **options):
    claim = Claim("", "", published, lambda _: measured, rule, **options)
    return claim.judged(Evidence({}))["verdict"]


@pytest.mark.parametrize(
    ("rule", "published", "reproduced", "same_direction", "differs"),
    [
        (within(0.01), 0.8, 0.805, None, 0.82),
        (within_factor(2), 12, 7, None, 25),
        (EQUAL, 3, 3, None, 4),
        (above(3), np.nan, 4, None, 3),
        (below(0.05), np.nan, 0.01, None, 0.05),
        (between(0, 2), np.nan, 1, None, -0.5),
        (AT_LEAST.beyond(4.5), 9, 9, 7, 4),
        (EFFECT, -0.03, -0.02, -0.001, 0.02),
        (EFFECT, 4, 6, 1, 0),
        (RATIO, 2.84, 2.0, 1.17, 0.9),
        (within(0.002).beyond(0), -0.0014, -0.001, -0.009, 0.0001),
    ],
)
def test_each_kind_of_rule_can_fail(rule, published, reproduced, same_direction, differs):
    assert verdict(rule, published, reproduced) == "reproduced"
    assert verdict(rule, published, differs) == "differs"
    if same_direction is not None:
        assert verdict(rule, published, same_direction) == "same_direction"


def test_a_decision_needs_the_papers_outcome_and_a_value_near_its_own():
    found = [
        verdict(within(1), 5, value, has_outcome=lambda _, same=same: same)
        for value, same in ((5, True), (9, True), (5, False))
    ]
    assert found == ["reproduced", "same_direction", "differs"]


@pytest.mark.parametrize("basis", ["calibrated", "by_construction"])
def test_what_could_not_have_failed_is_not_counted(basis):
    found = [verdict(EFFECT, 4, value, if_it_holds=basis) for value in (4, 1, -4)]
    assert found == [basis, "differs", "differs"]
    _, text, _ = headlines(pd.DataFrame({"verdict": [*found, "reproduced"], "subject": "speed"}))
    assert "On speed, this run could have refuted 3 of 4 claims. Reproduced: 1." in text


def test_seven_tasks_of_nine_do_not_pass_for_nine():
    stds = PAPER.assign(mlp=PAPER.mlp * np.where(np.arange(9) < 2, 0.1, 1))
    claim = judged(rotation_tables(stds)).loc["mlp: tasks within a factor of 2 of the table"]
    assert (claim.measured, claim.verdict) == (7, "same_direction")


@pytest.mark.parametrize(("gain", "verdict"), [(1e-5, "reproduced"), (0.1, "differs")])
def test_rcp_is_judged_by_the_papers_intervals_over_splits(gain, verdict):
    """The same gain on every set passes a paired test, however small it is."""
    index = pd.MultiIndex.from_product([sequence_scores().task.unique(), [1, 16], range(16)])
    cells = index.to_frame(index=False, name=["task", "members", "split"])
    score = 0.7 + gain * (cells.members > 1) + cells.split / 1000
    cells = cells.assign(model="hydra_pfn_joint", accuracy=score, auroc=score, kl=1 / cells.members)
    claims = judged(
        {
            "sequence_rcp": sequence.rcp_curves(cells),
            "sequence_rcp_tasks": cells.query("split == 0"),
            "sequence_scores": cells,
            "sequence_datasets": cells[["task"]],
            "sequence_models": models_table(cells.model),
        }
    ).filter(like="half-widths", axis=0)
    assert claims.verdict.tolist() == [verdict] * 2
    assert claims.note.str.contains(f"p = {2**-30:.2g}").all()


def test_no_published_loss_is_counted_twice_and_the_rebuilt_prior_stands_apart():
    claims = across_studies.claims({})["claims"]
    of_prior = claims[claims.subject == "our rebuilt prior"]
    assert (of_prior.published.round(4) == 0.6059).sum() == 1
    assert (of_prior.published.round(4) == -0.0014).sum() == 1
    assert set(claims.subject[claims.claim.str.contains("loss")]) == {"our rebuilt prior"}
    assert set(claims.subject[claims.claim.str.contains("rotation_std")]) == {"real tables"}
