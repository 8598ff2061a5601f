import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nearkin import best_partition, cop_index, linkage


def literal_cost(X, rows):
    spread, outside = np.linalg.norm(X[rows] - X[rows].mean(axis=0), axis=1).sum(), np.delete(X, rows, axis=0)
    return len(rows) if spread < 1e-12 or not len(outside) else spread / cdist(outside, X[rows]).max(axis=1).min()


def candidates(tree, node):
    """Every partition of the node into nodes; the whole comes first."""
    if node <= len(tree):
        return [[[node]]]
    left, right = (candidates(tree, int(child)) for child in tree[node - len(tree) - 1, :2])
    return [[left[0][0] + right[0][0]], *(one + other for one in left for other in right)]


@pytest.mark.parametrize(("last", "labels", "cop"), [(30, [0, 0, 0, 1, 1, 2], 7 / 27), (100, [0] * 5 + [1], 0.205333)])
def test_the_example_worked_by_hand(last, labels, cop):
    X = np.array([[0, 1, 3, 10, 12, last]]).T
    assert best_partition(linkage(X, "single"), X).tolist() == labels
    assert cop_index(X, labels) == pytest.approx(cop, abs=1e-6)


@pytest.mark.parametrize("seed", range(30))
def test_the_search_equals_an_exhaustive_one(seed):
    random = np.random.default_rng(seed)
    X = (3 * random.normal(size=(random.integers(3, 12), 1 + seed % 3))).round(5 * (seed % 2))
    tree = linkage(X, ["ward", "single", "average", "complete"][seed % 4])
    least = min(sum(literal_cost(X, rows) for rows in parts) for parts in candidates(tree, 2 * len(X) - 2))
    assert cop_index(X, best_partition(tree, X)) == pytest.approx(least / len(X))


@pytest.mark.parametrize("width", [2, 12])
def test_the_index_of_any_partition_is_the_literal_one(width):
    random = np.random.default_rng(width)
    X = random.normal(size=(900, width))
    for labels in (random.integers(-1, 5, 900), cdist(X, X[:40]).argmin(axis=1), np.zeros(900, int)):
        costs = [literal_cost(X, np.flatnonzero(labels == label)) for label in range(labels.max() + 1)]
        assert cop_index(X, labels) == pytest.approx(sum(costs) / (labels >= 0).sum())


def test_a_tree_as_deep_as_it_has_rows():
    X = np.append(np.random.default_rng(0).random(4999), 1e4)[:, None]
    tree = np.column_stack([[0, *range(5000, 9998)], range(1, 5000), range(4999), range(2, 5001)])
    assert best_partition(tree, X).tolist() == [0] * 4999 + [1]
    tree[7, 0] = 9000
    with pytest.raises(ValueError, match="no linkage matrix"):
        best_partition(tree, X)
