import numpy as np
import pytest
from numpy.testing import assert_allclose

from nearkin import datasets


@pytest.mark.parametrize(
    ("name", "shares"),
    [
        ("sea", [0.32, 0.405, 0.245, 0.451]),
        ("hyperplane", [0.5] * 4),
        ("circles", [0.071, 0.126, 0.196, 0.252]),
        ("sine", [0.564, 0.436] * 2),
        ("gauss", [0.5] * 4),
        ("mixed", [0.532, 0.468] * 2),
    ],
)
def test_each_concepts_share_of_class_one_and_the_noise(name, shares):
    clean, noisy = (getattr(datasets, f"make_{name}")(100_000, noise=noise, random_state=0)[1] for noise in (0, 0.1))
    assert_allclose(clean.reshape(4, -1).mean(axis=1), shares, atol=0.012)
    assert (clean != noisy).mean() == pytest.approx(0.1, abs=0.005)


def test_the_wide_gaussian_changes_class_and_the_plane_turns():
    X, y = datasets.make_gauss(40_000, random_state=0)
    assert_allclose([X[:10_000][y[:10_000] == 1, 1].std(), X[-10_000:][y[-10_000:] == 1, 1].std()], [4, 1], rtol=0.05)
    still, moving = (datasets.make_hyperplane(drift=drift, random_state=0)[1] for drift in (0, 1e-4))
    assert (still != moving)[:500].mean() < 0.03 and (still != moving)[-500:].mean() > 0.1


def test_the_gaussians_make_one_turn():
    X, y = datasets.make_rotating_gaussians(40_000, random_state=0)
    assert np.bincount(y[:100]).tolist() == [25] * 4
    centres = [X[at : at + 400][y[at : at + 400] == 0].mean(axis=0) for at in (0, 10_000, 39_600)]
    assert_allclose(centres, [[3, 0], [0, -3], [3, 0]], atol=0.35)
