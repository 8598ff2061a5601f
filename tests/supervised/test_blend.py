import numpy as np
from numpy.testing import assert_allclose

from nearkin.supervised.blend import blend_weights, error_products, lean_weights


def test_independent_errors_are_weighed_by_their_inverse_variance():
    errors = np.random.default_rng(0).normal(size=(3, 50_000)) * [[1], [2], [1]]
    assert_allclose(blend_weights(error_products(errors), 50_000), np.array([4, 1, 4]) / 9, atol=0.01)


def test_few_rows_pull_toward_equal_weights():
    assert_allclose(blend_weights(np.diag([1.0, 4.0]), 2), 0.5, atol=0.02)


def test_a_group_that_adds_little_is_dropped():
    products, groups = np.diag([1.0, 1.0, 200.0]), np.array([0, 0, 1])
    assert lean_weights(products, 10**6, groups, 0)[2] > 0
    assert_allclose(lean_weights(products, 10**6, groups, 0.005), [0.5, 0.5, 0])
