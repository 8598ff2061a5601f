import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import cohen_kappa_score
from sklearn.naive_bayes import GaussianNB

from nearkin import AdaptiveKNN, prequential
from nearkin.datasets import make_sea


class Spy:
    """Predicts the number of the last row that it has learned."""

    def __init__(self):
        self.rows = []

    def partial_fit(self, X, y, classes=None):
        self.rows += X[:, 0].tolist()

    def predict(self, X):
        return np.full(len(X), self.rows[-1])


def test_batches_and_delay():
    rows = np.arange(8)
    assert prequential(Spy(), rows[:, None], rows).predictions.tolist() == [None, *range(7)]
    assert (
        prequential(spy := Spy(), rows[:, None], rows, 3, delay=2).predictions.tolist()
        == [None] * 3 + [0] * 3 + [3] * 2
    )
    assert spy.rows == rows.tolist()


def test_hidden_labels_are_scored_but_never_shown():
    rows = np.arange(1000)
    result = prequential(spy := Spy(), rows[:, None], rows, hidden=0.8)
    assert 150 < len(spy.rows) < 250 and result.scored.sum() == 999 - spy.rows[0]


@pytest.mark.parametrize("model", [AdaptiveKNN(), GaussianNB()])
def test_the_figures(model):
    X, y = make_sea(1000, random_state=0)
    result = prequential(model, X, y, 50)
    guesses = result.predictions[50:].astype(int)
    assert result.accuracy == (guesses == y[50:]).mean() > 0.75
    assert result.kappa == pytest.approx(cohen_kappa_score(guesses, y[50:]))
    assert result.baseline == (np.repeat(y[49:-1:50], 50) == y[50:]).mean()
    assert_allclose(result.windowed_accuracy(100)[[0, 999]], [np.nan, (guesses == y[50:])[-100:].mean()])
