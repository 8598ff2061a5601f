from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import polars as pl
import pytest

from nearkin.files import typed
from nearkin.files.tables import read_sheet
from nearkin.files.writing import TableWriter, check_format, write_table

TEXTS = ["=1+1", "+cmd|' /C calc'!A0", "@SUM(A1)", "http://example.org", "{=A1}", "<r><t>x</t></r>", "NA", "_x0041_"]


def cells_of(path):
    return [[cell.value for cell in column] for column in openpyxl.load_workbook(path).active.columns]


def copied(tmp_path, text, name):
    (source := tmp_path / "in.csv").write_text(text)
    sheet = read_sheet(source)
    write_table(sheet.cells, tmp_path / name, sheet)
    return tmp_path / name


def test_text_stays_text_in_a_workbook(tmp_path):
    write_table(pl.DataFrame({"=A2": TEXTS}), path := tmp_path / "t.xlsx")
    assert read_sheet(path).cells.to_dict(as_series=False) == {"=A2": TEXTS}
    cells = next(openpyxl.load_workbook(path).active.columns)
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_numbers_become_numbers_only_where_nothing_is_lost(tmp_path):
    text = "zip,long,section,price,count,*\n007,1234567890123456789,1.1,2.50,3,1\n120,1,1.10,3.00,NA,2\n"
    kept = [["zip", "007", "120"], ["long", "1234567890123456789", "1"], ["section", "1.1", "1.10"]]
    assert cells_of(path := copied(tmp_path, text, "t.xlsx")) == [
        *kept,
        ["price", 2.5, 3],
        ["count", 3, "NA"],
        ["*", 1, 2],
    ]
    assert openpyxl.load_workbook(path).active["D2"].number_format == "0.00"
    table = pl.read_parquet(copied(tmp_path, text, "t.parquet"))
    assert table.row(0) == ("007", "1234567890123456789", "1.1", 2.5, "3", 1)
    assert cells_of(copied(tmp_path, "a;b\n1,5;x\n", "t.xlsx"))[0] == ["a", 1.5]


def test_stored_types_pass_through(tmp_path):
    table = pl.DataFrame(
        {
            "digits": ["12", "13"],
            "id": [2**62 + 1, 1],
            "x": pl.Series([0.1, float("nan")], dtype=pl.Float32),
            "day": [date(2024, 1, 2), None],
            "old": [date(1850, 1, 2), None],
            "flag": [True, False],
            "list": [[1, 2], None],
        }
    )
    table.write_parquet(source := tmp_path / "in.parquet")
    sheet = read_sheet(source)
    for name in ("t.parquet", "t.xlsx", "t.csv"):
        write_table(sheet.cells, tmp_path / name, sheet)
    assert pl.read_parquet(tmp_path / "t.parquet").equals(table)
    firsts = [column[1] for column in cells_of(tmp_path / "t.xlsx")]
    assert firsts == ["12", str(2**62 + 1), 0.1, datetime(2024, 1, 2), "1850-01-02", True, "[1, 2]"]
    assert (tmp_path / "t.csv").read_text().splitlines()[1].endswith('true,"[1, 2]"')


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.xlsx", "t.parquet"])
def test_pieces_give_the_same_table_and_a_failure_gives_none(name, tmp_path):
    table = pl.DataFrame({"code": ["1", "2", "03"], "x": ["1", "2", "2.5"]})
    write_table(table, whole := tmp_path / f"whole-{name}")

    def write(fails):
        with TableWriter(tmp_path / name) as writer:
            for row in range(3):
                writer.write(table[row])
            if fails:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(True)
    assert list(tmp_path.iterdir()) == [whole]
    write(False)
    assert read_sheet(tmp_path / name).cells.equals(read_sheet(whole).cells)
    assert read_sheet(whole).cells["code"].to_list() == ["1", "2", "03"]
    assert len(list(tmp_path.iterdir())) == 2


def test_what_a_workbook_cannot_hold_is_refused(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="over 32,767 characters"):
        write_table(pl.DataFrame({"a": ["x" * 40_000]}), tmp_path / "t.xlsx")
    monkeypatch.setattr(typed, "_MOST_ROWS", 2)
    with pytest.raises(ValueError, match="2 rows"):
        write_table(pl.DataFrame({"a": [1, 2, 3]}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["t.xls", "t.arff", "t.npy", "t.json", "t.xlsx.gz", "t.svm"])
def test_other_formats_are_not_faked(name, tmp_path):
    with pytest.raises(ValueError, match=name):
        check_format(tmp_path / name)


def test_no_digit_is_lost_and_no_mark_guessed(tmp_path):
    path = copied(tmp_path, "fine,finer\n0.30000000000000004,1234567890123.123456\n", "t.xlsx")
    assert cells_of(path) == [["fine", 0.1 + 0.2], ["finer", "1234567890123.123456"]]
    assert cells_of(copied(tmp_path, "a;b\n1;1.234\n", "t.xlsx")) == [["a", 1], ["b", "1.234"]]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_times_and_decimals_mean_the_same_when_read_back(name, tmp_path):
    moment = pl.Series([datetime(2024, 1, 2, 12)]).dt.replace_time_zone("Europe/Berlin")
    table = pl.DataFrame(
        {"at": moment, "long": [timedelta(seconds=90.5)], "time": [time(1, 2)], "x": [Decimal("12345678901234.123456")]}
    )
    table.write_parquet(tmp_path / "in.parquet")
    write_table((sheet := read_sheet(tmp_path / "in.parquet")).cells, tmp_path / name, sheet)
    again = read_sheet(tmp_path / name)
    assert again.typed().row(0)[:3] == (datetime(2024, 1, 2, 11), *sheet.typed().row(0)[1:3])
    assert again.cells["x"][0] == "12345678901234.123456"
