import numpy as np
from sklearn.metrics import log_loss
from xgboost import XGBClassifier

from tabsym import make_model
from tiny import blobs


def test_it_stops_early_on_noise_that_the_fixed_settings_learn_by_heart():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 5)), rng.integers(2, size=600)
    tuned, fixed = (make_model(name).fit(X[:300], y[:300]) for name in ("xgboost_tuned", "xgboost"))
    losses = [log_loss(y[300:], model.predict_proba(X[300:])) for model in (tuned, fixed)]
    assert losses[0] < np.log(2) + 0.02 < losses[1] - 0.05


def test_one_trial_is_xgboosts_own_fit_with_the_chosen_number_of_trees():
    X, y = blobs(classes=3)
    model = make_model("xgboost_tuned", trials=1).fit(X, y)
    trees = model.best_params_["n_estimators"]
    peer = XGBClassifier(n_estimators=trees, learning_rate=0.1, max_depth=6).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-6)


def test_a_class_too_rare_for_the_folds_is_still_predicted():
    X, y = blobs(rows=60)
    y[0] = 2
    assert make_model("xgboost_tuned", trials=2).fit(X, y).predict_proba(X).shape == (60, 3)
