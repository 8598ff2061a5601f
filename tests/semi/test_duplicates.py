import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from nearkin import find_duplicates

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("count", "width", "jitter"), [(60, 4, 1e-3), (3000, 2, 1e-6), (2000, 8, 1e-2), (500, 200, 0.1)]
)
def test_jittered_copies_are_grouped_and_chance_neighbours_are_not(count, width, jitter):
    random, sources = np.random.default_rng(0), np.append(np.arange(count), [3, 7, *[9] * 12])
    X = random.normal(size=(count, width))[sources]
    X[count + 1 :] += jitter * random.normal(size=(13, width))
    found = find_duplicates(X * random.lognormal(0, 3, width))
    assert_array_equal(found.original, np.where(np.isin(sources, [3, 7, 9]), sources, -1))
    assert_array_equal(found.keep, np.arange(len(X)) < count)
    assert find_duplicates(X, tolerance=0).keep.tolist() == [row != count for row in range(len(X))]


def test_a_grid_has_no_duplicates_unless_the_tolerance_says_so():
    grid = np.indices((12, 12)).reshape(2, -1).T
    assert find_duplicates(grid).keep.all()
    assert find_duplicates(grid, tolerance=0.25).keep.sum() == 1


def test_a_mixed_table_with_conflicts():
    table = pd.DataFrame(
        {
            "id": [1, 2, 3, 4, 5, 6],
            "town": ["Lima", " lima", "Oslo", None, None, "Lima"],
            "size": [0.0, -0.0, 0.0, np.nan, np.nan, 5.0],
        }
    )
    found = find_duplicates(table, ["a", "b", "a", "a", None, "a"])
    assert found.group.tolist() == [0, 0, -1, 1, 1, -1]
    assert found.conflict.tolist() == [True, True, False, False, False, False]


def test_addresses_tell_rows_apart():
    table = pd.DataFrame({"email": [f"user{n}@example.org" for n in [*range(300), 5]], "country": "PT"})
    assert np.flatnonzero(~find_duplicates(table).keep).tolist() == [300]


def test_texts_may_differ_a_little_but_short_ones_not_in_their_digits():
    texts = [
        "The parcel came two days late and the box was torn",
        "Please send me the invoice for last month",
        "the parcel came two days late, and the box was torn!",
        "flat 12 in the old mill",
        "flat 13 in the old mill",
    ]
    assert find_duplicates(texts).group.tolist() == [0, -1, 0, -1, -1]


def test_against_another_table_with_its_columns_in_another_order():
    train = pd.DataFrame({"x": [1.0, 2.0, 3.0], "kind": ["a", "b", "new"]})
    test = pd.DataFrame({"kind": ["c", "c", "b", "other"], "x": [9.0, 9.0, 2.0, 3.0]})
    found = find_duplicates(test, [0, 0, 1, 1], against=train, against_y=[0, 0, 0])
    assert found.original.tolist() == [-1, -1, 1, -1]
    assert found.keep.tolist() == (~found.conflict).tolist() == [True, True, False, True]


def test_sparse_rows():
    rows = sparse.eye_array(3000, format="csr")[[*range(3000), 17]]
    assert np.flatnonzero(find_duplicates(rows).group == 0).tolist() == [17, 3000]
    assert find_duplicates(rows).keep.sum() == 3000
    assert find_duplicates([[1.0]]).keep.tolist() == [True]
