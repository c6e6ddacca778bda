import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.kernel_ridge import KernelRidge as SklearnKernelRidge
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import one_hot
from torch.utils._python_dispatch import TorchDispatchMode

import tabsym
from tabsym.networks.checkpoints import published_checkpoint
from tabsym.networks.gram import GramPFN
from tabsym.networks.gram.classical import fit_discriminant, fit_logistic
from tabsym.networks.gram.geometry import Spectrum, second_moment
from tabsym.networks.gram.kernels import LEAST_RIDGE, KernelRidge
from tabsym.networks.loading import load_network
from tabsym.symmetries import SYMMETRIES, Element, Shape
from tiny import blobs


def network(**changes):
    trained = load_network(published_checkpoint("gram_pfn"), GramPFN, torch.device("cpu")).double()
    trained.settings = trained.settings.model_copy(update=changes)
    return trained


NETWORKS = {"exact": network(), "landmarks": network(exact_rows=4, landmarks=8)}


def predict(network, element, context, labels, queries):
    context, labels = (torch.tensor(a.copy())[None] for a in element.context(context, labels))

    def ask(rows):
        return network(context, labels, torch.tensor(rows.copy())[None])[0].exp().numpy()

    return element.predict(ask, queries)


def cube(rng):
    """Every eigenvalue of its covariance is the same, and so is the length of every row."""
    return np.tile(np.array(np.meshgrid(*[[-1.0, 1.0]] * 4)).reshape(4, -1).T, (2, 1))


TABLES = {
    "plain": lambda rng: rng.normal(size=(40, 5)),
    "repeated eigenvalues": cube,
    "whitened": lambda rng: np.linalg.qr((x := rng.normal(size=(30, 4))) - x.mean(axis=0))[0] * 5,
    "constant columns": lambda rng: np.c_[rng.normal(size=(30, 2)), np.full((30, 2), 3.0)],
    "duplicated columns": lambda rng: np.tile(rng.normal(size=(30, 2)), 3),
    "duplicated rows": lambda rng: rng.integers(2, size=(40, 2)).astype(float),
    "more columns than rows": lambda rng: rng.normal(size=(12, 40)),
    "one column": lambda rng: rng.normal(size=(20, 1)),
    "no variance": lambda rng: np.full((14, 3), 0.1),
    "large offset": lambda rng: rng.normal(size=(30, 3)) + 1e4,
}


@pytest.mark.parametrize("solver", NETWORKS)
@pytest.mark.parametrize("table", TABLES)
@given(st.integers(0, 2**32), st.integers(2, 12), st.sampled_from(list(SYMMETRIES)))
def test_every_symmetry_holds_to_1e_8(solver, table, seed, classes, symmetry):
    rng = np.random.default_rng(seed)
    context = TABLES[table](rng)
    labels = rng.permutation(np.arange(len(context)) % classes)
    queries = np.r_[context[:2], context[:3] + rng.normal(size=(3, context.shape[1]))]
    element = SYMMETRIES[symmetry](Shape(*context.shape, classes), rng)
    plain, moved = (
        predict(NETWORKS[solver], one, context, labels, queries) for one in (Element(), element)
    )
    np.testing.assert_allclose(plain.sum(axis=1), 1)
    np.testing.assert_allclose(moved, plain, atol=1e-8, rtol=0)


def test_a_long_context_is_invariant_too_and_its_tensors_grow_linearly():
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, function, _, arguments=(), options=None):
            result = function(*arguments, **options or {})
            self.size = max(self.size, result.numel() if torch.is_tensor(result) else 0)
            return result

    model, largest = network(landmarks=128), {}
    for rows in (2500, 5000):
        X, y = blobs(rows=rows, classes=3)
        with Largest() as seen:
            plain = predict(model, Element(), X, y, X[::50])
        largest[rows] = seen.size
    assert largest[5000] <= 2 * largest[2500] < 2500**2 / 4
    assert (plain.argmax(axis=1) == y[::50]).mean() > 0.85  # the Bayes accuracy is 0.93
    for symmetry in ("rotation", "row_order"):
        element = SYMMETRIES[symmetry](Shape(*X.shape, 3), np.random.default_rng(0))
        np.testing.assert_allclose(predict(model, element, X, y, X[::50]), plain, atol=1e-8, rtol=0)


