import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy

from nearkin import linkage

RANDOM = np.random.default_rng(0)
TIE_FREE = {
    "two rows": RANDOM.normal(size=(2, 3)),
    "line": RANDOM.normal(size=(300, 1)),
    "blobs": RANDOM.normal(size=(2500, 2)) + 9 * RANDOM.integers(0, 3, (2500, 2)),
    "wide": RANDOM.normal(size=(1500, 20)) + 4 * RANDOM.integers(0, 3, (1500, 1)),
    "chain": np.cumsum(1.02 ** np.arange(600))[:, None],
    "far apart": RANDOM.normal(size=(400, 3)) + 1e7 * RANDOM.integers(0, 2, (400, 1)),
}


@pytest.mark.parametrize("method", ["ward", "single", "average", "complete"])
@pytest.mark.parametrize("name", TIE_FREE)
def test_it_equals_scipy_without_ties(name, method):
    assert_allclose(linkage(TIE_FREE[name], method), hierarchy.linkage(TIE_FREE[name], method), rtol=1e-6)


@pytest.mark.parametrize("X", [RANDOM.integers(0, 7, (400, 2)), np.arange(300)[:, None], np.zeros((50, 2))])
def test_with_ties_and_copies_every_merge_is_a_cheapest_one(X):
    assert_allclose(linkage(X, "single")[:, 2], hierarchy.linkage(X, "single")[:, 2])
    tree, clusters = linkage(X), {row: (X[row].astype(float), 1) for row in range(len(X))}
    assert hierarchy.is_valid_linkage(tree)
    for node, (left, right, height, size) in enumerate(tree, len(X)):
        means, sizes = map(np.array, zip(*clusters.values(), strict=True))
        costs = np.square(means - means[:, None]).sum(axis=2) * 2 / (1 / sizes + 1 / sizes[:, None])
        (first, a), (second, b) = clusters.pop(left), clusters.pop(right)
        own = np.square(first - second).sum() * 2 / (1 / a + 1 / b)
        assert_allclose([own, costs[np.triu_indices(len(costs), 1)].min()], height**2, atol=1e-9)
        clusters[node] = (a * first + b * second) / size, a + b


@pytest.mark.parametrize("method", ["ward", "single"])
def test_threads_and_units_change_nothing(method):
    X = RANDOM.integers(0, 400, (30_000, 2)).astype(float)
    tree = linkage(X, method, n_jobs=1)
    assert np.array_equal(tree, linkage(X, method, n_jobs=2))
    for unit in (2.0**-700, 2.0**700):
        assert_allclose(linkage(TIE_FREE["line"] * unit, method) / [1, 1, unit, 1], linkage(TIE_FREE["line"], method))


@pytest.mark.parametrize(
    ("X", "method", "words"),
    [
        (np.zeros((100_000, 1)), "average", '80 GB.*"ward"'),
        ([[0, np.nan], [1, 2]], "ward", "gap .* column 1"),
        ([[0, "a"], [1, "b"]], "ward", "AutoClusterer"),
        ([[0], [1]], "median", "method must"),
    ],
)
def test_what_it_cannot_do_is_refused(X, method, words):
    with pytest.raises(ValueError, match=words):
        linkage(X, method)
