import pytest

from nearkin.files.networks import node_ids, nodes_of, read_adjacency
from nearkin.files.tables import read_sheet


def adjacency(tmp_path, text):
    (path := tmp_path / "edges.csv").write_text(text)
    edges = read_sheet(path)
    return read_adjacency(edges, node_ids(nodes_of(edges), "id")).toarray().tolist()


def test_ids_saved_as_floats_are_the_same_nodes(tmp_path):
    assert adjacency(tmp_path, "source,target\n1.0,2\n2.0,1\n") == [[0, 1], [1, 0]]


def test_an_edge_without_an_end(tmp_path):
    with pytest.raises(ValueError, match="line 3: column 'target' is empty"):
        adjacency(tmp_path, "source,target\n1,2\n2,\n")
