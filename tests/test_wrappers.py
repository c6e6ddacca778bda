"""Canonical and OrbitAverage give the bare model's quality, or refuse with the reason."""

import inspect
import pickle
import warnings

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import (
    KNeighborsClassifier,
    KNeighborsTransformer,
    RadiusNeighborsClassifier,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier
from sklearn.svm import SVC
from sklearn.utils import all_estimators, get_tags
from sklearn.utils.validation import has_fit_parameter
from xgboost import XGBClassifier

from tabsym import Canonical, OrbitAverage, TabsymError

pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(0)
CODES = np.arange(120) % 3
X = np.abs(RNG.normal(size=(120, 4)) + 7 * np.eye(4)[CODES])
y, VALUES = np.array([7, 2, 5])[CODES], X @ [1, 2, 3, 0.5] + RNG.uniform(size=120)
WEIGHTS = RNG.exponential(size=120) * (1 + 20 * (CODES == 0))
BLURRED = X + 5 * RNG.normal(size=X.shape)
EXACT = LogisticRegression(tol=1e-10, max_iter=1000)
WRAPPERS = {
    "canonical": Canonical,
    "rows": lambda model: OrbitAverage(model, "row_order", 2),
    "columns": lambda model: OrbitAverage(model, "column_order", 2),
    "labels": lambda model: OrbitAverage(model, "label_order", 2),
}
wrappers = pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
QUICK = {"random_state": 0, "n_estimators": 5, "max_subpopulation": 50, "n_components": 1}
QUICK |= {"radius": 6.0, "Cs": 2, "hidden_layer_sizes": 20, "learning_rate_init": 0.05}
# These fit only a table of one column, or several targets.
MISFITS = ("Isotonic", "MultiOutput", "MultiTask", "ClassifierChain", "RegressorChain")


def quick(kind):
    """An instance that fits quickly, or None if it needs more than an inner model."""
    inner = GaussianNB() if issubclass(kind, ClassifierMixin) else Ridge()
    accepted = inspect.signature(kind).parameters
    needed = {name for name, one in accepted.items() if one.default is one.empty}
    given = {name: value for name, value in QUICK.items() if name in accepted}
    if "estimator" in needed or kind is SelfTrainingClassifier:
        given["estimator"] = inner
    if "estimators" in needed:
        given["estimators"] = [("inner", inner)]
    return kind(**given) if needed <= given.keys() else None


with warnings.catch_warnings(action="ignore"):  # of deprecated ones
    MODELS = [model for _, kind in all_estimators() if (model := quick(kind)) is not None]
SUPERVISED = [one for one in MODELS if isinstance(one, ClassifierMixin | RegressorMixin)]


@pytest.mark.parametrize("model", SUPERVISED, ids=lambda model: type(model).__name__)
def test_each_of_scikit_learns_models_keeps_its_quality_tags_and_signature(model):
    name, tags = type(model).__name__, get_tags(model)
    target = VALUES
    if is_classifier(model):
        target = y == 7 if "Threshold" in name else y
    if name.startswith(MISFITS):
        for wrap in WRAPPERS.values():
            with pytest.raises(TabsymError, match=r"takes (one target|a classifier)"):
                wrap(model).fit(X, np.c_[target, target])
        return
    bare = clone(model).fit(X[:90], target[:90])
    least = bare.score(X[90:], target[90:]) - 0.07
    if "random_state" in model.get_params() and not is_classifier(model):
        # A new order of the rows acts on a random model as a new seed does.
        others = (clone(model).set_params(random_state=seed) for seed in range(3))
        scores = [one.fit(X[:90], target[:90]).score(X[90:], target[90:]) for one in others]
        least = min(scores) - 0.07
    averages = is_classifier(model) and hasattr(bare, "predict_proba") and "Threshold" not in name
    for wrap in WRAPPERS.values():
        wrapped = wrap(model)
        assert has_fit_parameter(wrapped, "sample_weight") == has_fit_parameter(
            model, "sample_weight"
        )
        if wrap is not Canonical and not averages:
            with pytest.raises(TabsymError, match=r"takes a classifier|predict_proba|of its own"):
                wrapped.fit(X, target)
            continue
        assert wrapped.fit(X[:90], target[:90]).score(X[90:], target[90:]) >= least
        shown = get_tags(wrapped)
        assert shown.estimator_type == tags.estimator_type
        assert shown.target_tags.positive_only == tags.target_tags.positive_only
        for tag in ("allow_nan", "positive_only", "pairwise", "categorical"):
            assert getattr(shown.input_tags, tag) == getattr(tags.input_tags, tag)


@wrappers
def test_what_does_not_predict_y_is_refused(wrap):
    others = [
        one for one in MODELS if get_tags(one).estimator_type not in ("classifier", "regressor")
    ]
    assert len(others) > 80
    for model in others:
        with pytest.raises(TabsymError, match="takes a classifier"):
            wrap(model).fit(X, y)


@wrappers
@pytest.mark.parametrize(
    ("model", "names"),
    [
        (LabelSpreading(gamma=0.1), [7, 2, 5]),
        (SelfTrainingClassifier(EXACT), [0, 1, 2]),
        (SelfTrainingClassifier(EXACT), np.array(["c", "a", "b"], object)),
    ],
)
def test_minus_one_stays_the_mark_of_a_row_without_a_label(wrap, model, names):
    partly, model = np.array(names)[CODES], make_pipeline(StandardScaler(), model)
    partly[15:] = -1
    wrapped, bare = (one.fit(X, partly) for one in (wrap(model), clone(model)))
    assert list(wrapped.classes_) == sorted(names)
    assert list(wrapped.predict(X)) == list(bare.predict(X))
    np.testing.assert_allclose(wrapped.predict_proba(X), bare.predict_proba(X), atol=1e-5)


def test_rows_without_a_label_leave_the_form_free_of_the_classes_names():
    def seen(names):
        partly = np.where(np.arange(120) < 30, np.array(names)[CODES], -1)
        return Canonical(LabelSpreading()).fit(X, partly).model_.label_distributions_

    np.testing.assert_array_equal(seen([7, 2, 5]), seen([1, 9, 3]))


@wrappers
@pytest.mark.parametrize("model", [GaussianNB(), XGBClassifier(n_estimators=3)], ids=["", "codes"])
def test_to_any_other_model_minus_one_is_a_class(wrap, model):
    assert wrap(model).fit(X, CODES - 1).score(X, CODES - 1) > 0.95


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(metric="precomputed"),
        CalibratedClassifierCV(SVC(kernel="precomputed")),
        VotingClassifier([("a", KNeighborsClassifier(metric="precomputed"))], voting="soft"),
    ],
)
@pytest.mark.parametrize("wrapper", ["canonical", "rows", "columns"])
def test_a_precomputed_matrix_is_refused(model, wrapper):
    with pytest.raises(TabsymError, match="precomputed matrix"):
        WRAPPERS[wrapper](model).fit(pairwise_distances(X), y)


