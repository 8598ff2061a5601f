from pathlib import Path

import pytest

from nearkin.files.delimited import split_cells


def split(text, delimiter=None, skip=None):
    return split_cells(Path("t.csv"), text, delimiter, skip)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a,b\n1,x\n2,y", [2, 3]),
        ("a;b\r\n1;x\n2;y\r\n\r\n", [2, 3]),
        ("a\tb\r1\tx\r2\ty\r", [2, 3]),
        ('"a"|"b"\n"1"|"x"\n"2"|"y"\n', [2, 3]),
        ('a, "b"\n1, "x"\n2, "y"\n', [2, 3]),
        ("\n a , b \n\n1,x\n   \n,\n2,y\n", [4, 7]),
        ("a,b\n\n1,x\n2,y\n", [3, 4]),
        ("a,b\n1,x\n, \n2,y\n", [2, 4]),
        ("a,b,\n1,x,\n2,y,\n", [2, 3]),
        ("a,b,\n1,x\n2,y\n", [2, 3]),
        ("a,b\n1,x,\n2,y,\n", [2, 3]),
        ("sep=;\na;b\n1;x\n2;y\n", [3, 4]),
    ],
)
def test_forms_of_one_table(text, lines):
    grid = split(text)
    assert grid.cells.to_dict(as_series=False) == {"a": ["1", "2"], "b": ["x", "y"]}
    assert grid.lines.to_list() == lines


@pytest.mark.parametrize("ending", ["", "   \n"], ids=["regular", "irregular"])
def test_cells_are_unchanged(ending):
    grid = split('a,b\n\'t Zand,"two\nlines"\n 007 ,"say ""hi"", go"\nSmiths\',""\n' + ending)
    assert grid.cells.rows() == [("'t Zand", "two\nlines"), (" 007 ", 'say "hi", go'), ("Smiths'", None)]
    assert grid.lines.to_list() == [2, 4, 5]


def test_inch_marks_are_not_quotes():
    assert split('a,b\n5" nail,1\nscrew,2\n6" nail,3\n').cells["a"].to_list() == ['5" nail', "screw", '6" nail']


def test_commas_in_names_and_numbers_are_not_the_delimiter():
    assert split("mass, kg;y\n1,5;a\n2,5;b\n").cells.columns == ["mass, kg", "y"]


def test_options_settle_the_layout():
    assert split('A "report\na b\n1  2\n', " ", 1).cells.rows() == [("1", "2")]
    assert split("400.5,401.5\n1,2\n", skip=0).cells.columns == ["400.5", "401.5"]


def test_index_columns_are_listed():
    assert split(",Unnamed: 0,x\n0,0,a\n1,1,b\n").unnamed == ["column_1", "Unnamed: 0"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b, a\n1,2,3\n", "line 1: 2 columns are named 'a'"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4: 3 cells where the header has 2"),
        ('a,b\n"1,5",2\n3\n5,6\n', "line 3: 1 cells"),
        ("a;b\n1;2;3\n4;5;6\n", "line 2: 3 cells"),
        ("a,b\n1,2\n3,4\n5,6,", "line 4: 3 cells"),
        ('a,b\n1,2\n3,"x\n', "line 3: a quote"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', "line 2: a quote"),
        ('a,b\n1,"a"b"\n2,"c"d"\n', "line 2: a quote"),
        ("Report,,\n,,\na,b,c\nx,y,z\n", "'Report' looks like a title; pass --skip 2"),
        ("Report\na;b\nu;v\nx;y\n", "--skip 1"),
        ("5.1,3.5,setosa\n4.9,3.0,virginica\n", "looks like data"),
        ("39,clerk\n50,clerk\n", "looks like data"),
    ],
)
def test_mistakes_get_one_line(text, message):
    with pytest.raises(ValueError, match=rf"^t\.csv.*{message}.*\Z"):
        split(text)
