import json
from pathlib import Path

import polars as pl
import pytest
from references import messages

from nearkin.cli.reduce import Reducer


@pytest.mark.parametrize("method", list(Reducer)[:7])
def test_selectors_write_real_rows_in_order_and_report_both_accuracies(nearkin, method):
    status, output, errors = nearkin(f"reduce fruit.csv -t fruit --method {method} --json")
    summary, lines, source = json.loads(errors), output.splitlines(), Path("fruit.csv").read_text().splitlines()
    assert (status, lines) == (0, [line for line in source if line in lines])
    assert (summary["kept"], summary["accuracy_before"], summary["ignored"]) == (len(lines) - 1, 1, ["code"])
    assert summary["accuracy_after"] > 0.6


def test_the_default_keeps_a_small_share_of_every_class(nearkin):
    assert "100.0% before, 100.0% after" in nearkin("reduce fruit.csv -t fruit -o small.csv")[2]
    small = pl.read_csv("small.csv")
    assert (len(small) <= 10, small["fruit"].n_unique()) == (True, 3)


def test_prototypes_come_in_the_tables_units(nearkin):
    nearkin("reduce fruit.csv -t fruit --method kmeans --share 0.01 --ignore colour -o made.csv")
    assert {label: round(weight, -1) for weight, label in pl.read_csv("made.csv").rows()} == {
        "plum": 100,
        "NA": 160,
        "apple": 220,
    }


def test_texts_are_compared_by_their_words(nearkin):
    pl.DataFrame(messages(200), ["note", "topic"]).write_csv("notes.csv")
    assert json.loads(nearkin("reduce notes.csv -t topic --json")[2])["accuracy_after"] > 0.85


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-t fruit --method glvq", "colour"),
        ("-t fruit --method cnn --share 0.1", "--share"),
        ("-t fruit --share 12", "at most 1"),
        ("-t weight", "classes"),
        ("-t fruit -o fruit.csv", "replace an input"),
    ],
)
def test_a_mistake_gets_one_line_and_harms_no_file(nearkin, options, words):
    Path("out.csv").write_text("old")
    status, _, errors = nearkin(f"reduce fruit.csv -o out.csv {options}")
    assert (status, errors.count("\n"), words in errors, Path("out.csv").read_text()) == (2, 1, True, "old")
