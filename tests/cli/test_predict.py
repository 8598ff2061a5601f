import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nearkin import KNNClassifier, read_table, save
from nearkin.cli.predicting import Predictor
from nearkin.files import arrivals, following


@pytest.mark.parametrize("method", ["knn", "kaog"])
def test_cells_pass_through_and_columns_are_found_by_name(nearkin, method):
    nearkin(f"fit fruit.csv -t fruit --ignore code --method {method} -o model")
    Path("new.csv").write_text('colour,note,weight\ngreen,"007, ok",160.00\nblue,,221\nred,x,\n')
    status, output, errors = nearkin("predict model new.csv --json")
    assert output.splitlines()[:3] == [
        "colour,note,weight,predicted,confidence",
        'green,"007, ok",160.00,NA,1.0',
        "blue,,221,apple,1.0",
    ]
    assert (status, json.loads(errors)["rows"]) == (0, 3)
    assert nearkin("predict model new.csv -o out.csv")[1] == ""
    assert Path("out.csv").read_text() == output


@pytest.mark.parametrize(("option", "name"), [("--id code", "0001"), ("--ignore code", "2")])
def test_explain_names_training_rows(nearkin, option, name):
    nearkin(f"fit fruit.csv --method knn -t fruit --method knn {option} -o model")
    lines = nearkin("predict model fruit.csv --explain")[1].splitlines()
    assert lines[0].endswith("confidence,nearest,nearest_labels,nearest_distances")
    assert lines[2].endswith(f"plum,1.0,{name},plum,0")


def test_a_column_of_the_same_name_is_kept(nearkin):
    nearkin("fit fruit.csv -t weight --ignore code -o model")
    Path("new.csv").write_text("colour,fruit,predicted\nred,apple,mine\n")
    header, row = nearkin("predict model new.csv")[1].splitlines()
    assert header == "colour,fruit,predicted,predicted_2"
    assert row.startswith("red,apple,mine,")
    assert 215 < float(row.rpartition(",")[2]) < 225


def test_vectors_stand_in_for_the_columns(nearkin):
    np.save("x.npy", np.repeat(np.eye(3), 30, axis=0))
    assert "100.0%" in nearkin("fit fruit.csv --method knn -t fruit --method knn --vectors x.npy -o model")[2]
    assert nearkin("predict model fruit.csv --vectors x.npy")[1].endswith("apple,apple,1.0\n")
    assert "--vectors" in nearkin("predict model fruit.csv")[2]
    np.save("x.npy", np.eye(3))
    assert "line 5: x.npy has 3 rows" in nearkin("predict model fruit.csv --vectors x.npy")[2]


def test_a_model_from_python_with_numbers_as_categories(nearkin):
    save(KNNClassifier(1, metric="heom", categorical=["zone"]).fit(pd.DataFrame({"zone": [1, 2]}), [10, 20]), "model")
    Path("new.csv").write_text("zone,note\n2,x\n")
    assert nearkin("predict model new.csv")[1].endswith("2,x,20,1.0\n")


@pytest.mark.parametrize(
    ("line", "content", "words"),
    [
        ("model new.csv", "weight,colour\n1,red\nheavy,red\n", "line 3, column 'weight': 'heavy'"),
        ("model new.csv", "weight,colour\n-inf,red\n", "line 2, column 'weight'"),
        ("model new.csv", "mass,colour\n1,red\n", "no column 'weight'"),
        ("model new.csv", "", "empty"),
        ("model absent.csv", "", "absent.csv: No such file"),
        ("new.csv model", "weight\n1\n", "not a nearkin model"),
        ("model fruit.csv -o model", "", "replace an input"),
    ],
)
def test_a_mistake_gets_one_line_and_the_old_output_stays(nearkin, line, content, words):
    nearkin("fit fruit.csv -t fruit --ignore code -o model")
    Path("new.csv").write_text(content)
    Path("out.csv").write_text("old")
    status, output, errors = nearkin(f"predict -o out.csv {line}")
    assert (status, output, errors.count("\n"), Path("out.csv").read_text()) == (2, "", 1, "old")
    assert words in errors


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_a_long_file_goes_through_in_blocks_with_the_same_result(output, nearkin, monkeypatch):
    nearkin("fit fruit.csv -t fruit --id code -o model")
    header, _, rows = Path("fruit.csv").read_text().partition("\n")
    Path("long.csv").write_text(f"{header}\n" + rows.replace("green", '"green"') * 10)
    line = f"predict model long.csv --explain -o {output}"
    whole, table, heights, answered = nearkin(line)[2], read_table(output), [], Predictor.answered
    monkeypatch.setattr(following, "BLOCK", 3000)
    monkeypatch.setattr(arrivals, "PIECE", 1000)
    monkeypatch.setattr(
        Predictor, "answered", lambda own, sheet: heights.append(len(sheet.cells)) or answered(own, sheet)
    )
    assert nearkin(line)[2] == whole and read_table(output).equals(table)
    assert sum(heights) == 900 and max(heights) < 200
    with open("long.csv", "a") as file:
        file.write("0091,oops,red,plum\n")
    assert "line 902" in nearkin(line)[2] and read_table(output).equals(table)
    assert not list(Path().glob(".nearkin*"))
