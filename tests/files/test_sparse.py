import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from nearkin import read_table
from nearkin.files.tables import read_sheet


@pytest.mark.parametrize("name", ["t.svmlight", "t.txt", "t"])
def test_what_scikit_learn_wrote_comes_back(name, tmp_path):
    X = sparse.random_array((30, 50), density=0.1, rng=0, format="csr")
    dump_svmlight_file(X, [1, -1] * 15, str(tmp_path / name), comment="made for a test")
    sheet = read_sheet(tmp_path / name)
    assert sheet.sparse_inputs(list(map(str, range(50)))).toarray() == pytest.approx(X.toarray())
    assert sheet.labels(sheet.find_target(None)).to_list() == ["1", "-1"] * 15


def test_labels_stay_as_typed_and_huge_indices_cost_nothing(tmp_path):
    (path := tmp_path / "t.svm").write_text("+1 qid:3 5:1 2000000000:2.5 # why\r\n\r\n? 5:3\r\nspam\r\n")
    assert read_table(path, target="kind").rows(named=True) == [
        {"5": 1, "2000000000": 2.5, "kind": "+1"},
        {"5": 3, "2000000000": 0, "kind": None},
        {"5": 0, "2000000000": 0, "kind": "spam"},
    ]


@pytest.mark.parametrize(
    ("line", "message"), [("1 3:x", "line 2"), ("1,2 3:1", "line 2"), ("1 3:1 4", "line 2"), ("1 4:1 3:1", "sorted")]
)
def test_faults(line, message, tmp_path):
    (path := tmp_path / "t.svm").write_text(f"0 1:1\n{line}\n")
    with pytest.raises(ValueError, match=message):
        read_sheet(path)
