import numpy as np
import pytest
from numpy.testing import assert_allclose
from references import all_distances

from nearkin.supervised.auto.panel import Panelist
from nearkin.supervised.auto.views import Plain, Ranked


def kriged(X, y, query, metric, smooth):
    """Ordinary kriging on the 30 nearest rows, by solving its equations outright."""
    near = np.argsort(reach := all_distances(X, query[None], metric)[0])[:30]
    apart = np.vstack([all_distances(X[near], X[near], metric), reach[near]]) / reach[near].mean()
    similar = 1 / (1 + ((apart / 2.1) ** 2 if smooth else apart / 4)) ** 2
    system = np.block([[similar[:30] + np.eye(30) * (0.03 if smooth else 0.05), np.ones((30, 1))], [np.ones(30), 0]])
    return np.linalg.solve(system, np.append(similar[30], 1))[:30] @ y[near]


@pytest.mark.parametrize(
    ("view", "member"), [(Plain("", 4, False), 3), (Plain("", 4, False), 4), (Ranked("", np.arange(4), None), 3)]
)
def test_kriging_solves_its_equations(view, member):
    random = np.random.default_rng(member)
    X, Q, y = (
        random.normal(size=(200, 4)).astype("f4"),
        random.normal(size=(9, 4)).astype("f4"),
        random.normal(size=(200, 1)),
    )
    found = Panelist(view, X, y, 1, 1).answers(Q, np.eye(member + 1)[member], 1)
    assert_allclose(found, [kriged(X, y, query, view.space.name, member == 4) for query in Q], atol=2e-3)


@pytest.mark.parametrize("rows", [np.arange(80), np.array([3, 11, 70, 71])])
def test_a_left_out_answer_is_that_of_a_fit_without_the_row(rows):
    random = np.random.default_rng(0)
    X, y, view = (
        random.normal(size=(45, 2)).astype("f4")[random.integers(0, 45, 80)],
        random.integers(0, 3, 80, "i4"),
        Plain("", 2, False),
    )
    found = Panelist(view, X, y, 3, 1).left_out(rows, 1)
    for at, row in list(enumerate(rows))[::3]:
        without = Panelist(view, np.delete(X, row, 0), np.delete(y, row), 3, 1)
        assert_allclose(found[:, at], [without.answers(X[[row]], blend, 1)[0] for blend in np.eye(5)], atol=1e-4)
