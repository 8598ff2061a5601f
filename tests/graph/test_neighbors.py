import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from nearkin import neighbor_graph

X = np.random.default_rng(0).normal(size=(80, 3))
APART = cdist(X, X) + np.diag(np.full(80, np.inf))
REACH = np.sort(APART, axis=1)[:, [5]]
LISTED = APART <= REACH
JOINED = {"directed": LISTED, "symmetric": LISTED | LISTED.T, "mutual": LISTED & LISTED.T, "radius": APART <= 0.9}


@pytest.mark.parametrize("kind", JOINED)
@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, 1),
        ({"weights": "gaussian", "width": 0.7}, np.exp(-(APART**2) / 0.49)),
        ({"weights": "tanh", "steepness": 3}, (1 - np.tanh(3 * (APART - 0.9))) / 2),
    ],
)
def test_each_kind_and_weight_follows_its_formula(kind, settings, weights):
    graph = neighbor_graph(X, 6, kind=kind, radius=0.9, **settings)
    assert_allclose(graph.toarray(), JOINED[kind] * weights, atol=1e-12)
    assert graph.nnz == JOINED[kind].sum()


def test_a_local_width_is_half_the_distance_to_the_last_neighbour():
    weights = LISTED * np.exp(-4 * (APART / REACH) ** 2)
    assert_allclose(neighbor_graph(X, 6, weights="gaussian").toarray(), (weights + weights.T) / 2)


def test_copies_are_joined_and_no_row_to_itself():
    graph = neighbor_graph([[0], [0], [0], [5], [6]], 2, kind="directed", weights="gaussian").toarray()
    assert_array_equal(graph[:3, :3], 1 - np.eye(3))


def test_precomputed_means_distances():
    assert (neighbor_graph(cdist(X, X), 6, metric="precomputed") != neighbor_graph(X, 6)).nnz == 0


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"n_neighbors": 80}, "too large"),
        ({"kind": "both"}, "kind must"),
        ({"kind": "radius"}, "radius must"),
        ({"weights": "tanh"}, "needs a radius"),
        ({"weights": "gaussian", "width": 0}, "width must"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(ValueError, match=words):
        neighbor_graph(X, **settings)