def test_a_precomputed_matrix_is_taken_where_it_keeps_its_meaning():
    model, distances = KNeighborsClassifier(1, metric="precomputed"), pairwise_distances(BLURRED)
    expected = cross_val_score(model, distances, y)
    for wrapped in (Canonical(model, "label_order"), OrbitAverage(model, "label_order", 2)):
        np.testing.assert_array_equal(cross_val_score(wrapped, distances, y), expected)
    computes_it = make_pipeline(KNeighborsTransformer(), model)
    np.testing.assert_array_equal(cross_val_score(Canonical(computes_it), BLURRED, y), expected)


@pytest.mark.parametrize("model", [GaussianNB(), KNeighborsClassifier()], ids=repr)
@pytest.mark.parametrize(
    ("outer", "wrapper"),
    [
        *((CalibratedClassifierCV, name) for name in WRAPPERS),
        (lambda model: BaggingClassifier(model, 2, random_state=0), "canonical"),
    ],
)
def test_an_outer_model_weighs_the_rows_as_it_does_for_the_bare_one(model, outer, wrapper):
    bare, wrapped = (
        outer(one).fit(BLURRED, y, sample_weight=WEIGHTS).predict_proba(BLURRED)
        for one in (model, WRAPPERS[wrapper](model))
    )
    np.testing.assert_allclose(wrapped, bare, atol=1e-4)


@wrappers
def test_weights_that_the_model_requests_are_routed_to_it(wrap):
    with sklearn.config_context(enable_metadata_routing=True):
        model = GaussianNB().set_fit_request(sample_weight="importance")
        bare, wrapped = (
            make_pipeline(one).fit(BLURRED, y, importance=WEIGHTS) for one in (model, wrap(model))
        )
    np.testing.assert_allclose(wrapped.predict_proba(X), bare.predict_proba(X))


@pytest.mark.parametrize("names", [[1, 2, 0], [1, 2, 3], ["c", "a", "b"]])
def test_an_average_keeps_the_class_that_a_setting_names(names):
    labels = np.array(names)[CODES]
    for model in (
        clone(EXACT).set_params(class_weight={names[0]: 9}),
        DummyClassifier(strategy="constant", constant=names[0]),
    ):
        average = OrbitAverage(model, "row_order", 2).fit(BLURRED, labels)
        expected = model.fit(BLURRED, labels).predict_proba(X)
        np.testing.assert_allclose(average.predict_proba(X), expected, atol=1e-5)


BY_POSITION = make_pipeline(make_column_transformer(("passthrough", [0])), GaussianNB())


@pytest.mark.parametrize(
    ("wrapped", "reason"),
    [
        (OrbitAverage(BY_POSITION, "column_order"), "by position"),
        (OrbitAverage(GaussianNB(priors=[0.8, 0.1, 0.1]), "label_order"), "names a class"),
        (OrbitAverage(FrozenEstimator(GaussianNB().fit(X, y)), "sign_flip"), "frozen"),
        (OrbitAverage(FixedThresholdClassifier(EXACT, threshold=0.9), "row_order"), "of its own"),
        (OrbitAverage(MultinomialNB(), "rotation"), "no negative values"),
        (Canonical(RadiusNeighborsClassifier(outlier_label=-1)), "names a class"),
        (Canonical(GaussianProcessClassifier(RBF([1, 9, 9, 9]))), "columns by position"),
        (Canonical(KNeighborsClassifier(metric_params={"w": [1, 0, 0, 0]})), "columns by position"),
        (Canonical(GaussianProcessRegressor(alpha=WEIGHTS)), "rows by position"),
    ],
)
def test_a_setting_that_would_change_its_meaning_is_refused(wrapped, reason):
    with pytest.raises(TabsymError, match=reason):
        wrapped.fit(X, y)


def test_canonical_names_the_remedy_for_a_sparse_table():
    with pytest.raises(TabsymError, match="toarray"):
        Canonical(EXACT).fit(sparse.csr_array(X), y)


def test_canonical_scores_as_its_model_does_also_from_a_pickle():
    bare = PoissonRegressor(tol=1e-10).fit(BLURRED, VALUES, WEIGHTS)
    wrapped = pickle.loads(pickle.dumps(Canonical(bare).fit(BLURRED, VALUES, WEIGHTS)))
    assert wrapped.score(X, VALUES, WEIGHTS) == pytest.approx(bare.score(X, VALUES, WEIGHTS), 1e-4)
