import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from nearkin.datasets import make_girvan_newman


def read(output):
    return pl.read_csv(io.StringIO(output), infer_schema=False)


@pytest.fixture
def truth(nearkin):
    table = pl.read_csv("fruit.csv", infer_schema=False)
    table.with_columns(pl.when(pl.int_range(90) % 6 == 0).then("fruit")).write_csv("few.csv")
    return table["fruit"].to_list()


@pytest.mark.parametrize("method", ["auto", "particles", "harmonic", "spreading", "poisson"])
def test_each_method_fills_in_the_labels_and_says_what_to_expect(nearkin, truth, method):
    status, output, errors = nearkin(f"label few.csv -t fruit --id code --method {method} --json")
    table, summary = read(output), json.loads(errors)
    assert status == 0 and table["predicted"].to_list() == truth
    assert table[:, :4].equals(read(Path("few.csv").read_text())) and table.columns[5:] == ["confidence", "overlap"]
    assert summary["expected"]["recall"] == {"plum": 1, "NA": 1, "apple": 1}
    assert 0.7 < summary["expected"]["low"] < 0.9 and summary["expected"]["tested"] == 15


def test_asking_explaining_and_abstaining(nearkin, truth):
    _, output, errors = nearkin("label few.csv -t fruit --id code --ask 4 --explain --min-confidence 1")
    table = read(output)
    asked = table.drop_nulls("ask").sort("ask")
    assert asked["ask"].to_list() == [*"1234"] and asked["fruit"].null_count() == 4
    assert f"next: {', '.join(asked['code'])}." in errors
    assert table["predicted"].is_null().equals(table["confidence"].cast(float) < 1)
    assert table["nearest_labels"][0].startswith("plum; plum") and "0000" not in table["nearest"][0]


def test_with_no_label_it_can_only_ask(nearkin):
    pl.read_csv("fruit.csv").with_columns(fruit=None).write_csv("none.csv")
    assert "--ask" in nearkin("label none.csv -t fruit")[2]
    table = read(nearkin("label none.csv -t fruit --id code --ask 3")[1])
    assert sorted(table["ask"].is_not_null().arg_true() // 30) == [0, 1, 2]


def test_vectors(nearkin, truth):
    np.save("x.npy", np.repeat(np.eye(3), 30, axis=0) + np.random.default_rng(0).normal(0, 0.05, (90, 3)))
    assert read(nearkin("label few.csv -t fruit --vectors x.npy")[1])["predicted"].to_list() == truth


@pytest.fixture
def groups(nearkin):
    network, groups = make_girvan_newman(1, random_state=0)
    starts, ends = network.nonzero()
    pl.DataFrame({"source": [f"n{n}" for n in starts], "target": [f"n{n}" for n in ends]}).write_csv("edges.csv")
    teams = [str(group) if node % 4 == 0 else None for node, group in enumerate(groups)]
    pl.DataFrame({"team": [*teams, None], "id": [f"n{n}" for n in range(129)]}).write_csv("nodes.csv")
    return groups


def test_a_network_leaves_unreached_nodes_empty(nearkin, groups):
    _, output, errors = nearkin("label nodes.csv -t team --edges edges.csv --ask 1 --explain")
    assert read(output)["predicted"].to_list() == [*map(str, groups), None]
    assert "Left 1 row empty, which no label reaches" in errors


@pytest.mark.parametrize(
    ("edges", "words"),
    [
        ("source,target\nn1,n2\nn1,m7\n", "line 3: no node has 'm7'"),
        ("n1,n2\nn2,n3\n", "expected a header"),
        ("from,to,weight\nn1,n2,-1\n", "line 2: a weight"),
    ],
)
def test_mistakes_in_edges_are_named(nearkin, groups, edges, words):
    Path("edges.csv").write_text(edges)
    status, _, errors = nearkin("label nodes.csv -t team --edges edges.csv")
    assert status == 2 and words in errors


def test_measurements_are_no_classes(nearkin):
    assert "measurements" in nearkin("label fruit.csv -t weight")[2]
