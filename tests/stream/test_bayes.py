import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nearkin.stream.bayes import NaiveBayes


@pytest.mark.parametrize("seed", range(5))
def test_it_answers_as_scikit_learn_does(seed):
    random = np.random.default_rng(seed)
    y = random.choice([2, 5, 7, 9], 260, p=[0.6, 0.3, 0.09, 0.01])
    X = np.c_[random.normal(y, y / 3), 1e9 + random.normal(size=260), y > 4, np.full(260, 0.1)]
    theirs = make_pipeline(StandardScaler(), GaussianNB(var_smoothing=1e-3)).fit(X[:60], y[:60])
    assert np.array_equal(NaiveBayes().fit(X[:60], y[:60]).predict(X), theirs.predict(X))
