import pytest
from sklearn.datasets import make_blobs

from nearkin import SEPCOP, plots


@pytest.mark.parametrize("count", [30, 3000])
def test_each_chosen_node_has_a_dot_at_its_height(count, ax):
    model = SEPCOP().fit(make_blobs(count, centers=[[0, 0], [30, 0], [0, 50]], random_state=0)[0])
    plots.dendrogram(model, ax=ax)
    heights = sorted(dots.get_offsets()[0, 1] for dots in ax.collections)
    assert heights == pytest.approx(sorted(model.tree_[model.nodes_ - count, 2]))
    assert len(ax.lines) == 2 * min(count, 150) - 1
