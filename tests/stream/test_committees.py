import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from nearkin import DWM, SEA, WCEA, prequential, save
from nearkin.datasets import make_sine
from nearkin.stream.committees import qualities_of, reweighed


def test_dwms_step_worked_by_hand():
    weights, erred = reweighed(np.array([1, 0.5, 0.015]), np.array([0, 1, 0]), 1, 0.5)
    assert_allclose(weights, [1, 1, 0.015])
    assert erred


def test_seas_quality_worked_by_hand():
    shares, truths = np.array([[0.6, 0.3, 0.1], [0.5, 0.3, 0.2]]), np.array([0, 2])
    assert_allclose(qualities_of(np.array([[0, 2], [1, 1]]), shares, truths), [0.7 + 0.7, -0.7 - 0.9])


def test_wcea_weighs_by_the_error_below_guessing():
    X, model = np.zeros((20, 1)), WCEA(DummyClassifier())
    model.partial_fit(X, [0] * 18 + [1] * 2).partial_fit(X, [0] * 15 + [1] * 5)
    # Guessing errs by 0.1875, and the first member by 0.75 * 0.01 + 0.25 * 0.81, so the newest speaks alone.
    assert_allclose(model.predict_proba(X[:1]), [[0.75, 0.25]])
    X, y = np.arange(20.0)[:, None] % 4, np.arange(20) % 4 == 3
    assert_allclose(WCEA().partial_fit(X, y).partial_fit(X, y).weights_, [0.1875, 0.1875])


@pytest.mark.parametrize("ensemble", [SEA, DWM, WCEA])
@pytest.mark.parametrize("base", [None, LogisticRegression(), KNeighborsClassifier(), LinearSVC()])
def test_any_base_learner_recovers_from_swapped_labels(ensemble, base):
    result = prequential(ensemble(base, n_members=3), *make_sine(6000, random_state=0))
    assert result.windowed_accuracy(400)[[2999, 5999]].min() > 0.7


def test_foreign_members_cannot_be_saved(tmp_path):
    with pytest.raises(TypeError, match="use pickle"):
        save(SEA().fit(*make_sine(300, random_state=0)), tmp_path / "state")
