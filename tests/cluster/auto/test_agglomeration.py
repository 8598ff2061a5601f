import numpy as np
import pytest

from nearkin import neighbor_graph
from nearkin.cluster.auto.agglomeration import agglomerate


def test_it_makes_the_merges_of_the_literal_rule():
    X = np.random.default_rng(0).normal(size=(60, 2)) + 50 * (np.arange(60) % 3)[:, None]
    graph = neighbor_graph(X, 5, weights="gaussian")
    weights, merges, rows = graph.toarray(), agglomerate(graph), [frozenset([row]) for row in range(60)]
    clusters, literal = set(rows), set()

    def between(one, other):
        return weights[np.ix_([*one], [*other])].sum()

    while len(clusters) > 3:
        pairs = [(one, other) for one in clusters for other in clusters if min(one) < min(other)]
        one, other = max(pairs, key=lambda pair: between(*pair) / weights[[*pair[0]]].sum() / weights[[*pair[1]]].sum())
        clusters = clusters - {one, other} | {one | other}
        literal.add(one | other)
    for node, (left, right) in enumerate(merges.children, 60):
        rows.append(rows[left] | rows[right])
        assert merges.cuts[node - 60] == pytest.approx(between(rows[left], rows[right]), abs=1e-4)
        assert merges.borders[node] == pytest.approx(between(rows[node], set(range(60)) - rows[node]), abs=1e-4)
    assert set(rows[60:-2]) == literal and len(rows[-1]) == 60
