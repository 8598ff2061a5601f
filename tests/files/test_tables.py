import gzip
from datetime import date

import polars as pl
import pytest

from nearkin.files.tables import read_sheet, read_table
from nearkin.files.writing import write_table


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "t.csv"
        path.write_bytes(text.encode())
        return path

    return save


def test_european_export(saved):
    table = read_table(saved("id;kg;price;day\n007;5,5;1.250;31.01.2024\n012;?;2.500;01.02.2024\n"))
    assert table.dtypes == [pl.String, pl.Float64, pl.Int64, pl.Date]
    assert table.rows() == [("007", 5.5, 1250, date(2024, 1, 31)), ("012", None, 2500, date(2024, 2, 1))]


def test_gap_words_depend_on_the_target(saved):
    path = saved("x,y\nNA,NA\nred, None \nblue,\n")
    assert read_table(path, target="Y").rows() == [(None, "NA"), ("red", "None"), ("blue", None)]
    assert read_table(path)["x"][0] == "NA"


def test_ambiguous_numbers_need_the_option(saved):
    path = saved("x;y\n1.234;a\n5.678;b\n")
    with pytest.raises(ValueError, match=r"t\.csv, line 2, column 'x': '1\.234'.*--decimal"):
        read_table(path)
    assert read_table(path, decimal=".")["x"][0] == 1.234
    assert read_table(path, decimal=",")["x"][0] == 1234
    assert read_table(saved("x,y\n1.234,a\n"))["x"][0] == 1.234


def test_totals_are_refused_but_a_class_called_total_is_not(saved):
    with pytest.raises(ValueError, match="line 4: this is a row of totals"):
        read_table(saved("loss,x\npartial,1\nnone,2\nTotal,3\n"))
    assert read_table(saved("loss,x\npartial,1\nnone,2\ntotal,9\n")).height == 3


def test_find(saved):
    sheet = read_sheet(saved("Net Weight,ab,AB\n1,2,3\n"))
    assert [sheet.find("netweight "), sheet.find("AB")] == ["Net Weight", "AB"]
    for name, hint in [("Ab", "'ab' or 'AB'"), ("net wieght", "mean 'Net Weight'"), ("z", "columns are")]:
        with pytest.raises(ValueError, match=rf"t\.csv: no column '{name}'.*{hint}"):
            sheet.find(name)


def test_features_as_the_model_learned_them(saved):
    sheet = read_sheet(saved("Code,day,n,gap,word\n1,2024-01-03,01,,1\n\n2,NA,2,,abc\n"))
    table = sheet.features_as({"n": "number", "code": "category", "day": "date", "gap": "number"})
    assert table.columns == ["n", "code", "day", "gap"]
    assert table.rows() == [(1, "1", date(2024, 1, 3), None), (2, "2", None, None)]
    assert table["gap"].dtype.is_numeric()
    with pytest.raises(ValueError, match="line 4, column 'word': 'abc' is not a number"):
        sheet.features_as({"word": "number"})
    with pytest.raises(ValueError, match="no column 'height'"):
        sheet.features_as({"height": "number"})


def test_labels_stay_text(saved):
    sheet = read_sheet(saved("x,y\n1, 01\n2, \n3,NA\n4,na\n"))
    assert sheet.labels("y").to_list() == ["01", None, "NA", "na"]


def test_names_with_a_meaning_in_polars(saved):
    assert read_table(saved("*,cell,count\n1,x,u\n\n2,y,u\n")).rows() == [(1, "x", "u"), (2, "y", "u")]


def test_cells_pass_through(saved, tmp_path, capsysbinary):
    text = 'id,note,x\n007," é, ""b""",1.50\n008,,NA\n'
    cells = read_sheet(saved(text)).cells
    write_table(cells, None)
    assert capsysbinary.readouterr().out == text.encode()
    packed = tmp_path / "out.tsv.gz"
    write_table(cells, packed)
    assert gzip.decompress(packed.read_bytes()).startswith(b"id\tnote\tx\n")
    assert read_sheet(packed).cells.equals(cells)
