import io
import json
from pathlib import Path

import numpy as np
import polars as pl

ROWS = "id,size,town,kind\n1,1.5,Lima,a\n2,7,Oslo,a\n3,1.50,lima,b\n4,20,Oslo,\n"


def columns(output, *names):
    return [pl.read_csv(io.StringIO(output))[name].to_list() for name in names]


def test_within_a_file(nearkin):
    Path("rows.csv").write_text(ROWS)
    _, output, errors = nearkin("duplicates rows.csv -t kind --explain --json")
    assert columns(output, "group", "keep", "conflict", "nearest") == [
        [1, None, 1, None],
        [True, True, False, True],
        [True, False, True, False],
        [None, None, 1, None],
    ]
    assert json.loads(errors)["conflicts"] == 1
    assert "Found 0 duplicates" in nearkin("duplicates rows.csv")[2]


def test_against_a_file_that_lacks_the_target_and_the_id(nearkin):
    Path("rows.csv").write_text(ROWS)
    Path("other.csv").write_text("town,size\nRome,3\nOslo,20.0\n")
    output = nearkin("duplicates rows.csv -t kind --against other.csv --explain")[1]
    assert columns(output, "keep", "nearest") == [[True, True, True, False], [None, None, None, 2]]


def test_vectors(nearkin):
    np.save("x.npy", np.random.default_rng(0).normal(size=(89, 6))[[*range(89), 3]])
    assert columns(nearkin("duplicates fruit.csv --vectors x.npy")[1], "keep") == [[True] * 89 + [False]]
    assert "--against-vectors" in nearkin("duplicates fruit.csv --vectors x.npy --against fruit.csv")[2]
