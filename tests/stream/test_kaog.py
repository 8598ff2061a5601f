import numpy as np
import pytest
from numpy.testing import assert_allclose

from nearkin import KAOGClassifier, KAOGInc, prequential
from nearkin.datasets import make_sine

LINE, CLASSES = np.array([0, 2, 3, 5, 11, 14, 15, 20, 27, 35.0])[:, None], list("AAAAABABBB")


@pytest.mark.parametrize(("forgetting", "purities"), [("idle", [1 / 2, 2 / 3, 1]), ("veto", [2 / 3, 1]), ("age", [1])])
def test_the_example_worked_by_hand(forgetting, purities):
    model = KAOGInc(1, forgetting=forgetting, batch_size=10).partial_fit(LINE, CLASSES)
    assert_allclose(model.predict_proba([[19]]), [[3 / 11, 8 / 11]])
    model._engine.absorb(np.array([[19], [13.2]]), np.array([1, 1], np.int32))
    assert_allclose(model.component_purity_, purities)


def test_one_batch_is_static_kaog():
    X, y = make_sine(900, noise=0.1, random_state=0)
    assert_allclose(
        KAOGInc().fit(X[:200], y[:200]).predict_proba(X),
        KAOGClassifier().fit(X[:200], y[:200]).predict_proba(X),
        atol=1e-8,
    )


def test_veto_follows_labels_that_change_in_place_and_idle_does_not():
    X, y = make_sine(12_000, random_state=0)
    veto, idle = (prequential(KAOGInc(forgetting=rule), X, y, 200).accuracy for rule in ("veto", "idle"))
    assert veto > 0.89 and idle < 0.8


def test_the_cap_holds_and_unlabelled_rows_never_empty_the_graph():
    X, y = make_sine(4000, random_state=0)
    model = KAOGInc(10**6, forgetting="idle", max_rows=500).fit(X, y)
    assert model.n_stored_ == 500
    aging = KAOGInc(forgetting="age").fit(X[:200], y[:200]).partial_fit(X, [None] * 4000)
    assert aging.score(X[:1000], y[:1000]) > 0.9
