import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import MinMaxScaler

from tabsym.data.splits import make_split
from tabsym.evaluation.cells import Evaluator
from tabsym.evaluation.metrics import change, score_predictions, scores
from tabsym.evaluation.protocols import SCALES, Cell
from tabsym.models.kinds import Imported
from tabsym.models.registry import build_model
from tabsym.models.subcontexts import SubcontextAverage
from tabsym.studies.registry import load_settings
from tabsym.symmetries import SYMMETRIES, Shape, element_of_draw
from tiny import blob_dataset

DESIGN = load_settings().rotation.split
ROTATION_PROTOCOLS = ["coupled", "fixed_subcontext", "zero_rotation"]
SUBCONTEXTS = {"members": 3, "sizes": [50], "weights": [1]}


def predictions(model, cells, **options):
    return Evaluator(model, blob_dataset(classes=3), 77, DESIGN, **options).predict(cells, "test")


def largest_change(model, symmetry, protocol):
    cells = [Cell(0, symmetry, protocol, draw, 0) for draw in range(4)]
    return score_predictions(predictions(model, cells)).max_change.max()


def with_subcontexts(model, members=4):
    return SubcontextAverage(model, members=members, sizes=[30, 50], weights=[1, 1])


@pytest.mark.parametrize("symmetry", SYMMETRIES)
@pytest.mark.parametrize(
    ("model", "broken"),
    [
        (LinearDiscriminantAnalysis(), None),
        (GaussianNB(), "rotation"),
        (SGDClassifier("log_loss", shuffle=False, max_iter=2, tol=None, alpha=0.1), "row_order"),
    ],
    ids=["lda", "naive_bayes", "sgd"],
)
def test_models_break_the_symmetries_that_they_are_known_to(model, broken, symmetry):
    moved = largest_change(model, symmetry, "coupled")
    assert moved > 1e-2 if symmetry == broken else moved < 1e-6


@pytest.mark.parametrize(
    ("model", "moves_under"),
    [
        (with_subcontexts(LinearDiscriminantAnalysis()), {"coupled", "zero_rotation"}),
        (GaussianNB(), {"coupled", "fixed_subcontext"}),
    ],
    ids=["resampling only", "rotation only"],
)
def test_the_controls_separate_rotation_from_resampling(model, moves_under):
    moved = {p for p in ROTATION_PROTOCOLS if largest_change(model, "rotation", p) > 1e-6}
    assert moved == moves_under


def test_the_seed_is_held_under_a_symmetry_and_renewed_in_the_zero_control():
    forest = RandomForestClassifier(5)
    assert largest_change(forest, "query_batch", "coupled") == 0
    assert largest_change(forest, "rotation", "zero_rotation") > 0.1


def test_a_cell_is_the_papers_protocol_step_by_step():
    split = make_split(blob_dataset(classes=3), DESIGN, 77, 0)
    rotation = element_of_draw("rotation", Shape(140, 5, 3), 77, 3).matrix
    model = with_subcontexts(GaussianNB()).set_params(random_state=[9, 77, 3, 2])
    model.fit(split.context @ rotation, split.labels)
    cell = Cell(0, "rotation", "coupled", 3, 2)
    found = predictions(with_subcontexts(GaussianNB()), [cell], member_seed=9).iloc[-1]
    expected = model.predict_proba(split.queries @ rotation).ravel()
    np.testing.assert_allclose(found.probabilities, expected, atol=1e-7)


