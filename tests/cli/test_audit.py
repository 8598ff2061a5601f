import io
import json

import polars as pl
import pytest


@pytest.fixture(autouse=True)
def spoiled(nearkin):
    table = pl.read_csv("fruit.csv", infer_schema=False)
    table.with_columns(table["fruit"].scatter([4, 40], ["apple", None])).write_csv("spoiled.csv")


def test_the_wrong_label_is_flagged_in_place(nearkin):
    _, output, errors = nearkin("audit spoiled.csv -t fruit --id code --json")
    table, summary = pl.read_csv(io.StringIO(output)), json.loads(errors)
    assert table["flagged"].arg_true().to_list() == [4] and table["suggested"][4] == "plum"
    assert table["suspicion"].is_null().arg_true().to_list() == [40]
    assert summary["worst"] == ["0004"] and summary["changes"] == [{"label": "apple", "suggested": "plum", "rows": 1}]


def test_top_gives_the_worst_first_with_their_neighbours(nearkin):
    table = pl.read_csv(io.StringIO(nearkin("audit spoiled.csv -t fruit --id code --top 3 --explain")[1]))
    assert table.height == 3 and table["code"][0] == 4 and table["suspicion"].is_sorted(descending=True)
    assert table["nearest_labels"][0] == "; ".join(["plum"] * 5)


def test_a_part_of_the_rows_never_replaces_the_input(nearkin):
    assert nearkin("audit spoiled.csv -t fruit --top 3 -o spoiled.csv")[0] == 2
