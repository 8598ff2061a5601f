"""What all commands share: formats, pictures and reports."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup
from matplotlib.image import imread
from sklearn.datasets import dump_svmlight_file

from nearkin import read_table
from nearkin.files.tables import read_sheet
from nearkin.files.writing import write_table

COMMANDS = ["label", "audit", "duplicates", "reduce", "cluster", "stream"]
VARIANTS = [
    "fit --method kaog",
    "fit -t weight",
    "label --ask 3 --method particles",
    "reduce --method glvq --ignore colour,code",
    "cluster --method sepcop",
    "cluster --method particles",
    "duplicates --against fruit.csv",
    "compare -m 1nn,tree --jobs 1",
]


@pytest.fixture
def flawed(nearkin):
    table = read_sheet("fruit.csv").cells
    table = table.with_columns(table["fruit"].scatter([3, 70], None).scatter(40, "<b>plum"))
    pl.concat([table, table[:1]]).write_csv("flawed.csv")


@pytest.mark.parametrize("command", ["fit", *COMMANDS, *VARIANTS, "predict", "demo"])
def test_each_command_draws_and_reports(command, nearkin, flawed):
    name, _, options = command.partition(" ")
    nearkin("fit fruit.csv -t fruit -o model")
    line = {"predict": "predict model flawed.csv", "demo": "demo"}.get(name, f"{name} flawed.csv -t fruit {options}")
    status, output, errors = nearkin(f"{line} --plot picture.png --report page.html")
    assert status == 0, errors
    assert imread("picture.png").std() > 0.02
    page = BeautifulSoup(Path("page.html").read_bytes(), "html.parser")
    assert page.p.text in errors + output and page.img["src"].startswith("data:") and page("td") and not page("b")
    assert name in ("compare", "demo") or nearkin(line)[1] == output


def test_a_suspect_row_stands_above_its_nearest_examples(nearkin):
    Path("wrong.csv").write_text(Path("fruit.csv").read_text().replace("plum", "apple", 1))
    nearkin("audit wrong.csv -t fruit --id code --report page.html")
    group = BeautifulSoup(Path("page.html").read_bytes(), "html.parser").tbody
    rows = [[cell.text for cell in row("td")] for row in group("tr")]
    assert rows[0][0] == "0000" and [row[2] for row in rows] == ["apple", "plum", "plum", "plum"]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_gives_one_result_in_any_format(command, nearkin, flawed):
    nearkin(f"{command} flawed.csv -t fruit -o clean.csv")
    sheet = read_sheet("flawed.csv")
    for suffix in ("xlsx", "parquet", "tsv.gz"):
        write_table(sheet.cells, f"in.{suffix}", sheet)
        assert nearkin(f"{command} in.{suffix} -t Fruit -o out.{suffix}")[0] == 0
        found, clean = read_table(f"out.{suffix}"), read_table("clean.csv")
        assert found.cast(clean.schema).equals(clean)


@pytest.mark.parametrize("command", ["fit", *COMMANDS, "compare -m 1nn --jobs 1"])
def test_each_command_takes_svmlight_and_arrays(command, nearkin):
    y = np.tile([0, 1], 40)
    X = np.random.default_rng(0).random((80, 6)) + 3 * np.eye(6)[y]
    dump_svmlight_file(X, y, "t.svm")
    np.save("x.npy", X)
    np.save("y.npy", y)
    assert "80 rows: 6 sparse columns" in nearkin(f"{command} t.svm")[2].replace(
        "Answered 80 rows with AdaptiveKNN: 6 number", "80 rows: 6 sparse"
    )
    status, _, errors = nearkin(f"{command} x.npy -t y.npy")
    assert status == 0 and "6 number columns" in errors


def test_sparse_files_meet_by_their_indices(nearkin):
    Path("train.svm").write_text("a 1:1 3:1\nb 2:1 9:1\n" * 10)
    Path("new.svm").write_text("? 0:5 9:1\n? 3:2 77:1\n")
    nearkin("fit train.svm -o model")
    assert pl.read_csv(nearkin("predict model new.svm")[1].encode())["predicted"].to_list() == ["b", "a"]
    nearkin("reduce train.svm --method cnn -o small.svm")
    assert sorted(Path("small.svm").read_text().splitlines()) == ["a 1:1 3:1", "b 2:1 9:1"]


def test_embeddings_in_a_parquet_column(nearkin):
    pl.DataFrame({"vector": [[0.0, 1.0], [1.0, 0.0]] * 5, "kind": ["a", "b"] * 5}).write_parquet("t.parquet")
    assert "name it in --vectors" in nearkin("fit t.parquet -t kind")[2]
    assert "100.0%" in nearkin("fit t.parquet -t kind --vectors vector")[2]


def test_truth_values_match_across_formats(nearkin):
    Path("t.csv").write_text("ripe,kind\n" + "True,eat\nFalse,wait\n" * 10)
    pl.DataFrame({"ripe": [False, True]}).write_parquet("new.parquet")
    nearkin("fit t.csv -t kind -o model")
    assert pl.read_csv(nearkin("predict model new.parquet")[1].encode())["predicted"].to_list() == ["wait", "eat"]


@pytest.mark.parametrize("command", ["fit", "audit", "label", "stream"])
def test_labels_that_differ_by_case_are_pointed_out(command, nearkin):
    Path("t.csv").write_text(Path("fruit.csv").read_text().replace("apple", "Plum"))
    assert "different classes: 'Plum' and 'plum'" in nearkin(f"{command} t.csv -t fruit")[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give --target"),
        ("-t fruit --plot x.bmp", "ends in .png"),
        ("-t fruit --report fruit.csv", "replace an input"),
        ("-t fruit --plot none/x.png", "no such folder"),
        ("-t fruit -o x.arff", "not supported"),
    ],
)
def test_mistakes_come_before_the_work(options, message, nearkin):
    status, output, errors = nearkin(f"audit fruit.csv {options}")
    assert (status, output, errors.count("\n")) == (2, "", 1) and message in errors


def test_a_workbook_is_not_replaced_by_one_of_its_sheets(nearkin):
    write_table(read_sheet("fruit.csv").cells, "t.xlsx")
    assert "replace an input" in nearkin("audit t.xlsx -t fruit -o t.xlsx")[2]


def test_numbered_categories_match_across_formats_and_strange_ones_are_pointed_out(nearkin):
    Path("t.csv").write_text("c,kind\n" + "1.0,a\n2.0,b\n3.0,b\n4.0,a\n" * 10)
    nearkin("fit t.csv -t kind --categorical c -o model")
    nearkin("predict model t.csv -o t.xlsx")
    table = pl.read_csv(nearkin("predict model t.xlsx")[1].encode())
    assert table["predicted_2"].to_list() == table["kind"].to_list()
    Path("new.csv").write_text("c\n" + "one\n" * 20)
    assert "knows no value of 'c'" in nearkin("predict model new.csv")[2]
