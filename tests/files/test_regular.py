import csv
import io
from pathlib import Path

import numpy as np
import pytest

from nearkin.files import delimited, tables
from nearkin.files.hints import Hints
from nearkin.files.layout import find_layout
from nearkin.files.regular import split_regular

CELLS = ["", "x", "é", "1.5", 'say "x"', "a,b", "two\nlines", "two\r\nlines", '"', " "]


@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_the_csv_module_or_declines(seed):
    random, accepted = np.random.default_rng(seed), 0
    layout = find_layout(Path("t"), "a,b,c\n", ",", 0)
    for trial in range(300):
        writer = csv.writer(text := io.StringIO(), lineterminator=["\n", "\r\n"][seed % 2], quoting=seed // 2)
        writer.writerows(random.choice(CELLS, (4, 3)).tolist())
        body, at = text.getvalue(), random.integers(len(text.getvalue()))
        if trial % 2:  # a character lost, or one too many
            body = body[:at] + random.choice(["", '"', ",", "\n", "\r"]) + body[at + random.integers(2) :]
        if (split := split_regular(f"a,b,c\n{body}".encode(), layout, list("abc"))) is None:
            assert trial % 2
            continue
        reader, expected, line = csv.reader(io.StringIO(body, newline=""), strict=True), [], 2
        for row in reader:
            expected += [(line, tuple(cell or None for cell in row))] * any(map(str.strip, row))
            line = reader.line_num + 2
        assert list(zip(split[1], split[0].rows(), strict=True)) == expected
        accepted += 1
    assert accepted >= 150


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_an_accent_far_into_a_long_file(encoding, monkeypatch):
    monkeypatch.setattr(delimited, "_OPENING", 10_000)
    data = ('"a",b\n' + "1,x\n" * 5000 + "2,é\n").encode(encoding)
    cells = delimited.read_delimited(Path("t"), data, Hints()).cells
    assert (cells.columns, len(cells), cells.row(-1)) == (["a", "b"], 5001, ("2", "é"))


@pytest.mark.parametrize("end", ["2,é\n", "2,é", '2,"é"\n\n', "2,é\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_mapped_file(end, encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "LONGEST_ROW", 10_000)
    monkeypatch.setattr(delimited, "_OPENING", 10_000)
    (path := tmp_path / "t.csv").write_bytes(("a,b\n" + "1,x\n" * 5000 + end).encode(encoding))
    assert tables.read_table(path).rows() == [(1, "x")] * 5000 + [(2, "é")]
