import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata, zscore

from nearkin.columns.levels import fit_leveling


def features(column, asked=None, is_category=False):
    values = np.array(column, float)[:, None]
    leveling = fit_leveling(values, np.array([is_category]))
    return leveling, leveling.apply(values if asked is None else np.array(asked, float)[:, None], 1)


def test_few_values_each_get_a_level_and_their_rank():
    column = np.random.default_rng(0).integers(0, 9, 90) ** 3
    leveling, found = features(column)
    assert_array_equal(found.levels[:, 0], rankdata(column, "dense"))
    assert_allclose(leveling.ranked(found, np.array([0]))[:, 0], zscore(rankdata(column)), atol=1e-5)
    assert_allclose(found.scaled[:, 0], 4 * np.arcsinh(zscore(column) / 4), atol=1e-5)


def test_many_values_share_the_levels_evenly_beside_a_mass_of_zeros():
    sizes = np.bincount(features(np.append(np.zeros(5000), np.arange(1, 2541)))[1].levels[:, 0])
    assert sizes.tolist() == [0, 5000] + [10] * 254


def test_one_wild_value_does_not_flatten_the_column():
    assert np.ptp(features([*range(200), 1e30])[1].scaled[:200]) > 3


def test_gaps_and_unseen_categories_have_level_zero():
    assert features([1, 2, np.nan], [np.nan, -9, 9])[1].levels[:, 0].tolist() == [0, 1, 2]
    assert features([0, 1, 1, 2], [1, -1, np.nan, 7], True)[1].levels[:, 0].tolist() == [1, 0, 0, 0]
