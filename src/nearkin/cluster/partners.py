"""The nearest point of another cluster, in a k-d tree whose points may move, grow and go.

Two points cost their squared distance over the sum of their lightnesses. For Ward that is 1 / size.
"""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.lanes import add_product, bits, first_bit
from nearkin.runtime.transfers import load, zeros
from nearkin.search.tree import CHILD, COLUMN, START, STOP, Splitting, Tree, split_rows, with_boxes

_LANES = 32
MIXED = -1


class Grove(NamedTuple):
    """Points are in tree order. One that is gone lies at infinity, and has no lightness."""

    tree: Tree
    rows: Array
    shadows: Array  # in float32, to screen with: each column, moved and scaled to within 1, and last the lightness
    origin: Array
    scale: float
    lightness: Array
    clusters: Array
    node_lightness: Array  # the greatest below
    node_clusters: Array  # that of all points below, or MIXED
    parents: Array
    leaves: Array  # by point


class Errand(NamedTuple):
    """One thread's scratch."""

    shadow: Array
    stack: Array


def plain_tree(points: Array, leaf_size: int, threads: int) -> tuple[Tree, Array, Array, int]:
    """The tree, the points in its order, their rows, and its depth."""
    rows, ids, width = np.array(points, np.float64, order="C"), np.arange(len(points), dtype=np.int32), points.shape[1]
    splitting = Splitting(np.zeros(width), np.zeros(width, np.bool_), False, leaf_size)
    tree, depth = with_boxes(rows, *split_rows(rows, ids, splitting, threads), splitting)
    return tree, rows, ids, depth


def plant(points: Array, lightness: Array, threads: int) -> tuple[Grove, Array, int]:
    """Each point as a cluster of its own. Also returns their rows, and the tree's depth."""
    tree, rows, ids, depth = plain_tree(points, int(np.clip(32 * points.shape[1] - 24, 32, 512)), threads)
    count, n_nodes = len(ids), len(tree.nodes)
    origin, scale = (tree.lows[0] + tree.highs[0]) / 2, 2 / max(float((tree.highs[0] - tree.lows[0]).max()), 1e-150)
    shadows = np.ones((points.shape[1] + 1, count + _LANES), np.float32)
    shadows[:-1, :count], shadows[-1, :count] = ((rows - origin) * scale).T, lightness[ids]
    by_node = np.empty(n_nodes), np.empty(n_nodes, np.int32), np.zeros(n_nodes, np.int32)
    grove = Grove(
        tree,
        rows,
        shadows,
        origin,
        scale,
        lightness[ids],
        np.arange(count, dtype=np.int32),
        *by_node,
        np.empty(count, np.int32),
    )
    summarise(grove)
    return grove, ids, depth


def new_errand(grove: Grove, depth: int) -> Errand:
    return Errand(np.empty(len(grove.origin), np.float32), np.empty(depth + 2, np.int32))


@kernel
def summarise(grove: Grove) -> None:
    nodes = grove.tree.nodes
    for node in range(len(nodes) - 1, -1, -1):
        child, lightest = nodes[node, CHILD], 0.0
        if child:
            grove.parents[child] = grove.parents[child + 1] = node
            lightest, cluster = (
                max(grove.node_lightness[child], grove.node_lightness[child + 1]),
                grove.node_clusters[child],
            )
            cluster = cluster if cluster == grove.node_clusters[child + 1] else MIXED
        else:
            cluster = grove.clusters[nodes[node, START]]
            for point in range(nodes[node, START], nodes[node, STOP]):
                grove.leaves[point], lightest = node, max(lightest, grove.lightness[point])
                cluster = cluster if cluster == grove.clusters[point] else MIXED
        grove.node_lightness[node], grove.node_clusters[node] = lightest, cluster


@inlined
def box_square(tree: Tree, node: int, query: Array) -> float:
    """The squared distance to the node's box."""
    total = 0.0
    for column in range(np.uint64(len(query))):
        outside = max(tree.lows[node, column] - query[column], query[column] - tree.highs[node, column], 0.0)
        total += outside * outside
    return total


@inlined
def cost_of(grove: Grove, point: int, other: int) -> float:
    square = 0.0
    for column in range(np.uint64(grove.rows.shape[1])):
        square += (grove.rows[point, column] - grove.rows[other, column]) ** 2
    return square / (grove.lightness[point] + grove.lightness[other])


@inlined
def nearest_partner(grove: Grove, errand: Errand, point: int, best: float, partner: int) -> tuple[float, int]:
    """The least cost below ``best`` to a point of another cluster, and that point; or else what was given."""
    nodes, query, stack, zero = grove.tree.nodes, grove.rows[point], errand.stack, zeros(grove.shadows, 32, 1)
    own, cluster, stride = grove.lightness[point], grove.clusters[point], grove.shadows.shape[1]
    # Rounding moves a shadow's difference by at most 2^-23 a column, which these two margins cover together.
    factor, slack = grove.scale**2 * (1.01 + len(query) * 2.0**-22), len(query) * 2.0**-38
    for column in range(len(query)):
        errand.shadow[column] = grove.shadows[column, point]
    stack[0], height = 0, 1
    while height:
        height -= 1
        node = np.uint32(stack[height])
        if grove.node_clusters[node] == cluster or not grove.node_lightness[node]:
            continue
        if box_square(grove.tree, node, query) >= best * (own + grove.node_lightness[node]):
            continue
        if nodes[node, CHILD]:
            second = query[nodes[node, COLUMN]] >= grove.tree.cuts[node]
            stack[height], stack[height + 1] = nodes[node, CHILD] + 1 - second, nodes[node, CHILD] + second
            height += 2
            continue
        for start in range(nodes[node, START], nodes[node, STOP], _LANES):
            squares = zero
            for column in range(np.uint64(len(query))):
                apart = load(grove.shadows, np.int64(column) * stride + start, zero) - errand.shadow[column]
                squares = add_product(squares, apart, apart)
            closer = bits(
                squares <= (load(grove.shadows, len(query) * stride + start, zero) + own) * (best * factor) + slack
            )
            closer &= (1 << min(nodes[node, STOP] - start, _LANES)) - 1
            while closer:
                other, closer = start + first_bit(closer), closer & (closer - 1)
                if grove.clusters[other] != cluster and cost_of(grove, point, other) < best:
                    best, partner = cost_of(grove, point, other), other
    return best, partner


@inlined
def move(grove: Grove, point: int) -> None:
    """After a point's coordinates or lightness have changed."""
    node, lows, highs, row = grove.leaves[point], grove.tree.lows, grove.tree.highs, grove.rows[point]
    grove.shadows[len(row), point] = grove.lightness[point]
    for column in range(len(row)):
        grove.shadows[column, point] = (row[column] - grove.origin[column]) * grove.scale
    lightest = 0.0
    for other in range(np.uint64(grove.tree.nodes[node, START]), np.uint64(grove.tree.nodes[node, STOP])):
        lightest = max(lightest, grove.lightness[other])
    while True:
        is_same, grove.node_lightness[node] = grove.node_lightness[node] == lightest, lightest
        for column in range(len(row) if grove.lightness[point] else 0):
            is_same &= lows[node, column] <= row[column] <= highs[node, column]
            lows[node, column], highs[node, column] = (
                min(lows[node, column], row[column]),
                max(highs[node, column], row[column]),
            )
        if is_same or not node:
            return
        node = grove.parents[node]
        child = grove.tree.nodes[node, CHILD]
        lightest = max(grove.node_lightness[child], grove.node_lightness[child + 1])
