"""SEP: the partition into a tree's nodes whose costs have the least sum (Gurrutxaga and others, 2010)."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, take_lists
from nearkin.runtime.kernels import kernel


class Dendrogram(NamedTuple):
    """Nodes are numbered as by SciPy: the rows, then the merges. A node's rows stand together in ``order``."""

    children: Array  # by merge
    sizes: Array  # by node
    starts: Array
    order: Array


def dendrogram_of(children: Array) -> Dendrogram:
    count = len(children) + 1
    tree = Dendrogram(
        np.ascontiguousarray(children, np.int64),
        np.ones(2 * count - 1, np.int64),
        np.zeros(2 * count - 1, np.int64),
        np.empty(count, np.int64),
    )
    _lay_out(tree)
    return tree


def read_dendrogram(Z: Any, count: int) -> Dendrogram:
    matrix = np.asarray(Z, np.float64)
    if matrix.shape != (count - 1, 4):
        raise ValueError(f"Z must be a linkage matrix of shape ({count - 1}, 4) for {count} rows, not {matrix.shape}.")
    children = matrix[:, :2]
    if not (
        np.array_equal(np.sort(children, axis=None), np.arange(2 * count - 2))
        and (children.T < np.arange(count, 2 * count - 1)).all()
    ):
        raise ValueError("Z is no linkage matrix: each row and each earlier merge must be merged exactly once.")
    return dendrogram_of(children)


def cheapest_nodes(tree: Dendrogram, costs: Array, rivals: Array | None = None) -> tuple[Array, float]:
    """The nodes, and the sum of their costs. A node is taken unless its children's best is below its cost.

    With ``rivals``, they must be below that instead.
    """
    best, taken, chosen = costs.copy(), np.ones(len(costs), np.bool_), np.empty(len(tree.order), np.int64)
    count = _choose(tree.children, costs if rivals is None else rivals, best, taken, chosen)
    return chosen[:count].copy(), float(best[-1])


def labels_from(tree: Dendrogram, nodes: Array) -> tuple[Array, Array]:
    """Each row's place among these nodes, or -1; and the nodes in that order, which is that of their first rows."""
    starts, rows = take_lists(tree.starts[nodes], tree.starts[nodes] + tree.sizes[nodes])
    labels, rows = np.full(len(tree.order), -1), tree.order[rows]
    order = np.argsort(np.minimum.reduceat(rows, starts[:-1])) if len(nodes) else nodes
    labels[rows] = np.repeat(np.argsort(order), tree.sizes[nodes])
    return labels, nodes[order]


@kernel
def _lay_out(tree: Dendrogram) -> None:
    count = len(tree.order)
    for merge in range(count - 1):
        tree.sizes[count + merge] = tree.sizes[tree.children[merge, 0]] + tree.sizes[tree.children[merge, 1]]
    for merge in range(count - 2, -1, -1):
        left, right, start = tree.children[merge, 0], tree.children[merge, 1], tree.starts[count + merge]
        tree.starts[left], tree.starts[right] = start, start + tree.sizes[left]
    for row in range(count):
        tree.order[tree.starts[row]] = row


@kernel
def _choose(children: Array, rivals: Array, best: Array, taken: Array, chosen: Array) -> int:
    count, found = len(children) + 1, 0
    for merge in range(count - 1):
        parts = best[children[merge, 0]] + best[children[merge, 1]]
        if parts < rivals[count + merge]:
            taken[count + merge], best[count + merge] = False, parts
    for node in range(2 * count - 2, -1, -1):  # parents first; below a taken node, `best` marks the covered ones
        is_covered = best[node] == -np.inf
        if taken[node] and not is_covered:
            chosen[found], found = node, found + 1
        if node >= count and (taken[node] or is_covered):
            best[children[node - count, 0]] = best[children[node - count, 1]] = -np.inf
    return found
