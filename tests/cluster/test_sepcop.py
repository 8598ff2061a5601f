import numpy as np
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import to_tree
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import SEPCOP, AutoClusterer, ParticleCommunities, cop_index

X, Y = make_blobs(400, 6, centers=5, random_state=0)


@parametrize_with_checks([SEPCOP(), AutoClusterer(), ParticleCommunities(n_runs=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_its_tree_nodes_and_index_agree_and_it_labels_new_rows():
    model = SEPCOP().fit(X[:300])
    assert adjusted_rand_score(Y, np.append(model.labels_, model.predict(X[300:]))) == 1
    assert np.isclose(model.cop_, cop_index(X[:300], model.labels_))
    nodes = to_tree(model.tree_, rd=True)[1]
    for label, node in enumerate(model.nodes_):
        assert_array_equal(np.sort(nodes[node].pre_order()), np.flatnonzero(model.labels_ == label))


def test_copies_of_the_rows_change_nothing_and_equal_rows_are_one_cluster():
    assert_array_equal(SEPCOP().fit_predict(np.vstack([X, X]))[:400], SEPCOP().fit_predict(X))
    assert SEPCOP().fit_predict(np.ones((5, 2))).tolist() == [0] * 5


def test_small_clusters_become_noise():
    assert SEPCOP(min_cluster_size=2).fit_predict([[0], [1], [3], [10], [12], [30]]).tolist() == [0, 0, 0, 1, 1, -1]
