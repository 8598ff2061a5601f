"""One table in every form that people save it in."""

import gzip
import io
import subprocess
import sys
from datetime import date

import numpy as np
import openpyxl
import polars as pl
import pytest

from nearkin import read_table
from nearkin.files.tables import read_sheet

ROWS = [
    ("00017", 5.5, "Belém", date(2024, 1, 13), "NA"),
    ("00018", None, "'t Zand", date(2024, 2, 1), "None"),
    ("00019", 1250.25, None, date(2024, 3, 25), "EU"),
]
NAMES = ["id", "weight", "region", "packed", "grade"]
CLEAN = pl.DataFrame(ROWS, NAMES, orient="row")
CSV = CLEAN.write_csv()
ARFF = """% a comment
@RELATION fruit
@attribute id string
@attribute\t'weight' INTEGER
@attribute region{Belém, "'t Zand"}
@attribute packed date "yyyy-MM-dd"
@attribute grade {NA,None,EU}

@data
00017, 5.5, Belém, 2024-01-13, NA
% another
00018,?,"'t Zand",2024-02-01,None
00019,1250.25,?,2024-03-25,EU
"""
KEEL = ARFF.replace("INTEGER", "real[1.0, 2000.0]").replace("@data", "@inputs id, weight\n@outputs grade\n@data")


def workbook(rows, above=(), left=0):
    book = openpyxl.Workbook()
    for row in [*above, *([None] * left + list(row) for row in rows)]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(table):
    table.write_parquet(file := io.BytesIO())
    return file.getvalue()


def with_dates(pattern):
    return CLEAN.with_columns(pl.col("packed").dt.strftime(pattern)).write_csv().encode()


FORMS = {
    "european.csv": CLEAN.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n").encode("cp1252"),
    "marked.csv": CSV.encode("utf-8-sig"),
    "unicode.txt": CLEAN.write_csv(separator="\t").encode("utf-16"),
    "title.csv": f"Fruit of 2024,,,,\n,,,,\n{CSV}".encode(),
    "bare-title.csv": f"Fruit of 2024\n{CSV}".encode(),
    "empty-rows.csv": CSV.replace("\n", "\n\n  \n,,,,\n").encode(),
    "spaces.csv": CSV.replace(",", " , ").encode(),
    "gap-words.csv": CSV.replace("18,,", "18,NA,").replace("25,,", "25,?,").encode(),
    "slashes.csv": with_dates("%d/%m/%Y"),
    "american.csv": with_dates("%m/%d/%y"),
    "dots.csv": with_dates("%d.%m.%y"),
    "sas.csv": with_dates("%d%b%Y"),
    "long.csv": with_dates("%A, %B %d, %Y"),
    "plain.xlsx": workbook([NAMES, *ROWS]),
    "title.xlsx": workbook([NAMES, ROWS[0], [], *ROWS[1:]], above=[[None, "Fruit of 2024"], []], left=1),
    "words.xlsx": workbook([NAMES, ROWS[0], ("00018", "n/a", *ROWS[1][2:]), ROWS[2]]),
    "plain.parquet": parquet(CLEAN),
    "nan.parquet": parquet(
        CLEAN.with_columns(pl.col("weight").fill_null(np.nan), pl.col("grade").cast(pl.Categorical))
    ),
    "misnamed.csv": parquet(CLEAN),
    "weka.arff": ARFF.encode(),
    "windows.arff": ARFF.replace("\n", "\r\n").encode("utf-16"),
    "keel.dat": KEEL.replace("?", "<null>").encode(),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_table(name, pack, tmp_path):
    (path := tmp_path / name).write_bytes(pack(FORMS[name]))
    table = read_table(path, target="GRADE")
    assert (table.columns, table.rows()) == (NAMES, ROWS)


@pytest.mark.parametrize("name", ["european.csv", "plain.xlsx", "plain.parquet", "weka.arff"])
def test_a_pipe_needs_no_name(name):
    script = "import nearkin, sys; sys.stdout.buffer.write(nearkin.read_table('-').write_csv().encode())"
    piped = subprocess.run([sys.executable, "-c", script], input=FORMS[name], capture_output=True, check=True)
    assert piped.stdout.decode() == CSV


@pytest.mark.parametrize("name", ["plain.xlsx", "plain.parquet", "weka.arff", "european.csv"])
def test_damage_anywhere_gives_a_table_or_one_line(name, tmp_path):
    data, random, refused = FORMS[name], np.random.default_rng(0), 0
    for trial in range(120):
        damaged = bytearray(data[: random.integers(len(data))] if trial % 2 else data)
        for place in random.integers(len(data), size=0 if trial % 2 else 3):
            damaged[place] = random.integers(256)
        (path := tmp_path / name).write_bytes(damaged)
        try:
            read_table(path)
        except ValueError as error:
            refused += 1
            assert name in str(error) and "\n" not in str(error)  # noqa: PT017
    assert refused > 20


def test_the_order_of_day_and_month_can_be_given(tmp_path):
    (path := tmp_path / "t.csv").write_text("day,x\n01/02/2024,1\n")
    with pytest.raises(ValueError, match=r"line 2.*--dates"):
        read_table(path)
    assert read_table(path, dates="day-first")["day"][0] == date(2024, 2, 1)
    assert read_table(path, dates="month-first")["day"][0] == date(2024, 1, 2)


@pytest.mark.parametrize("text", ["time\n12:30\n13:45\n", "PAR1,PAR2\n1,2\n", "a b\n1 12:30\n"])
def test_text_that_resembles_another_format(text, tmp_path):
    (path := tmp_path / "t.txt").write_text(text)
    assert read_sheet(path).cells.write_csv() == text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.json", "{}", "JSON files are not supported"),
        ("t.csv", "^a$,b\n1,2\n", "cannot be named"),
        ("t.arff", "a,b\n1,2\n", "line 1: expected @data"),
    ],
)
def test_refusals(name, text, message, tmp_path):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        read_table(path)
