import pytest

from nearkin import read_table
from nearkin.files import attributes
from nearkin.files.tables import read_sheet

HEADER = "@relation r\n@attribute a numeric\n@attribute b {0,1}\n@attribute c real\n@attribute kind {7,8}\n@data\n"
SPARSE = HEADER + "{0 2.5, 3 8}\n{}\n{1 1, 2 4}\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "t.arff").write_text(text)
        return path

    return save


def test_declared_categories_stay_categories_and_the_label_is_known(saved):
    sheet = read_sheet(saved(HEADER + "1,0,2,7\n2,1,3,?\n"))
    assert sheet.typed().rows() == [(1, "0", 2, "7"), (2, "1", 3, None)]
    assert sheet.find_target(None) == "kind"
    assert read_sheet(saved(HEADER.replace("@data", "@outputs b\n@data") + "1,0,2,7\n")).find_target(None) == "b"


@pytest.mark.parametrize("most", [(100, 100), (1, 1)])
def test_sparse_rows_form_a_matrix_and_an_absent_class_is_the_first(most, saved, monkeypatch):
    monkeypatch.setattr(attributes, "_MOST_SPELLED_OUT", most)
    sheet = read_sheet(saved(SPARSE))
    matrix, names = sheet.inputs(["kind"])
    assert (matrix.toarray().tolist(), names) == ([[2.5, 0, 0], [0, 0, 0], [0, 1, 4]], ["a", "b", "c"])
    assert sheet.labels("kind").to_list() == ["8", "7", "7"]
    assert sheet.sparse_inputs(["c", "new", "a"]).toarray()[[0, 2]].tolist() == [[0, 0, 2.5], [4, 0, 0]]
    assert read_table(saved(SPARSE)).select("a", "c", "kind").rows() == [(2.5, 0, "8"), (0, 0, "7"), (0, 4, "7")]


def test_sparse_rows_with_gaps_are_a_mixed_table(saved):
    assert read_table(saved(HEADER + "{0 ?}\n{0 1, 1 1}\n")).rows() == [(None, "0", 0, "7"), (1, "1", 0, "7")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,0,2,7\n1,0,2\n", "line 8: expected 4 values"),
        (HEADER + "1,0,2,7\n{0 1}\n", "line 8: expected 4 values"),
        (HEADER + "{0 1}\n\n{9 1}\n", "line 9: expected pairs"),
        (HEADER + "1.5,0,2,7\n" * 9 + "oops,0,2,7\n", "line 16, column 'a': 'oops' is not a number"),
        (HEADER, "no rows"),
        (HEADER.replace("c real", "a real"), "two attributes are named 'a'"),
        (HEADER.replace("c real", "c relational"), "line 4: expected"),
    ],
)
def test_faults_are_placed(text, message, saved):
    with pytest.raises(ValueError, match=message):
        read_table(saved(text))