def test_the_sweep_equals_separate_runs_and_costs_no_more_fits(monkeypatch):
    cells, fit, fits = [Cell(0, "rotation", "coupled", 1, 0)], GaussianNB.fit, []
    monkeypatch.setattr(GaussianNB, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    swept = predictions(with_subcontexts(GaussianNB(), 5), cells, members=(1, 2, 50))
    assert (swept.members.tolist(), len(fits)) == ([1, 2, 5], 5)
    alone = predictions(with_subcontexts(GaussianNB(), 2), cells).iloc[-1]
    np.testing.assert_array_equal(swept.probabilities[1], alone.probabilities)


def test_cells_do_not_depend_on_each_other():
    model = with_subcontexts(RandomForestClassifier(2), 2)
    cells = [
        Cell(s, "rotation", p, d, 0) for s in (0, 1) for d in (0, 1) for p in ROTATION_PROTOCOLS
    ]
    one_by_one = pd.concat([predictions(model, [cell]) for cell in reversed(cells)])
    expected = score_predictions(predictions(model, cells))
    pd.testing.assert_frame_equal(score_predictions(one_by_one), expected, check_exact=True)


def test_rotations_are_haar_on_the_whole_orthogonal_group():
    draws = np.array(
        [element_of_draw("rotation", Shape(1, 3, 2), 5, d).matrix for d in range(1, 801)]
    )
    np.testing.assert_allclose(draws @ draws.transpose(0, 2, 1), [np.eye(3)] * 800, atol=1e-12)
    assert np.mean(np.linalg.det(draws) < 0) == pytest.approx(0.5, abs=0.06)
    # Archimedes: a coordinate of a random point on the sphere is uniform.
    assert stats.kstest(draws[:, 0, 0], stats.uniform(-1, 2).cdf).pvalue > 0.01


@given(classes=st.integers(2, 6), levels=st.sampled_from([3, 10**6]), seed=st.integers(0, 999))
def test_scores_are_scikit_learns_with_and_without_ties(classes, levels, seed):
    rng = np.random.default_rng(seed)
    labels = np.r_[np.arange(classes), rng.integers(classes, size=40)]
    weights = rng.integers(1, levels + 1, (len(labels), classes))
    chances = weights / weights.sum(axis=1, keepdims=True)
    given_as = chances[:, 1] if classes == 2 else chances
    assert scores(labels, chances) == pytest.approx(
        {
            "auroc": reference.roc_auc_score(labels, given_as, multi_class="ovo"),
            "accuracy": reference.accuracy_score(labels, chances.argmax(axis=1)),
            "log_loss": reference.log_loss(labels, chances),
            "brier": reference.brier_score_loss(labels, given_as),
        }
    )


def test_the_change_against_draw_zero():
    before, after = np.array([[0.5, 0.5], [1.0, 0.0]]), np.array([[0.2, 0.8], [0.9, 0.1]])
    divergence = stats.entropy(before, after, axis=1).mean()
    assert change(before, after) == pytest.approx(
        {"mean_change": 0.2, "max_change": 0.3, "kl": divergence}
    )


def test_each_split_and_draw_zero_is_made_once_in_whatever_order_the_cells_come(monkeypatch):
    made, fits, fit = [], [], GaussianNB.fit
    monkeypatch.setattr(GaussianNB, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    monkeypatch.setattr(
        "tabsym.evaluation.cells.make_split",
        lambda *arguments: made.append(1) or make_split(*arguments),
    )
    protocols = [*SCALES, "zero_rotation"]
    cells = [Cell(s, "rotation", p, d, 0) for d in (0, 1) for p in protocols for s in (0, 1)]
    found = predictions(GaussianNB(), cells)
    assert (len(made), len(fits)) == (2 * 4, 2 * (4 + 5))
    assert list(found[list(Cell._fields)].itertuples(index=False)) == cells
    for cell, probabilities in zip(cells, found.probabilities, strict=True):
        alone = predictions(GaussianNB(), [cell]).probabilities[0]
        np.testing.assert_array_equal(probabilities, alone)


@pytest.mark.parametrize("wrappers", [{}, {"ensemble": 4}, {"subcontexts": SUBCONTEXTS}])
def test_a_users_model_that_overwrites_its_table_spoils_no_other_fit(wrappers):
    def predicted(copy):
        steps = [("scale", MinMaxScaler(copy=copy)), ("bayes", GaussianNB())]
        own = Imported(kind="imported", path="sklearn.pipeline:Pipeline", **wrappers)
        model = build_model(own, None, columns=list("abcde"), parameters={"steps": steps})
        cells = [Cell(0, "rotation", p, d, 0) for d in (0, 1) for p in ROTATION_PROTOCOLS]
        return np.stack(predictions(model, cells).probabilities)

    np.testing.assert_array_equal(predicted(copy=False), predicted(copy=True))
