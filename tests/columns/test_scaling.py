import numpy as np
import pytest
from numpy.testing import assert_allclose

from nearkin.columns.scaling import fit_scaling


@pytest.mark.parametrize(("scale", "numbers"), [("standard", [-1, 1, 0]), ("range", [0, 1, 0.5]), ("none", [2, 6, 4])])
def test_numbers_are_scaled_gaps_filled_and_categories_spread(scale, numbers):
    values = np.array([[0, 2, 7], [1, 6, 7], [np.nan, np.nan, 7]])
    scaled = fit_scaling(scale, values, np.array([True, False, False]), np.ones(3)).apply(values)
    assert_allclose(scaled, np.c_[numbers, [7 * (scale == "none")] * 3, np.eye(3, 2)])


def test_an_identifier_does_not_become_a_column_for_each_row():
    values = np.c_[:5000] * 1.0
    assert not fit_scaling("range", values, np.array([True]), np.ones(5000)).apply(values).any()
