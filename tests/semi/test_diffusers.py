import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.linalg import spsolve
from sklearn.exceptions import ConvergenceWarning

from nearkin import HarmonicPropagation, LabelSpreading, PoissonLearning, neighbor_graph


def problem(count, n_classes, n_labels):
    X, y = np.random.default_rng(n_classes).random((count, 2)), np.full(count, -1)
    y[:n_labels] = np.arange(n_labels) % n_classes
    return X, y, neighbor_graph(X, weights="gaussian"), (y[:, None] == np.arange(n_classes)).astype(float)


@pytest.mark.parametrize(("count", "n_classes"), [(300, 2), (300, 5), (300, 19), (12_000, 3)])
def test_harmonic_propagation_solves_laplaces_equation(count, n_classes):
    X, y, W, Y = problem(count, n_classes, 41)
    laplacian = (sparse.diags_array(W.sum(axis=1)) - W)[41:, 41:].tocsc()
    model = HarmonicPropagation(tol=1e-9).fit(X, y)
    assert_allclose(model.label_distributions_, np.vstack([Y[:41], spsolve(laplacian, W[41:] @ Y)]), atol=1e-6)
    assert model.n_iter_ < 300


@pytest.mark.parametrize(("n_classes", "alpha"), [(2, 0.99), (7, 0.5), (19, 0.9)])
def test_label_spreading_is_zhous_closed_form(n_classes, alpha):
    X, y, W, Y = problem(300, n_classes, 41)
    roots = np.sqrt(W.sum(axis=1))
    F = np.linalg.solve(np.eye(300) - alpha * W.toarray() / np.outer(roots, roots), Y)
    model = LabelSpreading(alpha=alpha, tol=1e-9).fit(X, y)
    assert_allclose(model.label_distributions_, F / F.sum(axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize("steps", [30, 100, 1000])
def test_poisson_learning_is_the_published_iteration(steps):
    X, y, W, Y = problem(300, 4, 10)
    sources, U = Y - (y >= 0)[:, None] * Y[:10].mean(axis=0), 0 * Y
    for _ in range(steps):
        U = (sources + W @ U) / W.sum(axis=1)[:, None]
    assert_array_equal(PoissonLearning(n_steps=steps).fit(X, y).transduction_, U.argmax(axis=1))
    assert 50 <= PoissonLearning(n_steps="mixing").fit(X, y).n_iter_ <= 1000


def test_a_new_row_gets_the_weighted_mean_of_its_neighbours():
    X, y, *_ = problem(300, 3, 12)
    model, query = HarmonicPropagation(width=0.05).fit(X, y), np.array([[0.4, 0.6]])
    distances = np.linalg.norm(X - query, axis=1)
    weights = np.exp(-((distances / 0.05) ** 2)) * (distances <= np.sort(distances)[9])
    assert_allclose(model.predict_proba(query)[0], weights @ model.label_distributions_ / weights.sum())


@pytest.mark.parametrize("method", [HarmonicPropagation, LabelSpreading, PoissonLearning])
def test_labels_carry_to_the_far_ends_of_a_long_chain(method):
    chain, y = sparse.eye_array(3000, k=1), np.full(3000, None)
    y[[1000, 2001]] = "a", "b"
    assert (method(network=True).fit(chain, y).transduction_ == np.repeat(["a", "b"], 1500)).mean() > 0.995


def test_too_few_steps_are_reported():
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        HarmonicPropagation(max_iter=2).fit(*problem(300, 2, 4)[:2])
