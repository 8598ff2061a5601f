from datetime import date, datetime

import polars as pl
import pytest

from nearkin.columns.cells import infer_column
from nearkin.columns.errors import CellError
from nearkin.columns.numbers import Notation


def infer(cells, role="feature", decimal=None):
    return infer_column(pl.Series("x", cells, dtype=pl.String), Notation(decimal), role)


@pytest.mark.parametrize(
    ("cells", "dtype", "values"),
    [
        (["0", " -2 ", "?", None], pl.Int64, [0, -2, None, None]),
        (["1"] * 99 + ["1.5"], pl.Float64, [1] * 99 + [1.5]),
        (["1e3", "NaN", ".5", "n/a"], pl.Float64, [1000, None, 0.5, None]),
        (["1,234.5", "2,000"], pl.Float64, [1234.5, 2000]),
        (["1.234,5", "1\xa0000", "\u22120,5"], pl.Float64, [1234.5, 1000, -0.5]),
        (["2024-01-03", "NA"], pl.Date, [date(2024, 1, 3), None]),
        (["01/02/2024", "13/02/2024"], pl.Date, [date(2024, 2, 1), date(2024, 2, 13)]),
        (["1/2/24", "1/13/24"], pl.Date, [date(2024, 1, 2), date(2024, 1, 13)]),
        (["3 Jan 2024", "March 4, 2024"], pl.Date, [date(2024, 1, 3), date(2024, 3, 4)]),
        (["2024-01-03", "2024-01-03 10:30"], pl.Datetime, [datetime(2024, 1, 3), datetime(2024, 1, 3, 10, 30)]),
        (["2024-01-03T10:00:00+02:00", "2024-01-03T08:00:00Z"], pl.Datetime, [datetime(2024, 1, 3, 8)] * 2),
        (["1/13/2024 1:05 PM"], pl.Datetime, [datetime(2024, 1, 13, 13, 5)]),
        (["é", "e\u0301 ", "?", "none", "-"], pl.String, ["é", "é", None, "none", "-"]),
        ([None, "NA"], pl.String, [None, None]),
    ],
)
def test_values(cells, dtype, values):
    column = infer(cells)
    assert (column.name, column.dtype, column.to_list()) == ("x", dtype, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "120"],
        ["12345678901234567890123", "12345678901234567890124"],
        ["2", "3", "4", "5more"] * 5,
        ["0"] * 20 + ["1", "2", "3+", "3+"],
        ["90-100", "80-89", "lt-80"],
        ["inf", "sup"],
        ["hid", "hId"],
    ],
)
def test_text_stays_text(cells):
    assert infer(cells).to_list() == cells


def test_gap_words_are_classes_unless_the_target_is_measured():
    assert infer(["1", "2", "None"], "target").to_list() == ["1", "2", "None"]
    assert infer(["1.5", "2", "NA"], "target").to_list() == [1.5, 2, None]


@pytest.mark.parametrize(
    ("cells", "row", "message"),
    [
        (["1", "#DIV/0!"], 1, "is not a number"),
        (["1.5", None, "2.5", "3.5", "about 4"], 4, "is not a number"),
        (["0", "1"] * 150 + ["l", "l"], 300, "is not a number"),
        (["1", "-inf"], 1, "is infinite"),
        (["1", "1e999"], 1, "is infinite"),
        (["1.5", "2.5", "3,5"], 2, "decimal mark"),
        (["12", "1,234"], 1, "--decimal"),
        ([f"{n}.5 kg" for n in range(12)], 0, "unit"),
        (["01/01/2024", "01/02/2024"], 1, "day or the month first"),
        (["2024-01-30", "2024-02-30"], 1, "is not a date"),
    ],
)
def test_wrong_cells_are_named(cells, row, message):
    with pytest.raises(CellError, match=message) as error:
        infer(cells)
    assert error.value.row == row
    assert repr(cells[row]) in str(error.value)


def test_a_stated_decimal_mark_is_enforced():
    with pytest.raises(CellError, match="--decimal"):
        infer(["1.5"], decimal=",")
