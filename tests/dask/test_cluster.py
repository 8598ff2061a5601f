"""On real worker processes."""

import os

import dask
import dask.array as da
import joblib
import numpy as np
import pytest
from distributed import WorkerPlugin
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier

from nearkin import KNNClassifier, NeighborIndex, compare
from nearkin.dask import neighbors, predict

X = np.random.default_rng(0).normal(size=(3000, 12)).astype(np.float32)


def test_workers_give_the_local_answers(client):
    model, lazy = KNNClassifier().fit(X, X[:, 0] > 0), da.from_array(X, 400)
    found = client.gather(client.compute([*neighbors(lazy, k=7), predict(model, lazy)]))
    assert all(map(np.array_equal, found, [*NeighborIndex(X).query(k=7), model.predict(X)]))


def test_compare_runs_on_the_cluster(client):
    class Elsewhere(DummyClassifier):
        def fit(self, X, y, home=os.getpid()):  # noqa: B008
            import distributed

            assert distributed.get_worker() and os.getpid() != home
            return super().fit(X, y)

    sets = {"iris": load_iris(return_X_y=True)}
    with joblib.parallel_config(backend="dask", client=client):
        found = compare(sets, ["kaog", "tree", Elsewhere()]).folds
    assert found["error"].count() == 0
    assert found.filter(found["method"] != "Elsewhere")["accuracy"].equals(
        compare(sets, ["kaog", "tree"], n_jobs=1).folds["accuracy"]
    )


@pytest.mark.skipif(os.name != "posix", reason="kills by signal")
def test_a_worker_that_dies_midway_changes_nothing(client, tmp_path):
    class Fatal(WorkerPlugin):
        """Kills the first worker that has answered three blocks, with the lists and the index that it holds."""

        answered = 0

        def transition(self, key, start, finish, **_):
            self.answered += start == "executing" and "query" in str(key)
            if self.answered == 3 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), 9)

    client.register_plugin(Fatal())
    queries = np.random.default_rng(1).normal(size=(60_000, 12)).astype(np.float32)
    with dask.config.set({"array.chunk-size": "250kB"}):  # twelve blocks
        lists = neighbors(da.from_array(X, 500), da.from_array(queries, 5000), 4)
    found = client.gather(client.compute(list(lists)))
    assert (tmp_path / "killed").exists()
    assert all(map(np.array_equal, found, NeighborIndex(X).query(queries, 4)))
