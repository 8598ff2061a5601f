import numpy as np
from numpy.testing import assert_allclose
from sklearn.metrics import mutual_info_score

from nearkin import KNNClassifier


def test_weights_are_normalised_gains_over_decile_bins():
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 301)
    X = np.c_[y + random.normal(size=301), (y + random.integers(0, 2, 301)) % 3, random.poisson(1, 301), np.ones(301)]
    X[::4, 0] = np.nan
    gains = []
    for column, cells in enumerate(X.T):
        present = ~np.isnan(cells)
        edges = np.unique(np.quantile(cells[present], np.arange(1, 10) / 10))
        bins = cells[present] if column == 1 else np.digitize(cells[present], edges)
        gains.append(mutual_info_score(bins.astype(int), y[present]) * present.mean())
    model = KNNClassifier(metric="heom", categorical=[1], feature_weights="information_gain").fit(X, y)
    assert_allclose(model.feature_weights_, np.array(gains) / sum(gains), atol=1e-12)


def test_weights_are_uniform_when_no_column_tells_anything():
    model = KNNClassifier(feature_weights="information_gain").fit(np.ones((6, 2)), [0, 1] * 3)
    assert model.feature_weights_.tolist() == [0.5, 0.5]
