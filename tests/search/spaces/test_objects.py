import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from references import assert_exact, edit_distance

from nearkin import KAOGClassifier, KNNClassifier, NeighborIndex


def words(count, random):
    return ["".join(random.choice(list("abé😀"), random.integers(0, 7))) for _ in range(count)]


def table(queries, rows, distance):
    return np.array([[distance(query, row) for row in rows] for query in queries], float)


@pytest.mark.parametrize("metric", ["edit", edit_distance])
@pytest.mark.parametrize("seed", range(3))
def test_strings_are_searched_exactly(metric, seed):
    random = np.random.default_rng(seed)
    X, Q = words(70, random), words(12, random)
    assert_exact(NeighborIndex(X, metric), Q, table(Q, X, edit_distance), table(X, X, edit_distance), random)


@pytest.mark.parametrize("wrap", [tuple, np.array, pd.Series, pl.Series, lambda X: pd.DataFrame({"name": X})])
@pytest.mark.parametrize("model", [KNNClassifier("auto", metric="edit"), KAOGClassifier(metric="levenshtein")])
def test_estimators_take_strings_in_any_container(model, wrap):
    model.fit(wrap(["kitten", "mitten", "bitten", "parrot", "carrot", "tarot"]), list("aaabbb"))
    assert model.predict(wrap(["sitten", "garrot"])).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("X", "message"), [(["a", None], "None in row 1"), ("abc", "single string"), ([["a", "b"]], "2 columns")]
)
def test_what_is_not_strings_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        NeighborIndex(X, "edit")


def test_a_function_gets_rows_of_cells_by_name_or_whole_objects():
    frame = pd.DataFrame({"town": ["x", "y", "x"], "age": [1, 2, 9]})
    index = NeighborIndex(frame, lambda a, b: 10 * (a[0] != b[0]) + abs(a[1] - b[1]))
    assert_array_equal(index.query(frame[["age", "town"]][:1], 3), [[[0, 8, 11]], [[0, 2, 1]]])
    assert NeighborIndex([{1}, {1, 2, 3}, {4, 5}], lambda a, b: len(a ^ b)).query([{2, 3}], 1)[1] == 1


@pytest.mark.parametrize("function", [lambda a, b: np.nan, lambda a, b: -1, lambda a, b: abs(a - b)])
def test_a_function_that_gives_no_distance_is_refused(function):
    with pytest.raises(ValueError, match="one finite number"):
        NeighborIndex(np.eye(3), function).query(k=1)
