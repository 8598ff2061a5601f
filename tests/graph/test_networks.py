import numpy as np
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import shortest_path

from nearkin import PoissonLearning, neighbor_graph
from nearkin.graph import neighbors, networks

X = np.random.default_rng(0).normal(size=(200, 2))


def test_the_nearest_sources_are_those_of_shortest_paths():
    graph, sources = neighbor_graph(X, 2), np.arange(0, 200, 9)
    hops, found = shortest_path(graph, unweighted=True, indices=sources).T, networks.nearest_sources(graph, sources, 3)
    assert_array_equal(np.where(found.counts < 0, np.inf, found.counts), np.sort(hops, axis=1)[:, :3])
    assert_array_equal(np.take_along_axis(hops, found.sources, 1)[found.counts >= 0], found.counts[found.counts >= 0])


def test_renumbering_a_large_graph_changes_no_answer(monkeypatch):
    y = np.where(np.arange(200) < 20, X[:, 0] > 0, np.nan)
    for data, network in ((X, False), (neighbor_graph(X), True)):
        plain = PoissonLearning(network=network).fit(data, y)
        with monkeypatch.context() as patch:
            patch.setattr(networks if network else neighbors, "FITS_IN_CACHE", 10)
            moved = PoissonLearning(network=network).fit(data, y)
        np.testing.assert_allclose(moved.label_distributions_, plain.label_distributions_, atol=1e-9)
        assert_array_equal(moved.nearest_labelled().distances, plain.nearest_labelled().distances)
