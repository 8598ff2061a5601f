import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import DBSCAN
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import NeighborsTransformer

X = np.random.default_rng(0).normal(size=(120, 3))


@parametrize_with_checks([NeighborsTransformer(), NeighborsTransformer(radius=2, metric="gower")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
def test_equals_scikit_learns_graph(mode):
    ours, theirs = (
        NeighborsTransformer(4, mode=mode).fit_transform(X),
        KNeighborsTransformer(n_neighbors=4, mode=mode).fit_transform(X),
    )
    assert type(ours) is type(theirs)
    assert_array_equal(ours.indices, theirs.indices)
    assert_allclose(ours.data, theirs.data)


def test_follows_the_sparse_interface_setting():
    with sklearn.config_context(sparse_interface="sparray"):
        assert isinstance(NeighborsTransformer().fit_transform(X), sparse.csr_array)


@pytest.mark.filterwarnings("error")
def test_feeds_estimators_that_take_a_precomputed_graph():
    y = X[:, 0] > X[:, 1]
    piped = make_pipeline(NeighborsTransformer(), KNeighborsClassifier(metric="precomputed")).fit(X[:90], y[:90])
    assert_array_equal(piped.predict_proba(X[90:]), KNeighborsClassifier().fit(X[:90], y[:90]).predict_proba(X[90:]))
    graph = NeighborsTransformer(radius=0.7).fit_transform(X)
    assert_array_equal(DBSCAN(0.7, metric="precomputed").fit_predict(graph), DBSCAN(0.7).fit_predict(X))


def test_too_few_rows_are_named():
    with pytest.raises(ValueError, match=r"6 neighbours.*=3"):
        NeighborsTransformer().fit_transform(X[:3])
