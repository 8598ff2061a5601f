import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from references import all_distances, nearest
from scipy.spatial.distance import cdist

from nearkin import NeighborIndex


def test_equal_distances_go_by_row_number():
    grid = np.indices((10, 10)).reshape(2, -1).T
    assert NeighborIndex(grid).query(k=3)[1][[0, 55]].tolist() == [[1, 10, 11], [45, 54, 56]]


@pytest.mark.parametrize(("offset", "dtype"), [(1.7e9, np.float64), (1e4, np.float32)])
@pytest.mark.parametrize("n_queries", [1, 10_000])
def test_large_offset(offset, dtype, n_queries):
    X, Q = np.array([[0], [1], [3], [7]]) + offset, np.full((n_queries, 1), 2.75 + offset)
    distances, rows = NeighborIndex(X.astype(dtype)).query(Q.astype(dtype), k=2)
    assert (rows == [2, 1]).all()
    assert (distances == [0.25, 1.75]).all()


def test_a_row_is_never_its_own_neighbour_but_its_twins_are():
    distances, rows = NeighborIndex([[0], [0], [0], [5], [6]]).query(k=2)
    assert rows.tolist() == [[1, 2], [0, 2], [0, 1], [4, 0], [3, 0]]
    assert distances[:3].max() == 0


def test_masses_of_copies_cost_no_more_than_distinct_rows():
    X = np.tile(np.random.default_rng(0).normal(size=(5, 3)), (60_000, 1))
    distances, rows = NeighborIndex(X).query(k=10)
    assert not distances.any()
    assert rows[7].tolist() == [2, 12, 17, 22, 27, 32, 37, 42, 47, 52]


def test_too_large_a_k_names_both_numbers():
    index = NeighborIndex([[0], [1], [2]])
    with pytest.raises(ValueError, match=r"k=5.*3 rows"):
        index.query([[0]], k=5)
    with pytest.raises(ValueError, match=r"k=3.*2 others"):
        index.query(k=3)


@pytest.mark.parametrize("metric", ["heom", "gower"])
def test_a_row_that_shares_no_column_ranks_last(metric):
    X = [[0, np.nan], [0, 1], [5, 5], [np.nan, 7]]
    distances, rows = NeighborIndex(X, metric).query([[1, np.nan]], k=4)
    assert rows.tolist() == [[0, 1, 2, 3]]
    assert distances[0, -1] == {"heom": 2**0.5, "gower": 1}[metric]


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (pd.DataFrame({"age": [1, np.nan]}), {}, r"gap \(NaN\) in row 1 of column 'age'.*heom"),
        (pl.DataFrame({"a": [1, 2], "town": ["x", "y"]}), {}, "column 'town'.*heom"),
        ([[1, np.inf]], {"metric": "heom"}, "infinity in row 0 of column 1"),
        ([[1.0]], {"metric": "euclid"}, "or one of euclidean"),
        ([[1.0]], {"recall": 0}, "recall"),
        ([[1.0]], {"n_jobs": 0}, "n_jobs"),
        ([[1.0]], {"feature_weights": [-1]}, "feature_weights"),
        ([1.0, 2.0], {}, "Reshape"),
        (np.empty((0, 2)), {}, "0 sample"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        NeighborIndex(X, **options)


def test_bad_queries_are_named():
    index = NeighborIndex([[0, 0], [1, 1]])
    for call, message in [
        (lambda: index.query([[0]], 1), "1 features.*2 features"),
        (lambda: index.query([[0, np.nan]], 1), "NaN"),
        (lambda: index.query(k=0), "at least 1"),
        (lambda: index.query(k=1.0), "whole number"),
        (lambda: index.query_radius(r=np.nan), "at least 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("width", [2, 30])
def test_no_queries_give_no_lists(width):
    index = NeighborIndex(np.random.default_rng(0).normal(size=(600, width)))
    assert index.query(np.empty((0, width)), 3)[1].shape == (0, 3)
    assert index.query_radius(np.empty((0, width)))[1].shape == (0,)


def test_an_endless_radius_gives_every_row():
    assert [rows.tolist() for rows in NeighborIndex([[0], [5], [1]]).query_radius(r=np.inf)[1]] == [
        [2, 1],
        [2, 0],
        [0, 1],
    ]


@pytest.mark.parametrize("dtype", ["u1", "i1", "i4", "u8", "f2", ">f8", bool])
def test_any_type_and_layout_gives_the_float64_answer(dtype):
    X = np.asfortranarray(np.random.default_rng(1).integers(0, 120, (80, 6)).astype(dtype))[::2, ::2]
    X.flags.writeable = False
    assert_array_equal(NeighborIndex(X).query(X + 0.1, 4), nearest(cdist(X + 0.1, X), 4))


def test_integers_beyond_float32_keep_their_digits():
    assert NeighborIndex([[2**40], [2**40 + 1], [2**40 + 3]]).query(k=1)[0].ravel().tolist() == [1, 1, 2]


@pytest.mark.parametrize("width", [2, 20])
def test_the_input_is_neither_changed_nor_watched(width):
    X = np.random.default_rng(2).normal(size=(700, width))
    original = X.copy()
    index = NeighborIndex(X)
    before = index.query(X)
    assert_array_equal(X, original)
    X[:] = 0
    assert_array_equal(index.query(original), before)


@pytest.mark.parametrize("width", [2, 20])
def test_a_restricted_index_finds_only_the_kept_rows_also_after_pickling(width):
    random = np.random.default_rng(3)
    X = random.integers(0, 4, (900, width))[random.integers(0, 900, 1500)]
    kept = random.random(len(X)) < 0.5
    distances, rows = nearest(all_distances(X[kept], X[:60], "euclidean"), 6)
    index = NeighborIndex(X).restricted(kept)
    for version in (index, pickle.loads(pickle.dumps(index))):
        assert_array_equal(version.query(X[:60], 6), (distances, np.flatnonzero(kept)[rows]))


@pytest.mark.parametrize(("count", "width", "metric"), [(100_000, 2, "euclidean"), (8000, 200, "cosine")])
def test_peak_memory_is_within_three_times_input_and_result(count, width, metric):
    X = np.random.default_rng(4).normal(size=(count, width)).astype(np.float32)
    NeighborIndex(X[:600], metric).query(k=5)
    tracemalloc.start()
    distances, rows = NeighborIndex(X, metric, n_jobs=2).query(k=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= 3 * (X.nbytes + distances.nbytes + rows.nbytes)
