"""Seeded property tests: every sieve gives the bits of a float64 brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import SHAPES, all_distances, assert_exact, awkward_rows, nearest

from nearkin import NeighborIndex
from nearkin.runtime import lanes
from nearkin.search import dense
from nearkin.search.sieves import Kind

KINDS = [kind for kind in Kind if lanes.PACKED or kind != Kind.INTEGER_PRODUCTS]
DIFFERENCES = [Kind.FLOAT_DIFFERENCES, Kind.DOUBLE_DIFFERENCES]


@pytest.fixture
def force(monkeypatch):
    return lambda kind: monkeypatch.setattr(dense.DenseSearch, "_kinds", lambda self: [kind])


def check(X, Q, metric, random, categories=()):
    index = NeighborIndex(X, metric, n_jobs=int(random.integers(1, 4)), categorical=categories)
    assert_exact(index, Q, *(all_distances(X, rows, metric, categories) for rows in (Q, X)), random)


def draw(shape, random, widths):
    count, extra = int(random.choice([1, 2, 9, 33, 200, 700])), int(random.choice([1, 17, 70]))
    rows = awkward_rows(shape, count + extra, int(random.choice(widths)), random)
    rows = rows.astype(random.choice(["f4", "f8"]))
    return rows[:count], np.vstack([rows[count:], rows[:3]])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_every_sieve_is_exact(metric, kind, shape, force):
    force(kind)
    random = np.random.default_rng([kind, SHAPES.index(shape), len(metric)])
    for _ in range(3):
        check(*draw(shape, random, [1, 2, 3, 7, 8, 17, 40]), metric, random)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", DIFFERENCES, ids=lambda kind: kind.name)
@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "pearson"])
def test_other_numeric_metrics_are_exact(metric, kind, shape, force):
    force(kind)
    random = np.random.default_rng([kind, SHAPES.index(shape), len(metric)])
    for _ in range(2):
        check(*draw(shape, random, [1, 2, 5, 19]), metric, random)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", DIFFERENCES, ids=lambda kind: kind.name)
@pytest.mark.parametrize("metric", ["heom", "gower"])
def test_mixed_metrics_are_exact(metric, kind, shape, force):
    force(kind)
    random = np.random.default_rng([kind, SHAPES.index(shape), len(metric)])
    for _ in range(3):
        X, Q = draw(shape, random, [1, 2, 4, 11])
        X = X.copy()
        categories = [column for column in range(X.shape[1]) if random.random() < 0.4]
        for rows, n_codes in ((X, 4), (Q, 5)):
            rows[:, categories] = random.integers(0, n_codes, (len(rows), len(categories)))
            rows[random.random(rows.shape) < random.choice([0, 0.05, 0.5], rows.shape[1])] = np.nan
        check(X, Q, metric, random, categories)


@pytest.mark.parametrize("kind", KINDS[:-2], ids=lambda kind: kind.name)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sketch_of_principal_components_is_exact(metric, kind, force):
    force(kind)
    random = np.random.default_rng(kind)
    rows = awkward_rows("low rank", 760, 260, random).astype(np.float32)
    rows[5], rows[-1] = 0, 0
    assert NeighborIndex(rows[:700], metric).search._sieve.imaging.coding.n_sketch
    check(rows[:700], rows[700:], metric, random)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("width", [2, 9, 48])
def test_chosen_sieve_is_exact_on_many_rows_with_any_threads(width, shape):
    rows = awkward_rows(shape, 12_100, width, np.random.default_rng(width))
    X, Q = rows[100:], rows[:100]
    expected = nearest(all_distances(X, Q, "euclidean"), 7)
    joins = []
    for threads in (1, 3):
        index = NeighborIndex(X, n_jobs=threads)
        assert_array_equal(index.query(Q, 7), expected)
        assert_array_equal(index.query(Q[40:41], 7)[1], expected[1][40:41])
        joins.append(index.query(k=3))
    assert_array_equal(*joins)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
@pytest.mark.parametrize("exponent", [-1060, -700, -140, -75, 60, 120, 520, 1010])
def test_extreme_scales_give_the_scaled_answer(exponent, kind, force):
    force(kind)
    random = np.random.default_rng(1)
    X, Q = random.integers(-50, 50, (300, 9)) * 1.0, random.integers(-50, 50, (20, 9)) * 1.0
    dtype = np.float32 if abs(exponent) <= 140 else np.float64
    for metric, unit in (("euclidean", exponent), ("cosine", 0)):
        expected = nearest(np.ldexp(all_distances(X, Q, metric), unit), 5)
        found = NeighborIndex(np.ldexp(X, exponent).astype(dtype), metric).query(np.ldexp(Q, exponent).astype(dtype))
        assert_array_equal(found, expected)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
@pytest.mark.parametrize("far", [1e7, 1e25, 1e150, 1e307])
def test_an_outlier_among_rows_or_queries_disturbs_nothing(far, kind, force):
    force(kind)
    random = np.random.default_rng(2)
    X, Q = random.normal(size=(400, 8)), random.normal(size=(40, 8))
    expected = nearest(all_distances(X, Q, "euclidean"), 5)
    outlier = np.eye(1, 8) * far
    assert_array_equal(NeighborIndex(np.vstack([X, outlier])).query(Q), expected)
    distances, rows = NeighborIndex(X).query(np.vstack([outlier, Q]))
    assert_array_equal((distances[1:], rows[1:]), expected)
    assert_allclose(distances[0], far, rtol=1e-6)


def test_a_wrong_guess_of_the_rounding_error_is_caught(monkeypatch, force):
    force(KINDS[0])
    honest = dense.find_margins
    monkeypatch.setattr(dense, "find_margins", lambda *arguments: honest(*arguments)._replace(caution=0.01))
    rows = awkward_rows("offset", 800, 32, np.random.default_rng(3))
    rows[::2] += 300
    assert_array_equal(NeighborIndex(rows).query(k=4), nearest(all_distances(rows, rows, "euclidean"), 4, True))


def test_heom_on_numbers_uses_products_until_a_query_has_a_gap():
    random = np.random.default_rng(4)
    X, Q = random.integers(0, 16, (2000, 16)) * 1.0, random.integers(0, 16, (50, 16)) * 1.0
    index = NeighborIndex(X, "heom")
    assert index.search._sieve.imaging.coding
    assert_array_equal(index.query(Q), nearest(all_distances(X, Q, "heom"), 5))
    Q[::3, 2] = np.nan
    assert_array_equal(index.query(Q), nearest(all_distances(X, Q, "heom"), 5))


def test_a_sieve_too_coarse_for_the_rows_is_passed_over():
    random = np.random.default_rng(5)
    rows = random.normal(size=(4000, 20))
    assert NeighborIndex(rows).search._sieve.imaging.coding
    rows[::2] += 1e9
    assert NeighborIndex(rows).search._sieve.imaging.dtype == np.float64
