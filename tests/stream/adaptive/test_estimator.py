import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_iris

from nearkin import AdaptiveKNN, prequential
from nearkin.datasets import make_hyperplane, make_sine


def test_it_follows_abrupt_changes_and_says_when_they_came():
    model = AdaptiveKNN()
    result = prequential(model, *make_sine(8000, random_state=0))
    assert result.accuracy > 0.94
    falls = np.array([shift.row for shift in model.shifts_ if shift.after < shift.before and shift.row > 500])
    assert set(falls // 2000) == {1, 2, 3} and (falls % 2000 < 150).all()
    assert model.memory_ == 1024


def test_it_learns_a_plane_and_which_columns_matter():
    assert prequential(AdaptiveKNN(), *make_hyperplane(6000, random_state=0)).accuracy > 0.94
    X, y = make_sine(16_000, random_state=0)
    model, noise = AdaptiveKNN(), np.random.default_rng(1).normal(size=(4000, 12))
    assert prequential(model, np.hstack([X[:4000], noise]), y[:4000]).windowed_accuracy()[-1] > 0.93
    assert model.feature_importances_[:2].sum() > 0.6


def test_units_offsets_and_one_wild_value_hardly_matter():
    X, y = make_sine(3000, random_state=0)
    plain, moved = prequential(AdaptiveKNN(), X, y), X * [1e-9, 60] + [0, 1.7e9]
    assert (prequential(AdaptiveKNN(), moved, y).predictions == plain.predictions).mean() > 0.995
    X[300] = 1e200
    assert prequential(AdaptiveKNN(), X, y).accuracy > plain.accuracy - 0.02


def test_it_trusts_runs_of_labels_only_if_they_arrive_in_time():
    random, runs = np.random.default_rng(0), np.arange(6000) // 20 % 2
    X = random.normal(runs)[:, None]  # which alone gives 69 %
    assert prequential(AdaptiveKNN(), X, runs).accuracy > 0.93
    for settings in ({"delay": 25}, {"batch_size": 70}):
        assert prequential(AdaptiveKNN(), X, runs, **settings).accuracy > 0.63


def test_a_table_sorted_by_class_is_no_drift():
    X, y = load_iris(return_X_y=True)
    assert AdaptiveKNN().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.92


def test_wide_sparse_rows():
    random, y = np.random.default_rng(0), np.arange(600) * 7 % 11 % 2
    words = random.integers(0, 40, (600, 8)) * 1000 + y[:, None]
    X = sparse.csr_array((np.ones(4800), (np.repeat(np.arange(600), 8), words.ravel())), (600, 50_000))
    assert prequential(AdaptiveKNN(), X, y).windowed_accuracy(300)[-1] > 0.97


def test_limits():
    with pytest.raises(ValueError, match="1,000 classes"):
        AdaptiveKNN().fit(np.zeros((1001, 1)), np.arange(1001))
    with pytest.raises(ValueError, match="max_rows"):
        AdaptiveKNN(10).fit([[0]], [0])
