import numpy as np
import pytest
from references import all_distances, nearest
from scipy import sparse

from nearkin import k_associated_graph


def test_edge_counts_of_the_worked_example():
    X, y = np.c_[[0, 2, 3, 5, 11, 14, 15, 20, 27, 35]], list("AAAAABABBB")
    graphs = [k_associated_graph(X, y, k) for k in (1, 2, 3)]
    assert isinstance(graphs[0], sparse.csr_array)
    assert [graph.nnz for graph in graphs] == [6, 15, 22]
    assert [sparse.csgraph.connected_components(graph, connection="weak")[0] for graph in graphs] == [5, 3, 2]


def test_another_class_uses_up_its_place_and_ties_go_by_row():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 4, (60, 2)), random.integers(0, 3, 60)
    neighbours = nearest(all_distances(X, X, "euclidean"), 4, skip_self=True)[1]
    expected = {(i, j) for i in range(60) for j in neighbours[i] if y[i] == y[j]}
    assert set(zip(*k_associated_graph(X, y, 4).nonzero(), strict=True)) == expected


def test_ties_favour_no_class_in_a_sorted_file():
    X, y = np.random.default_rng(1).integers(0, 6, (2000, 3)), np.repeat([0, 1], 1000)
    degrees = k_associated_graph(X, y, 3).sum(axis=1)
    assert abs(degrees[:1000].mean() - degrees[1000:].mean()) < 0.4


def test_unlabelled_rows_have_no_edges_and_k_must_fit():
    X, y = [[0], [1], [2]], ["a", None, "a"]
    assert k_associated_graph(X, y, 1).toarray().tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]
    with pytest.raises(ValueError, match="k=2"):
        k_associated_graph(X, y, 2)
