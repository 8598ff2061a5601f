import numpy as np
import pytest
from numpy.testing import assert_allclose

from nearkin import AdaptiveKNN
from nearkin.stream.adaptive import window
from nearkin.stream.engine import new_answers


@pytest.mark.parametrize("count", [1, 10, 320, 777])
def test_each_windows_vote_is_that_of_a_literal_search(count):
    random = np.random.default_rng(count)
    X, y = random.normal(size=(count + 1, 3)), np.arange(count) % 3
    X[5:-1:9, 1] = np.nan
    engine = AdaptiveKNN(320).fit(X[:-1], y)._engine
    desk = engine.new_desk(1)
    engine.work(desk, X[-1:], np.zeros(1, np.int32), np.zeros(1, np.int64), slice(0, 1), (0, 0), new_answers(1))
    factors = engine.facts[:, window.FACTOR]
    terms = np.nan_to_num(np.minimum(np.abs(X[:-1] - X[-1]) * factors, 3), nan=1.2)
    by_age = (terms.sum(axis=1) + 0.002 * max(np.count_nonzero(factors), 1e-9))[::-1]
    for number, size in enumerate([1, 4, 16, 64, 256, 320, 320]):
        nearest = np.argsort(by_age[:size], kind="stable")[:16]
        sharp = np.bincount(y[::-1][nearest], by_age[nearest] ** -4.0, min(count, 3))
        assert_allclose(desk.tickets.votes[0, : len(sharp), 3 * number], sharp / sharp.sum(), atol=1e-3)
