import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import all_distances, nearest
from scipy.spatial.distance import cdist

from nearkin import NeighborIndex


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    return random.normal(size=(640, 9)) @ random.normal(size=(9, 9)) + 3


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "cosine", "correlation", "mahalanobis"])
def test_agrees_with_scipy(metric, rows):
    X, Q = rows[:600], rows[600:]
    extra = {"VI": np.linalg.inv(np.cov(X.T))} if metric == "mahalanobis" else {}
    assert_allclose(NeighborIndex(X, metric).query(Q, 8), nearest(cdist(Q, X, metric, **extra), 8), atol=1e-10)


def test_mahalanobis_uses_the_pseudo_inverse_when_columns_depend_on_each_other(rows):
    X, Q = rows[:100].copy(), rows[600:]
    X[:, 0], X[:, 1] = 7, 3 * X[:, 2] - X[:, 3]
    assert_allclose(NeighborIndex(X, "mahalanobis").query(Q), nearest(all_distances(X, Q, "mahalanobis"), 5))


def test_mahalanobis_ignores_units_and_finds_copies_at_zero(rows):
    units = 10.0 ** np.linspace(-150, 150, 9)
    index = NeighborIndex(rows * units, "mahalanobis")
    assert_allclose(index.query(), NeighborIndex(rows, "mahalanobis").query())
    assert index.query(rows[17:18] * units, 1)[0] == 0


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "heom", "gower"])
def test_feature_weights_multiply_the_terms(metric, rows):
    weights, categories = np.array([2, 0, 1e-3, 1, 50, 1, 1, 0, 3]), ()
    if metric in ("heom", "gower"):
        categories = (0, 1)
        rows[:, :2] = rows[:, :2].round()
        rows[::5, 4] = rows[::7, 0] = np.nan
    index = NeighborIndex(rows[:600], metric, categorical=categories, feature_weights=weights)
    assert_allclose(
        index.query(rows[600:]), nearest(all_distances(rows[:600], rows[600:], metric, categories, weights), 5)
    )


def test_a_row_without_direction_is_at_one_from_everything():
    X = [[0, 0], [1, 2], [3, 6], [-1, -2], [0, 0]]
    distances, rows = NeighborIndex(X, "cosine").query([[2, 4], [0, 0]], k=5)
    assert_array_equal(distances, [[0, 0, 1, 1, 2], [1] * 5])
    assert_array_equal(rows, [[1, 2, 0, 4, 3], range(5)])
    assert NeighborIndex([[0.1] * 3, [1, 2, 4]], "pearson").query([[0.1] * 3], 2)[0].tolist() == [[1, 1]]
