import numpy as np
from numpy.testing import assert_allclose

from nearkin.datasets import make_banana, make_highleyman, make_lithuanian


def test_without_noise_the_arcs_lie_on_their_circles():
    X, y = make_banana(500, noise=0, random_state=0)
    assert_allclose(np.linalg.norm(X + 3.75 * y[:, None], axis=1), 5)
    assert X[y == 0, 0].mean() > 0 and X[y == 1, 0].mean() < -3.75 and y.sum() == 250
    X, y = make_lithuanian(500, noise=0, random_state=0)
    assert_allclose(np.linalg.norm(X, axis=1), np.where(y, 6.2, 10))
    assert np.abs(np.arctan2(X[:, 1], X[:, 0])).max() <= np.pi / 3


def test_highleymans_means_and_variances():
    X, y = make_highleyman(40_000, random_state=0)
    assert_allclose([X[y == label].mean(axis=0) for label in (0, 1)], [[1, 1], [2, 0]], atol=0.05)
    assert_allclose([X[y == label].var(axis=0) for label in (0, 1)], [[1, 0.25], [0.01, 4]], rtol=0.05)
