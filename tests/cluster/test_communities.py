import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from nearkin import ParticleCommunities
from nearkin.datasets import make_girvan_newman

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("given", [4, None])
def test_planted_groups_are_found_and_borders_overlap(given):
    network, groups = make_girvan_newman(5, random_state=0)
    model = ParticleCommunities(given, network=True).fit(network)
    assert adjusted_rand_score(groups, model.labels_) > 0.93
    assert_array_equal(model.memberships_.argmax(axis=1), model.labels_)
    assert_allclose(model.memberships_.sum(axis=1), 1)
    dense, together = network.toarray(), model.labels_ == model.labels_[:, None]
    degrees = dense.sum(axis=1)
    assert model.modularity_ == pytest.approx(
        ((dense - np.outer(degrees, degrees) / dense.sum()) * together).sum() / dense.sum()
    )
    assert np.corrcoef(model.overlap_, (dense * ~together).sum(axis=1) / degrees)[0, 1] > 0.5


@pytest.mark.parametrize("given", [1, 2, 7, 40])
def test_the_number_given_is_the_number_found_on_any_threads(given):
    network = make_girvan_newman(2, random_state=0)[0]
    one, two = (ParticleCommunities(given, network=True, n_runs=3, n_jobs=jobs).fit_predict(network) for jobs in (1, 2))
    assert set(one) == set(range(given)) and np.array_equal(one, two)


def test_components_and_lone_nodes():
    network = sparse.block_diag([np.ones((size, size)) for size in (6, 1, 5, 1)])
    assert (
        adjusted_rand_score(ParticleCommunities(network=True).fit_predict(network), np.repeat(range(4), (6, 1, 5, 1)))
        == 1
    )
    assert ParticleCommunities(2, network=True).fit_predict(network).tolist() == [0] * 6 + [-1] + [1] * 5 + [-1]
    assert ParticleCommunities(network=True).fit_predict(np.zeros((3, 3))).tolist() == [0, 1, 2]


def test_a_table():
    X, y = make_blobs(600, 8, centers=5, random_state=0)
    assert adjusted_rand_score(y, ParticleCommunities().fit_predict(X)) == 1
