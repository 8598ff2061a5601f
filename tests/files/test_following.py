import gzip

import polars as pl
import pytest

from nearkin.files import arrivals
from nearkin.files.following import Follower
from nearkin.files.hints import Hints
from nearkin.files.tables import read_sheet

ROWS = [f'{n};"a ""{n}""\nb;";5" é' if n % 3 else f"{n};;x" for n in range(40)]
TEXT = "\r\n".join(["n;note;size", "0;é;é", *ROWS[:20], "", *ROWS[20:]])


def sheets(path):
    return (sheet for sheet in Follower(path, Hints()).sheets(lambda: False) if sheet)


@pytest.mark.parametrize("piece", [50, 51, 77, 10_000])
@pytest.mark.parametrize(
    "data", [TEXT.encode("utf-8-sig"), TEXT.encode("utf-16"), gzip.compress(TEXT.encode("cp1252"))], ids=range(3)
)
def test_pieces_of_any_size_give_the_whole_files_cells_and_lines(data, piece, tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "PIECE", piece)
    (path := tmp_path / "rows.csv").write_bytes(data)
    whole, parts = read_sheet(path), list(sheets(path))
    assert pl.concat(part.cells for part in parts).equals(whole.cells)
    assert [part.line(row) for part in parts for row in range(len(part.cells))] == [
        whole.line(row) for row in range(41)
    ]


@pytest.mark.parametrize("bad", [b"1,2,3\n", b'1,"2\n', b"1,\xff\n"])
def test_the_rows_above_a_bad_line_come_first(bad, tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "PIECE", 64)
    (path := tmp_path / "rows.csv").write_bytes(b"a,b\n" + b"1,2\n" * 100 + bad + b"1,2\n" * 50)
    heights = []
    with pytest.raises(ValueError, match="line 102:"):
        heights.extend(len(sheet.cells) for sheet in sheets(path))
    assert sum(heights) == 100