def test_the_audit_calls_the_bare_network_invariant_six_times():
    X, y = load_wine(return_X_y=True)
    model = tabsym.make_model("gram_pfn", encode=False)
    result = tabsym.audit(model, X / X.std(axis=0), y, draws=6)
    assert result.summary.verdict.tolist() == ["invariant"] * 6
    assert result.summary.auroc.min() > 0.99


X, Y = blobs(rows=60, classes=3)
ROWS, CLASSES = torch.tensor(X)[None], one_hot(torch.tensor(Y)).double()[None]


def without(row):
    kept = np.arange(len(Y)) != row
    return ROWS[:, kept], CLASSES[:, kept]


@torch.no_grad()
def test_a_kernel_layer_is_scikit_learns_regression_refitted_without_each_row():
    layer, spectrum = KernelRidge(-0.5, 1, 0.5, 0.1).double(), Spectrum.of(second_moment(ROWS))
    fit, left_out = layer(ROWS, CLASSES, spectrum, None)
    gram, targets = fit.kernel.between(fit.centres, fit.centres)[0], (CLASSES - fit.shares)[0]
    for row in (0, 31, 59):
        kept = np.arange(len(Y)) != row
        peer = SklearnKernelRidge(alpha=0.1 + LEAST_RIDGE, kernel="precomputed")
        expected = peer.fit(gram[kept][:, kept], targets[kept]).predict(gram[[row]][:, kept])
        np.testing.assert_allclose(left_out[0, [row]] - fit.shares[0], expected, atol=1e-6)
    on_all_rows, _ = layer(ROWS, CLASSES, spectrum, ROWS)
    np.testing.assert_allclose(on_all_rows.predict(ROWS / 2), fit.predict(ROWS / 2), atol=5e-3)


def test_the_kernel_layers_own_gradient_is_right():
    layer, spectrum = KernelRidge(-0.5, 1, 0.5, 0.1).double(), Spectrum.of(second_moment(ROWS))

    def left_out(log_ridge):
        arguments = (ROWS[:, ::6], CLASSES[:, ::6], spectrum, None)
        return torch.func.functional_call(layer, {"log_ridge": log_ridge}, arguments)[1]

    assert torch.autograd.gradcheck(left_out, torch.zeros((), dtype=float, requires_grad=True))


def test_the_logistic_layer_is_scikit_learns_and_its_left_out_rows_are_close_to_refits():
    fit, left_out = fit_logistic(ROWS, CLASSES, 2.0)
    expected = LogisticRegression(C=0.5, tol=1e-8).fit(X, Y == 1).predict_proba(X)[:, 1]
    np.testing.assert_allclose(fit.predict(ROWS)[0, :, 1], expected, atol=5e-3)
    refits = torch.cat(
        [fit_logistic(*without(r), 2.0)[0].predict(ROWS[:, [r]]) for r in range(60)], 1
    )
    assert (left_out - refits).abs().mean() < (fit.predict(ROWS) - refits).abs().mean() / 5


@pytest.mark.parametrize("pooling", [1.0, 1000.0])
def test_the_discriminants_left_out_rows_are_close_to_refits(pooling):
    rank = torch.full((1, 1, 1), 5.0).double()
    fit, left_out = fit_discriminant(ROWS, CLASSES, rank, pooling)
    refits = [
        fit_discriminant(*without(r), rank, pooling)[0].predict(ROWS[:, [r]]) for r in range(60)
    ]
    refits = torch.cat(refits, dim=1)
    assert (left_out - refits).abs().mean() < (fit.predict(ROWS) - refits).abs().mean() / 4
