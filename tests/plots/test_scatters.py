import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import nearkin
from nearkin import plots

RANDOM = np.random.default_rng(0)
Y = np.repeat(["$x^{$", "_b"], 40)
X = RANDOM.normal(size=(80, 2)) + 8 * (Y == "_b")[:, None]
WIDE = X @ RANDOM.normal(size=(2, 6))
TABLES = {
    "one column": X[:, :1],
    "wide": WIDE,
    "mixed": pl.DataFrame({"x": X[:, 0], "colour": ["red", "blue", None, "red"] * 20}),
    "texts": [f"{'plum jam' if label == '_b' else 'pear pie'} of batch {row}" for row, label in enumerate(Y)],
    "sparse": sparse.csr_array(np.tile(np.abs(WIDE), 30)),
    "constant": np.ones((80, 3)),
}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def spots(collection):
    return sorted(map(tuple, collection.get_offsets().round(6).tolist()))


def rounded(points):
    return sorted(map(tuple, points.round(6).tolist()))


@pytest.mark.parametrize("kind", TABLES)
def test_any_rows_get_a_place(kind, ax):
    assert plots.rows(TABLES[kind], Y, marked=[3, 50], ax=ax) is ax
    assert [len(dots.get_offsets()) for dots in ax.collections] == [80, 2]
    assert np.isfinite(ax.collections[0].get_offsets()).all()
    assert legend(ax) == [r"\$x^{\$", "_b", "marked"]


def test_two_columns_are_drawn_as_they_are_and_more_keep_their_distances(ax):
    plots.rows(pd.DataFrame(X, columns=["a", "b"]), ax=ax)
    assert (spots(ax.collections[0]), ax.get_xlabel()) == (rounded(X), "a")
    plots.rows(WIDE, ax=ax)
    assert ax.collections[1].get_offsets().var(axis=0).sum() == pytest.approx(WIDE.var(axis=0).sum())


def test_a_large_table_is_sampled_but_keeps_the_marked_rows():
    ax = plots.rows(np.arange(100_000.0).reshape(-1, 2), marked=[7])
    assert "of 50,000 rows" in ax.get_title("left") and spots(ax.collections[1]) == [(14, 15)]
    pyplot.close(ax.figure)


def test_the_graph_shows_its_edges_and_the_discarded_rows(ax):
    model = nearkin.KAOGClassifier().fit(X, np.where(np.arange(80) == 5, "_b", Y))
    edges, dots, crosses = plots.components(model, X, ax=ax).collections
    assert len(edges.get_segments()) == round((model.component_purity_ * model.component_k_) @ model.component_sizes_)
    assert spots(crosses) == rounded(X[model.component_purity_[model.component_labels_] == 0])
    assert len(dots.get_offsets()) + len(crosses.get_offsets()) == 80
    with pytest.raises(ValueError, match="fitted on 80"):
        plots.components(model, X[:9], ax=ax)


@pytest.mark.parametrize("table", [pd.DataFrame(X, columns=["a", "b"]), WIDE])
def test_each_row_lies_in_a_region_of_its_colour(table, ax):
    plots.decision_regions(LogisticRegression().fit(table, Y), table, Y, ax=ax)
    (left, right, low, high), picture, dots = ax.images[0].get_extent(), ax.images[0].get_array(), ax.collections[0]
    across, up = ((dots.get_offsets() - [left, low]) / [right - left, high - low] * len(picture)).astype(int).T
    assert np.allclose(picture[up, across], dots.get_facecolors())


def test_overlap_sets_the_darkness_of_the_rings(ax):
    model = nearkin.ParticleCompetition().fit(X % 6, nearkin.datasets.hide_labels(Y, 3, random_state=0))
    _, rings, stars = plots.overlap(model, X % 6, ax=ax).collections
    assert rings.get_edgecolors()[:, 3] == pytest.approx(model.overlap_) and len(stars.get_offsets()) == 6


def test_a_network_with_a_loose_node(ax):
    network, _ = nearkin.datasets.make_girvan_newman(random_state=0)
    network = sparse.block_diag([network, sparse.csr_array((1, 1))], format="csr")
    edges, dots = plots.rows(network, network=True, ax=ax).collections
    assert len(edges.get_segments()) == network.nnz // 2 and np.isfinite(dots.get_offsets()).all()


def test_kept_rows_and_prototypes(ax):
    selector, maker = nearkin.CNN().fit(X, Y), nearkin.KMeansPrototypes().fit(X, Y)
    dropped, kept = plots.kept_rows(selector, X, Y, ax=ax).collections
    assert spots(kept) == rounded(X[selector.sample_indices_])
    assert spots(dropped) == rounded(np.delete(X, selector.sample_indices_, axis=0))
    assert spots(plots.kept_rows(maker, X, Y, ax=ax).collections[-1]) == rounded(maker.prototypes_)
