import numpy as np
import pandas as pd
import polars as pl
import pytest

from nearkin.columns.targets import encode_labels, numeric_targets


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["NA", None, "None"], ["NA", "None"]),
        (["a", np.nan, "b"], ["a", "b"]),
        (np.array(["a", "", "b"]), ["a", "b"]),
        ([-1, None, 1], [-1, 1]),
        ([0, np.nan, 7], [0, 7]),
        (np.array([0, np.nan, 7]), [0.0, 7.0]),
        (pl.Series([0, None, 7]), [0, 7]),
        (pd.Series([0, None, 7], dtype="Int64"), [0, 7]),
        (pd.Series(["a", None, "b"], dtype="category"), ["a", "b"]),
        (pl.Series([False, None, True]), [False, True]),
    ],
)
def test_gaps_are_unlabelled_and_labels_keep_their_type(y, classes):
    found, codes = encode_labels(y, 3)
    assert [(type(label), label) for label in found.tolist()] == [(type(label), label) for label in classes]
    assert codes.tolist() == [0, -1, 1]


@pytest.mark.parametrize(
    ("y", "message"),
    [([None, None], "no label"), ([1, "a"], "int and str"), ([0.5, 1], "continuous"), ([1], "2 rows, but y has 1")],
)
def test_bad_labels_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        encode_labels(y, 2)


@pytest.mark.parametrize(
    ("y", "message"), [(["a", "b"], "classifier"), ([1, np.inf], "row 1"), ([[1, np.nan], [1, 2]], "only some")]
)
def test_bad_targets_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        numeric_targets(y, 2)
