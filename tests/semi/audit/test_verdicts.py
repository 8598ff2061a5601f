import numpy as np
import pytest
from numpy.testing import assert_array_equal
from references import messages
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import average_precision_score

from nearkin import audit_labels
from nearkin.datasets import add_label_noise, hide_labels, make_girvan_newman

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def blobs(count):
    return make_blobs(count, centers=8 * np.eye(3), random_state=0)


@pytest.mark.parametrize("count", [150, 900, 7000])
@pytest.mark.parametrize("share", [0, 0.1])
def test_it_flags_the_flipped_labels_and_names_the_right_ones(count, share):
    X, truth = blobs(count)
    y = add_label_noise(truth - 1, share, unlabeled=None, random_state=0)  # -1 is a class
    audit = audit_labels(X, y)
    assert (audit.flagged != (y != truth - 1)).mean() < 0.005 + share / 5
    assert (audit.suggested == truth - 1).mean() > 0.985
    assert abs(audit.noise - share) < 0.06


def test_copies_do_not_vouch_for_each_other():
    X, y = blobs(300)
    y[0] = (y[0] + 1) % 3
    rows = np.append(np.arange(300), np.zeros(40, int))
    audit = audit_labels(X[rows], y[rows])
    assert_array_equal(audit.flagged, rows == 0)
    assert audit.suspicion[0] == pytest.approx(audit_labels(X, y).suspicion[0], abs=0.05)


def test_copies_accuse_the_odd_one_out():
    random = np.random.default_rng(0)
    X, y = np.repeat(random.random((100, 2)), 4, axis=0), np.repeat(random.integers(0, 2, 100), 4)
    y[5] = 1 - y[5]
    assert audit_labels(X, y).ranking[0] == 5


def test_unlabelled_rows_help_and_are_not_judged():
    X, truth = load_digits(return_X_y=True)
    y = add_label_noise(hide_labels(truth, 10, random_state=0), 0.2, random_state=0)
    audit, given = audit_labels(X, y), np.not_equal(y, None)
    alone = audit_labels(X[given], y[given]).suspicion
    precision = average_precision_score((y != truth)[given], audit.suspicion[given])
    assert precision > max(0.9, average_precision_score((y != truth)[given], alone))
    assert not audit.suspicion[~given].any() and set(audit.suggested[~given]) == {None}


@pytest.mark.parametrize("network", [False, True])
def test_texts_and_networks(network):
    X, truth = make_girvan_newman(3, random_state=0) if network else messages(400)
    y = add_label_noise(truth, 0.1, random_state=0)
    assert average_precision_score(y != truth, audit_labels(X, y, network=network).suspicion) > 0.9


def test_too_little_to_go_on_flags_nothing():
    X, y = blobs(60)
    assert not audit_labels(X, ["a"] * 60).suspicion.any()
    for rows in (1, 2, 5):
        assert not audit_labels(X[:rows], y[:rows]).flagged.any()
    assert not audit_labels(X, np.arange(60)).flagged.any()
    lone = audit_labels(X, [7, *y[1:]])
    assert (lone.suspicion[0], lone.suggested[0], lone.flagged.any()) == (0.5, y[0], False)
    with pytest.raises(ValueError, match="no label"):
        audit_labels(X, [None] * 60)
