from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from nearkin.columns.schema import read_columns

COLUMNS = {
    "size": [1, None, 3],
    "town": ["b", None, "a"],
    "member": [True, False, None],
    "day": [date(1970, 1, 2), None, date(1970, 1, 3)],
}
ENCODED = [[1, 1, 1, 86400], [np.nan, np.nan, 0, np.nan], [3, 0, np.nan, 172800]]
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]
TYPED = {"size": "Int64", "town": "category", "member": "boolean", "day": "datetime64[ns]"}


@pytest.mark.parametrize(
    "table",
    [pl.DataFrame(COLUMNS), pd.DataFrame(COLUMNS), pd.DataFrame(COLUMNS).astype(TYPED), ROWS, np.array(ROWS, object)],
)
def test_every_container_gives_one_encoding(table):
    schema, values = read_columns(table)
    assert schema.kinds == ("number", "category", "number", "date")
    assert_array_equal(values, ENCODED)
    assert_array_equal(schema.encode(pl.DataFrame(COLUMNS), "it"), ENCODED)


def test_columns_are_matched_by_name():
    for columns in (COLUMNS, {"a": [1, 2], "b": [3, 4]}):
        schema, values = read_columns(pd.DataFrame(columns))
        assert_array_equal(schema.encode(pl.DataFrame(columns).select(reversed(columns)), "it"), values)
    with pytest.raises(ValueError, match=r"lacks \['b'\]"):
        schema.encode(pd.DataFrame({"a": [1], "c": [2]}), "it")


def test_new_categories_gaps_and_columns_without_values():
    schema = read_columns(pl.DataFrame({"n": [1.0], "c": ["a"]}))[0]
    assert_array_equal(
        schema.encode(pl.DataFrame({"n": [None] * 2, "c": ["new", ""]}), "it"), [[np.nan, -1], [np.nan] * 2]
    )
    assert_array_equal(schema.encode(pd.DataFrame({"n": [2], "c": [np.nan]}), "it"), [[2, np.nan]])


def test_a_changed_type_is_an_error_and_not_a_new_category():
    schema = read_columns(pl.DataFrame({"n": [1.0], "c": ["1"]}))[0]
    with pytest.raises(ValueError, match="'many' in row 0 of column 'n'"):
        schema.encode(pl.DataFrame({"n": ["many"], "c": ["1"]}), "it")
    with pytest.raises(ValueError, match="1 in column 'c'"):
        schema.encode(pl.DataFrame({"n": [1], "c": [1]}), "it")


def test_a_word_among_numbers_is_an_error_unless_the_column_is_declared():
    table = pd.DataFrame({"doors": [2, 4, "more"]})
    with pytest.raises(ValueError, match="'more' in column 'doors'"):
        read_columns(table)
    for categorical in (["doors"], "doors", [0], [True]):
        assert read_columns(table, categorical)[0].categories == {0: [2, 4, "more"]}
    with pytest.raises(ValueError, match="'door'"):
        read_columns(table, ["door"])


def test_numbers_in_other_dress():
    assert read_columns(np.array([[1.5, "a"], [2.5, "b"]]))[1].tolist() == [[1.5, 0], [2.5, 1]]
    assert read_columns(pl.DataFrame({"p": [Decimal("1.5")], "t": [timedelta(minutes=1)]}))[1].tolist() == [[1.5, 60]]
    assert_array_equal(read_columns(np.ma.masked_equal([[1, 9]], 9))[1], [[1, np.nan]])
    assert read_columns(pd.DataFrame([[1, "a"]]))[1].tolist() == [[1, 0]]
