import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from references import messages

from nearkin import load, read_table


def test_reports_what_it_read_chose_and_expects(nearkin):
    status, output, errors = nearkin("fit fruit.csv --target Fruit --ignore code -o model")
    assert (status, output) == (0, "")
    for words in (
        "90 rows: 1 number column, 1 category column; left out code",
        "3 classes",
        "accuracy: 100.0%",
        "NA 100",
    ):
        assert words in errors
    table = read_table("fruit.csv", target="fruit")
    assert load("model").score(table.select("colour", "weight"), table["fruit"]) == 1


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-t fruit", {"method": "auto", "task": "classification", "ignored": ["code"]}),
        ("-t fruit --categorical code", {"method": "auto", "ignored": []}),
        ("-t fruit --method knn", {"metric": "heom", "k": 1, "ignored": ["code"]}),
        ("-t fruit --metric edit --ignore code,weight", {"metric": "edit", "columns": {"text": 1}}),
        ("-t fruit --method kaog", {"method": "kaog", "components": 3}),
        ("-t fruit --metric manhattan -k 3", {"scale": "standard", "k": 3}),
        ("-t fruit --scale range --categorical weight", {"metric": "euclidean", "columns": {"category": 2}}),
        ("-t weight --ignore code,colour", {"task": "regression", "ignored": ["code", "colour"]}),
        ("-t weight --task classification", {"task": "classification"}),
    ],
)
def test_options_show_in_the_json_summary(nearkin, options, expected):
    summary = json.loads(nearkin(f"fit fruit.csv {options} --json")[2])
    assert {key: summary[key] for key in expected} == expected


def test_the_expected_score_is_at_chance_on_shuffled_labels(nearkin):
    random = np.random.default_rng(0)
    pl.DataFrame(random.normal(size=(400, 60))).with_columns(y=random.permutation(400) % 2).write_csv("noise.csv")
    expected = json.loads(nearkin("fit noise.csv -t y --json")[2])["expected"]
    assert abs(expected["score"] - 0.5) < 0.075
    assert set(expected["recall"]) == {"0", "1"}


def test_text_is_learned_and_new_rows_need_no_identifier(nearkin):
    texts, topics = messages(120)
    pl.DataFrame({"ticket_id": range(120), "note": texts, "topic": topics}).write_csv("notes.csv")
    assert "1 text column; left out ticket_id (an identifier)" in nearkin("fit notes.csv -t topic -o model")[2]
    Path("new.csv").write_text("note\nplease refund the payment\nthe screen would freeze\n")
    lines = nearkin("predict model new.csv --explain")[1].splitlines()
    assert [line.split(",")[1] for line in lines] == ["predicted", "billing", "fault"]
    assert "free text" in nearkin("fit notes.csv -t topic --method knn")[2]


@pytest.mark.parametrize("method", ["auto", "kaog"])
def test_the_same_call_gives_the_same_bytes(nearkin, method):
    runs = [
        (nearkin(f"fit fruit.csv -t fruit --method {method} -o m --jobs {n}"), Path("m").read_bytes()) for n in (1, 2)
    ]
    assert runs[0] == runs[1]


def test_rows_without_a_label_are_counted_and_warnings_reach_the_summary(nearkin):
    Path("few.csv").write_text("x,y\n1,a\n2,a\n3,\n9,b\n")
    summary = json.loads(nearkin("fit few.csv -t y --method kaog --json")[2])
    assert (summary["rows"], summary["labelled"], summary["expected"]) == (4, 3, None)
    assert "['b']" in summary["warnings"][0]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("x,y\n1,a\n", "-t z", "no column 'z'"),
        ("x,y\n1,a\n", "-t y --ignore q", "no column 'q'"),
        ("x,y\n1,a\n", "-t y --ignore x", "no column is left"),
        ("", "-t y", "empty"),
        ("x,y\n1.5,a\ninf,b\n2.5,a\n", "-t y", "line 3, column 'x'"),
        ("x,y\n1,\n2,\n", "-t y", "nothing to learn"),
        ("x,y\n1,a\n", "-t y --task regression", "line 2, column 'y'"),
        ("x,y\n1,0.5\n2,0.7\n", "-t y --method kaog", "only classifies"),
        ("x,y\n1,a\n", "-t y --metric nope", "metric must be"),
        ("x,y\n1,a\n", "-t y --method auto -k 3", "chooses"),
        ("x,y\n1,a\n", "-t y --method nope", "--method"),
        ("x,y\n1,a\n", "-t y --vectors bad.csv", "numpy.save"),
        ("x,y\n1,a\n", "", "--target"),
        ("x,y\n1,a\n", "-t y -o bad.csv", "replace an input"),
        ("x,y\n1,a\n", "-t y -o nowhere/model", "no such folder"),
    ],
)
def test_a_mistake_gets_one_line_and_harms_no_file(nearkin, content, options, words):
    Path("bad.csv").write_text(content)
    Path("model").write_text("old")
    status, output, errors = nearkin(f"fit bad.csv -o model {options}")
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert words in errors
    assert (Path("model").read_text(), Path("bad.csv").read_text()) == ("old", content)
