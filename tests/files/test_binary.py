import numpy as np
import pandas as pd
import polars as pl
import pytest

from nearkin import read_table
from nearkin.files import binary
from nearkin.files.following import Follower
from nearkin.files.hints import Hints
from nearkin.files.tables import read_sheet

X = np.arange(12.0).reshape(4, 3)


@pytest.mark.parametrize("array", [X, np.asfortranarray(X), X.astype(">f4"), X.astype(np.float16), X.astype(np.uint8)])
def test_an_arrays_columns_go_by_position(array, tmp_path):
    np.save(tmp_path / "x.npy", array)
    table = read_table(tmp_path / "x.npy")
    assert (table.columns, table.to_numpy().tolist()) == (["column_1", "column_2", "column_3"], X.tolist())


def test_labels_in_a_second_array_and_named_fields(tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.save(labels := tmp_path / "y.npy", np.array(list("abab")))
    assert read_table(tmp_path / "x.npy", target=str(labels))[:, -1].to_list() == list("abab")
    np.save(labels, np.array([(1.5, "a")], [("size", "f8"), ("kind", "S1")]))
    assert read_table(labels).rows(named=True) == [{"size": 1.5, "kind": "a"}]
    with pytest.raises(ValueError, match="a label for each of 4 rows"):
        read_table(tmp_path / "x.npy", target=str(labels))


@pytest.mark.parametrize(
    "array", [np.array([{}, 1], object), np.zeros((2, 2, 2)), np.zeros((0, 3)), np.ones((2, 2), complex)]
)
def test_other_arrays_are_refused(array, tmp_path):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(ValueError, match=r"x\.npy: "):
        read_table(tmp_path / "x.npy")


def test_parquet_from_pandas(tmp_path):
    frame = pd.DataFrame({"x": [1.0, np.inf], "code": pd.Categorical(["1", "2"]), "kind": [1.0, np.nan]}, index=[7, 3])
    frame.to_parquet(path := tmp_path / "t.parquet")
    sheet = read_sheet(path)
    assert sheet.unnamed == ["__index_level_0__"]
    assert sheet.labels("kind").to_list() == ["1", None]
    assert sheet.features(["code"]).dtypes == [pl.String]
    with pytest.raises(ValueError, match="row 2, column 'x': 'inf' is infinite"):
        sheet.features(["x"])


@pytest.mark.parametrize("name", ["t [1].parquet", "t.npy"])
def test_blocks_add_up_to_the_whole(name, tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "_BLOCK_CELLS", 9)
    np.save(tmp_path / "t.npy", X)
    pl.from_numpy(X).write_parquet(tmp_path / "t [1].parquet")
    parts = list(filter(None, Follower(tmp_path / name, Hints(), is_live=False).sheets()))
    assert [(len(part.cells), part.line(0)) for part in parts] == [(3, 1), (1, 4)]
    assert pl.concat(part.cells for part in parts).equals(read_sheet(tmp_path / name).cells)
