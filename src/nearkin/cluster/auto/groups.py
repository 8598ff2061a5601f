"""From neighbour lists to groups. The constants were fitted together; docs/clustering.md says on what."""

from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from nearkin.cluster.auto.agglomeration import Merges, agglomerate
from nearkin.cluster.sep import Dendrogram, cheapest_nodes, dendrogram_of, labels_from
from nearkin.graph.neighbors import Lists
from nearkin.graph.networks import by_majority, nearest_sources
from nearkin.graph.weights import Weighting
from nearkin.runtime.arrays import Array, grouped

_WORST = 4.0  # the leak of a node that is no group
# The leaks below which parts replace all the rows, or a group that lies far from others.
_SPLITS_WHOLE, _SPLITS_ISLAND = 0.93, 0.38
_BEND = 0.5  # costs are this power of leaks, so that one clear group outweighs a doubtful rest


class Groups(NamedTuple):
    labels: Array
    limits: Array  # by group: the sparseness past which a row is noise


def neighbours_for(n_points: int) -> int:
    return min(20, max(2, isqrt(n_points)), n_points - 1)


def _graph(lists: Lists, sparseness: Array) -> Any:
    """An edge is weak if it is long for either end, and if either end lies in sparse ground."""
    count = len(sparseness)
    distances, ends = lists.distances.reshape(count, -1), lists.ends.reshape(count, -1)
    reaches, weights = distances[:, -1] + 1e-100, (np.median(sparseness) / sparseness) ** 1.8
    graph = lists.weighted(Weighting(), count)
    steepness = 3.9 * (distances / reaches[:, None]) ** 2 * np.maximum(reaches[:, None] / reaches[ends], 1) ** 1.4
    graph.data = (
        np.exp(-np.minimum(steepness, 12)) * np.minimum(weights[:, None], weights[ends]).clip(1e-12, 1e12)
    ).ravel()
    return graph + graph.T


def _leaks(merges: Merges, tree: Dendrogram, least: int | None) -> tuple[Array, Array]:
    """By node: the weight across its border over that across its own weakest cut, and whether it is an island.

    The cut is scaled to that of an even split. The half of an even strip leaks about 1, and the half of a disc more.
    """
    count = len(tree.order)
    degrees, leaks = merges.volumes / tree.sizes, np.full(len(tree.sizes), _WORST)
    cuts = merges.cuts * (1 / merges.volumes[merges.children]).sum(axis=1) * merges.volumes[count:] / 4
    # A border of few edges may be thin by chance, so it is taken at the high end of its likely weight.
    borders = merges.borders + 0.2 * degrees + 0.3 * np.sqrt(merges.borders * degrees)
    leaks[count:] = np.minimum(borders[count:] / (cuts + 1e-300), _WORST)
    if least is None:  # a small group must be all but cut off
        leaks[
            (tree.sizes < min(25, max(6, 2 * count**0.5)))
            & ((merges.borders > 0.01 * degrees) | (tree.sizes < min(5, count // 3)))
        ] = _WORST
    else:
        leaks[tree.sizes < least] = _WORST
    return leaks, (merges.borders < 0.3 * degrees) & (tree.sizes < 0.9 * count)


def find_groups(lists: Lists, least: int | None) -> Groups:
    """Noise keeps the label of the group that it is nearest to."""
    sparseness = sparseness_of(lists)
    graph = _graph(lists, sparseness)
    merges = agglomerate(graph)
    tree = dendrogram_of(merges.children)
    leaks, is_island = _leaks(merges, tree, least)
    rivals = np.maximum(leaks, np.where(is_island, _SPLITS_ISLAND, _SPLITS_WHOLE))
    rivals[-1] = _SPLITS_WHOLE if merges.cuts[-1] else _WORST
    nodes = cheapest_nodes(tree, leaks**_BEND * tree.sizes, rivals**_BEND * tree.sizes)[0]
    # What lies between groups is left over as nodes too. It is told by being sparse, with no clear border.
    sums = np.append(0, np.cumsum(np.log(sparseness / np.median(sparseness))[tree.order]))
    is_sparse = sums[tree.starts[nodes] + tree.sizes[nodes]] - sums[tree.starts[nodes]] > np.log(3) * tree.sizes[nodes]
    is_stray = is_sparse & (leaks[nodes] > 0.12) & (tree.sizes[nodes] < 0.1 * len(sparseness))
    labels = labels_from(tree, nodes[(leaks[nodes] < _WORST) & ~is_stray])[0]
    if labels.max() < 0:
        labels[:] = 0
    members = np.flatnonzero(labels >= 0)
    nearest = nearest_sources(graph, members).sources[:, 0]
    labels = by_majority(graph, np.where(nearest < 0, -1, labels[members[nearest]]), 2)
    return Groups(labels, np.array([_limit(sparseness[rows]) for rows in grouped(labels + 1)[1:]]))


def sparseness_of(lists: Lists) -> Array:
    """The mean distance to the neighbours."""
    return np.add.reduceat(lists.distances, lists.starts[:-1]) / np.diff(lists.starts) + 1e-100


def _limit(sparseness: Array) -> float:
    """Judged by the denser half of the group, which the noise around it cannot move."""
    low, middle = np.quantile(sparseness, [0.25, 0.5]) if len(sparseness) else (1, 1)
    return float(middle * np.clip((middle / low) ** 8, 2.2, 7))
