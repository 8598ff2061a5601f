import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import SHAPES, all_distances, assert_exact, awkward_rows, nearest
from scipy import sparse

from nearkin import NeighborIndex

METRICS = ["euclidean", "manhattan", "cosine"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", METRICS)
def test_sparse_rows_give_the_bits_of_a_dense_brute_force(metric, shape):
    random = np.random.default_rng([SHAPES.index(shape), len(metric)])
    for count in (1, 9, 300, 700):
        rows = awkward_rows(shape, count + 21, int(random.choice([1, 6, 90])), random)
        rows *= random.random(rows.shape) < random.choice([0.01, 0.1, 0.9])
        X, Q = rows[:count], np.vstack([rows[count:], rows[:3]])
        index = NeighborIndex(sparse.csr_array(X), metric, int(random.integers(1, 4)))
        assert_exact(index, sparse.coo_matrix(Q), all_distances(X, Q, metric), all_distances(X, X, metric), random)


@pytest.mark.parametrize("metric", METRICS)
def test_many_blocks_weights_and_either_kind_of_query(metric):
    random = np.random.default_rng(0)
    X, weights = sparse.random_array((5000, 40), density=0.2, format="csc", rng=random), random.random(40)
    Q = X.toarray()[:30] + np.eye(30, 40)
    dense = NeighborIndex(X.toarray(), metric, feature_weights=weights).query(sparse.csr_array(Q), 8)
    found = NeighborIndex(X, metric, feature_weights=weights).query(Q, 8)
    assert_array_equal(found[1], dense[1])
    assert_allclose(found[0], dense[0], atol=1e-14)


def test_unsorted_repeated_and_zero_entries_are_read_as_scipy_does_and_left_alone():
    X = sparse.csr_matrix(([1.0, 2, 0, 3, 5, 4], [2, 0, 1, 2, 1, 0], [0, 4, 5, 6]), shape=(3, 3))
    found = NeighborIndex(X).query(k=2)
    assert X.indices.tolist() == [2, 0, 1, 2, 1, 0]
    assert_array_equal(found, nearest(all_distances(X.toarray(), X.toarray(), "euclidean"), 2, True))


def test_memory_does_not_grow_with_the_width():
    random = np.random.default_rng(1)
    X = sparse.csr_array((np.ones(4000), random.integers(0, 50, 4000) << 24, np.arange(1001) * 4), shape=(1000, 2**30))
    NeighborIndex(X, "cosine").query(k=3)
    tracemalloc.start()
    NeighborIndex(X, "cosine").query(k=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize(
    ("value", "metric", "message"),
    [(np.nan, "cosine", "row 1 of column 1"), (1e200, "cosine", "Row 1"), (1, "heom", "toarray")],
)
def test_bad_sparse_input_is_named(value, metric, message):
    with pytest.raises(ValueError, match=message):
        NeighborIndex(sparse.csr_array([[1, 0], [0, value]]), metric)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_narrow_full_rows_take_the_tree_and_give_the_same_bits(metric, monkeypatch):
    X = sparse.random_array((3000, 8), density=0.4, format="csr", rng=0)
    index = NeighborIndex(X, metric)
    monkeypatch.setattr("nearkin.search.spaces.sparse._NARROW", 0)
    posted = NeighborIndex(X, metric)
    assert type(index.search) is not type(posted.search)
    for queries in (None, X[:50] * 1.5):
        assert all(map(np.array_equal, index.query(queries, 6), posted.query(queries, 6)))
