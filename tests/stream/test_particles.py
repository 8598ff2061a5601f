import numpy as np
import pytest

from nearkin import ParticleStream, prequential
from nearkin.datasets import make_rotating_gaussians
from nearkin.stream import particles

PUBLISHED = {"window": 1000, "anchored": False, "output": "domination", "n_neighbors": 5, "n_moves": 1000}


def on_leaving(model, X, y):
    prequential(model, X, y, 100, hidden=0.9)
    return (np.append(model.pop_labels(), model.window_labels_) == y).mean()


def test_anchors_keep_the_teams_on_the_fast_rotating_stream():
    X, y = make_rotating_gaussians(10_000, random_state=0)
    assert on_leaving(ParticleStream(), X, y) > 0.94
    assert 0.6 < on_leaving(ParticleStream(**PUBLISHED), X, y) < 0.88


def test_every_row_leaves_once_in_order_and_a_given_label_stands():
    X, y = make_rotating_gaussians(1050, random_state=0)
    model, left = ParticleStream(200), []
    for row in range(0, 1050, 7):
        given = [f"c{label}" if at >= 400 else None for at, label in enumerate(y[row : row + 7], row)]
        left += model.partial_fit(X[row : row + 7], given).pop_labels().tolist()
    labels = left + model.window_labels_.tolist()
    assert len(left) == 800 and labels[:200] == [None] * 200 and labels[400:] == [f"c{label}" for label in y[400:]]


def test_labels_that_nobody_pops_are_dropped_with_a_warning(monkeypatch):
    monkeypatch.setattr(particles, "MOST_UNCLAIMED", 100)
    with pytest.warns(UserWarning, match="300 earlier rows"):
        assert len(ParticleStream(100).fit(*make_rotating_gaussians(500, random_state=0)).pop_labels()) == 100
