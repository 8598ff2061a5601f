import numpy as np
from sklearn.datasets import make_classification, make_friedman1

from nearkin import KNNClassifier, KNNRegressor
from nearkin.evaluation.holdout import expected_score


def test_the_interval_covers_a_separate_test_set():
    for model, (X, y) in [
        (KNNClassifier("auto"), make_classification(5000, 6, flip_y=0.2, random_state=0)),
        (KNNRegressor("auto"), make_friedman1(5000, 5, noise=3, random_state=0)),
    ]:
        expected = expected_score(model, X[:600], y[:600], seed=0)
        assert expected.tested == 600
        assert expected.low < model.fit(X[:600], y[:600]).score(X[600:], y[600:]) < expected.high < expected.low + 0.15


def test_choices_made_from_the_labels_do_not_flatter_the_score():
    random = np.random.default_rng(0)
    model = KNNClassifier("auto", feature_weights="information_gain")
    expected = expected_score(model, random.integers(0, 10, (200, 150)), np.arange(200) % 2, seed=0)
    assert expected.low < 0.5 < expected.high


def test_recall_is_by_class_and_a_few_rows_give_nothing():
    X, y = np.c_[[*range(10), 50]], np.array(["a"] * 10 + ["b"])
    assert expected_score(KNNClassifier(1), X, y, seed=0).recall == {"a": 1, "b": 0}
    assert expected_score(KNNClassifier(1), X[:3], y[:3], seed=0) is None
