import numpy as np
import pytest
from sklearn.datasets import make_blobs

from nearkin import rows_to_label
from nearkin.datasets import hide_labels, make_girvan_newman

pytestmark = pytest.mark.filterwarnings("error")
X, TRUTH = make_blobs([400, 400, 60, 60, 60], centers=30 * np.eye(5), random_state=0)


@pytest.mark.parametrize("y", [None, [None] * len(X), np.full(len(X), -1)])
def test_without_labels_each_group_gets_a_row(y):
    assert set(TRUTH[rows_to_label(X, y, 5)]) == set(range(5))


@pytest.mark.parametrize("known", [1, 2])
def test_groups_without_a_label_come_first(known):
    y = np.where((TRUTH < known) & (np.arange(len(X)) < 50), TRUTH, -1)
    assert set(TRUTH[rows_to_label(X, y, 5 - known)]) == set(range(known, 5))


def test_rows_near_a_border_are_preferred():
    points = np.random.default_rng(0).uniform(-1, 1, (4000, 2))
    chosen = rows_to_label(points, hide_labels(points[:, 0] > 0, 30, random_state=0), 10)
    assert np.abs(points[chosen, 0]).mean() < 0.25 and np.ptp(points[chosen, 1]) > 1.2


def test_each_unlabelled_row_at_most_once_and_copies_last():
    assert rows_to_label([[0], [0], [5], [5], [9]], ["a", None, None, None, "b"], 10).tolist() == [2, 1, 3]
    assert len(rows_to_label(X, TRUTH, 3)) == 0
    assert len(set(rows_to_label(np.random.default_rng(0).random((1300, 2)), None, 1200))) == 1200


def test_a_network():
    network, truth = make_girvan_newman(1, random_state=0)
    assert set(truth[rows_to_label(network, None, 4, network=True)]) == set(range(4))
