"""The COP index. A cluster costs the sum of its rows' distances to their mean, over its separation.

That is the least, over the rows outside, of the greatest distance to a row inside.
"""

from typing import Any, NamedTuple

import numpy as np

from nearkin.cluster.hierarchy import Coordinates, read_coordinates
from nearkin.cluster.partners import box_square, plain_tree
from nearkin.cluster.sep import Dendrogram, cheapest_nodes, labels_from, read_dendrogram
from nearkin.columns.targets import encode_few_labels
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count
from nearkin.runtime.kernels import inlined, kernel, summing
from nearkin.runtime.threads import map_threads, thread_count
from nearkin.search.tree import CHILD, COLUMN, START, STOP, Tree

_WITNESSES = 8


class _Ground(NamedTuple):
    points: Array  # in an order in which each cluster is a run
    tree: Tree
    tree_points: Array
    positions: Array  # of those among `points`
    spans: Array  # by node of the tree: the least and the greatest of its positions


class _Work(NamedTuple):
    mean: Array
    witnesses: Array  # rows of the cluster that have been the farthest from some candidate
    stack: Array


def _costs(points: Array, starts: Array, sizes: Array, threads: int) -> Array:
    """For these runs of the points. One that is all the points, or has no spread, costs its size."""
    tree, tree_points, positions, depth = plain_tree(points, 16, threads)
    ground, costs = (
        _Ground(points, tree, tree_points, positions, np.empty((len(tree.nodes), 2), np.int32)),
        np.empty(len(starts)),
    )
    _find_spans(ground)
    effort = np.cumsum((sizes + (50 if points.shape[1] < 5 else len(points) // 8)) * points.shape[1])
    bounds = np.unique(np.append(np.searchsorted(effort, np.arange(0, effort[-1], 1 << 22)), len(starts)))

    def run(number: int) -> None:
        part, work = (
            slice(bounds[number], bounds[number + 1]),
            _Work(np.empty(points.shape[1]), np.empty(_WITNESSES, np.int64), np.empty(depth + 2, np.int32)),
        )
        _measure(ground, work, starts[part], sizes[part], costs[part])

    map_threads(run, range(len(bounds) - 1), threads)
    return costs


def cop_index(X: Any, labels: Any, *, n_jobs: int | None = None) -> float:
    """The COP index of a partition, from 0 to 1; lower is better. Rows labelled -1 belong to no cluster.

    A single row, a cluster of equal rows and the whole of X each count as 1.

    Examples
    --------
    >>> round(cop_index([[0], [1], [3], [10], [12], [30]], [0, 0, 0, 1, 1, 2]), 4)
    0.2593
    """
    _, points, unit = read_coordinates(X)
    codes = encode_few_labels(labels, len(points), -1)[1]
    sizes = np.bincount(codes + 1)
    costs = _costs(
        points[np.argsort(codes, kind="stable")] / unit, np.cumsum(sizes)[:-1], sizes[1:], thread_count(n_jobs)
    )
    return float(costs.sum() / sizes[1:].sum())


class Partition(NamedTuple):
    labels: Array
    nodes: Array
    cop: float


def partition_of(tree: Dendrogram, coordinates: Coordinates, min_cluster_size: int, threads: int) -> Partition:
    costs, count = tree.sizes.astype(np.float64), len(tree.order)
    points = coordinates.points[tree.order] / coordinates.unit
    changes = np.append(0, np.cumsum((points[1:] != points[:-1]).any(axis=1)))
    has_spread = changes[tree.starts] < changes[tree.starts + tree.sizes - 1]  # copies form long chains of nodes
    if len(asked := np.flatnonzero((has_spread & (tree.sizes >= min_cluster_size))[:-1])):
        costs[asked] = _costs(points, tree.starts[asked], tree.sizes[asked], threads)
    rivals = costs.copy()
    rivals[-1] = np.inf if np.ptp(points, axis=0).any() else count  # one cluster is an answer only for equal rows
    nodes, total = cheapest_nodes(tree, costs, rivals)
    return Partition(*labels_from(tree, nodes[tree.sizes[nodes] >= min_cluster_size]), total / count)


def best_partition(Z: Any, X: Any, *, min_cluster_size: int = 1, n_jobs: int | None = None) -> Array:
    """The labels of the partition into nodes of the linkage matrix Z that has the least COP index.

    It need not be a level cut. Clusters are numbered by their first rows. One under ``min_cluster_size`` costs as much
    as its rows alone, and they get -1.
    """
    coordinates, least = read_coordinates(X), checked_count(min_cluster_size, "min_cluster_size")
    return partition_of(read_dendrogram(Z, len(coordinates.points)), coordinates, least, thread_count(n_jobs)).labels


@kernel
def _find_spans(ground: _Ground) -> None:
    nodes, spans = ground.tree.nodes, ground.spans
    for node in range(len(nodes) - 1, -1, -1):
        child, low, high = nodes[node, CHILD], len(ground.points), 0
        if child:
            low, high = min(spans[child, 0], spans[child + 1, 0]), max(spans[child, 1], spans[child + 1, 1])
        for at in range(nodes[node, START], 0 if child else nodes[node, STOP]):
            low, high = min(low, ground.positions[at]), max(high, ground.positions[at])
        spans[node, 0], spans[node, 1] = low, high


@summing
def _square(first: Array, second: Array) -> float:
    total = 0.0
    for column in range(np.uint64(len(first))):
        total += (first[column] - second[column]) ** 2
    return total


@inlined
def _separation(ground: _Ground, work: _Work, start: int, stop: int, spread: float) -> float:
    """Squared. A candidate's farthest row is no nearer than any witness, nor than its mean square, which is its
    squared distance to the mean plus the ``spread``."""
    tree, points, stack, best, n_seen = ground.tree, ground.points, work.stack, np.inf, 0
    stack[0], height = 0, 1
    while height:
        height -= 1
        node = stack[height]
        is_open = (
            not start <= ground.spans[node, 0] <= ground.spans[node, 1] < stop
            and box_square(tree, node, work.mean) + spread < best
        )
        for witness in range(min(n_seen, _WITNESSES) if stop - start > 16 else 0):
            is_open = is_open and box_square(tree, node, points[work.witnesses[witness]]) < best
        if is_open and tree.nodes[node, CHILD]:
            second = work.mean[tree.nodes[node, COLUMN]] >= tree.cuts[node]
            stack[height], stack[height + 1] = tree.nodes[node, CHILD] + 1 - second, tree.nodes[node, CHILD] + second
            height += 2
        elif is_open:
            for at in range(tree.nodes[node, START], tree.nodes[node, STOP]):
                candidate = ground.tree_points[at]
                if start <= ground.positions[at] < stop or _square(candidate, work.mean) + spread >= best:
                    continue
                farthest, witness = 0.0, -1
                for known in range(min(n_seen, _WITNESSES)):
                    farthest = max(farthest, _square(candidate, points[work.witnesses[known]]))
                for row in range(start, stop if farthest < best else start):
                    square = _square(candidate, points[row])
                    if square > farthest:
                        farthest, witness = square, row
                if witness >= 0:
                    work.witnesses[n_seen % _WITNESSES], n_seen = witness, n_seen + 1
                best = min(best, farthest)
    return best


@kernel
def _measure(ground: _Ground, work: _Work, starts: Array, sizes: Array, costs: Array) -> None:
    points, mean = ground.points, work.mean
    for cluster in range(len(starts)):
        start, size, total, squares = starts[cluster], sizes[cluster], 0.0, 0.0
        for column in range(len(mean)):
            mean[column] = 0
        for row in range(start, start + size):
            for column in range(np.uint64(len(mean))):
                mean[column] += points[row, column] - points[start, column]  # so that equal rows are their mean exactly
        for column in range(len(mean)):
            mean[column] = points[start, column] + mean[column] / size
        for row in range(start, start + size):
            square = _square(points[row], mean)
            total, squares = total + np.sqrt(square), squares + square
        costs[cluster] = size
        if total > 0 and size < len(points):
            costs[cluster] = total / np.sqrt(
                _separation(ground, work, start, start + size, squares / size * (1 - 1e-9))
            )
