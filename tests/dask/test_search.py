import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from sklearn.datasets import make_blobs

import nearkin
from nearkin import NeighborIndex
from nearkin.dask import neighbors, search

RANDOM = np.random.default_rng(0)
X, Q = RANDOM.integers(0, 4, (300, 5)).astype(float), RANDOM.integers(0, 5, (70, 5)).astype(np.float32)  # many ties


def computed(lists):
    return dask.compute(*lists, scheduler="sync")


def assert_same(found, expected):
    assert [part.dtype for part in found] == [part.dtype for part in expected]
    assert np.array_equal(found[0], expected[0]) and np.array_equal(found[1], expected[1])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine", "pearson", "heom", "gower"])
@pytest.mark.parametrize(("chunks", "size"), [(-1, "1MB"), ((37, 2), "1kB"), (((0, 2, 298), (5,)), "4kB")])
def test_it_equals_the_local_search(metric, chunks, size):
    rows = X * np.linspace(1, 3, len(X))[:, None].round()
    if metric in ("heom", "gower"):
        rows[:60, 2] = np.nan
    index, lazy = NeighborIndex(rows, metric), da.from_array(rows, chunks)
    with dask.config.set({"array.chunk-size": size}):
        assert_same(computed(neighbors(lazy, k=30, metric=metric)), index.query(k=30))
        assert_same(computed(neighbors(lazy, da.from_array(Q, 32), 7, metric)), index.query(Q, 7))


@pytest.mark.parametrize("count", [2, 3, 5])
def test_shards_of_a_row_or_two(count):
    assert_same(computed(neighbors(X[:count], k=count - 1)), NeighborIndex(X[:count]).query(k=count - 1))


def test_mahalanobis_uses_the_covariance_of_all_rows():
    rows = RANDOM.normal(size=(200, 3)) * np.linspace(1, 9, 200)[:, None]
    found, expected = (
        computed(neighbors(da.from_array(rows, 50), metric="mahalanobis")),
        NeighborIndex(rows, "mahalanobis").query(),
    )
    assert found[0] == pytest.approx(expected[0], rel=1e-12) and np.array_equal(found[1], expected[1])


def test_it_is_lazy_and_no_task_gets_all_rows(monkeypatch):
    met, query = [], search._query
    monkeypatch.setattr(
        search,
        "_query",
        lambda index, rows, *rest: (
            met.append(len(index) + (0 if rows is None else len(rows))) or query(index, rows, *rest)
        ),
    )
    with Callback(start=lambda _: met.append("ran")):
        lists = neighbors(da.from_array(X, 10), metric="heom")
    assert not met and lists[0].shape == (300, 5)
    computed(lists)
    assert max(met) <= 0.75 * len(X)


def test_unknown_chunk_sizes_and_plain_arrays():
    lazy = da.from_array(X, 64)
    with dask.config.set(scheduler="sync"):
        assert_same(computed(neighbors(lazy[lazy[:, 0] > 0], Q)), NeighborIndex(X[X[:, 0] > 0]).query(Q))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, None, 300), "each has 299 others"),
        ((X, Q[:, :2]), "2 features"),
        ((X[0],), "2D array"),
        ((X, None, 1, "edit"), "one machine"),
    ],
)
def test_mistakes_show_at_once(arguments, message):
    with pytest.raises(ValueError, match=message):
        neighbors(*arguments)


def test_graph_methods_take_the_result():
    rows, truth = make_blobs(400, centers=[[0, 0], [4, 4], [40, 40]], random_state=0)
    y = np.where((np.arange(400) < 30) & (truth < 2), truth, -1)
    with dask.config.set(scheduler="sync"):
        lists = neighbors(da.from_array(rows, 100), k=8)
        assert (nearkin.neighbor_graph(lists) != nearkin.neighbor_graph(rows, 8)).nnz == 0
        assert (nearkin.k_associated_graph(lists, truth, 3) != nearkin.k_associated_graph(rows, truth, 3)).nnz == 0
        assert np.array_equal(
            nearkin.ParticleCommunities(3).fit_predict(lists),
            nearkin.ParticleCommunities(3, n_neighbors=8).fit_predict(rows),
        )
        for model in (nearkin.LabelSpreading(), nearkin.PoissonLearning(), nearkin.ParticleCompetition(relabel=True)):
            with pytest.warns(UserWarning, match="No label reaches"):
                assert (model.fit(lists, y).transduction_ == truth)[truth < 2].mean() > 0.97
        assert model.predict(neighbors(rows, [[0, 0], [4, 4]], 8)).tolist() == [0, 1]


def test_frames_are_matched_by_name():
    frame = dd.from_pandas(pd.DataFrame(X, columns=list("abcde")), 3)
    with dask.config.set(scheduler="sync"):
        assert_same(computed(neighbors(frame, frame[list("edcba")])), NeighborIndex(X).query(X))
