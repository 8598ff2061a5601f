import io
import json

import numpy as np
import polars as pl
import pytest

from nearkin.datasets import make_girvan_newman


@pytest.mark.parametrize("method", ["auto", "particles --groups 3"])
def test_groups_are_found_and_described(nearkin, method):
    _, output, errors = nearkin(f"cluster fruit.csv -t fruit --id code --json --method {method}")
    summary, labels = json.loads(errors), pl.read_csv(io.StringIO(output))["cluster"]
    assert summary["ari"] > 0.85 and labels.max() == 2
    groups = {group["cluster"]: group for group in summary["groups"]}
    assert all(labels[int(group["typical"])] == number for number, group in groups.items())
    assert groups[0]["traits"][0].startswith("weight low") and groups[1]["traits"] == [
        "colour = green (100%, others 0%)"
    ]


def test_sepcop_keeps_coordinates_as_they_are(nearkin):
    pl.DataFrame({"x": [0, 1, 3, 10, 12, 30], "y": 0}).write_csv("line.csv")
    _, output, errors = nearkin("cluster line.csv --linkage single")
    assert pl.read_csv(io.StringIO(output))["cluster"].to_list() == [0, 0, 0, 1, 1, 2]
    assert "0: 3 rows, typically row 2; x low (1, others 12)" in errors


def test_a_network_from_its_edges_alone_or_with_its_nodes(nearkin):
    network, groups = make_girvan_newman(2, random_state=0)
    pl.DataFrame(np.column_stack(network.nonzero()), ["from", "to"]).write_csv("edges.csv")
    pl.DataFrame({"id": range(128), "team": groups}).write_csv("nodes.csv")
    assert json.loads(nearkin("cluster nodes.csv --edges edges.csv -t team --json")[2])["ari"] == 1
    table = pl.read_csv(io.StringIO(nearkin("cluster --edges edges.csv")[1])).sort("id")
    assert table["cluster"].rle_id().to_list() == groups.tolist()


def test_options_of_another_method_are_refused(nearkin):
    assert "--groups does not go" in nearkin("cluster fruit.csv --method auto --groups 3")[2]
