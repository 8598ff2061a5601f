import json
import shutil
from pathlib import Path

import polars as pl
import pytest


def test_a_folder_with_a_broken_file(nearkin):
    Path("sets").mkdir()
    shutil.copy("fruit.csv", "sets/a.csv")
    pl.read_csv("fruit.csv").drop("weight").write_parquet("sets/b.parquet")
    Path("sets/c.csv").write_text("x,kind\n1,2,3\n")
    line = "compare sets -m kaog,SVC(C=2,gamma=0.1) -m tree --noise 0,10% --folds 3 --jobs 1 --control kaog"
    status, output, errors = nearkin(f"{line} --json")
    table, summary = pl.read_csv(output.encode()), json.loads(errors)
    assert (status, table.shape, table["error"].count()) == (0, (18, 7), 6)
    assert table.filter(dataset="a", noise=0)["accuracy"].min() > 0.95
    assert [(level["noise"], level["ranking"]["test"]) for level in summary["levels"]] == [
        (0, "Bonferroni-Dunn"),
        (0.1, "Bonferroni-Dunn"),
    ]
    words = nearkin(f"{line} --plot ranks.svg")[2]
    assert "Every method failed on c: sets/c.csv, line 2" in words and "On 2 tables with 10% wrong labels" in words


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--noise 5", "such as 0.1 or 10%"),
        ("--control x", "one of the methods"),
        ("-t weight", "measurements"),
        ("-o fruit.csv", "replace an input"),
    ],
)
def test_mistakes(options, message, nearkin):
    status, _, errors = nearkin(f"compare fruit.csv --jobs 1 {options}")
    assert status == 2 and message in errors and errors.count("\n") == 1
