"""Average linkage on a graph: the two clusters merge whose edges weigh most for their volumes."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.graph.components import find, join
from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel


class Merges(NamedTuple):
    """Children come before their parents. Components are joined last, the smallest first."""

    children: Array
    cuts: Array  # by merge: the weight between its children
    volumes: Array  # by node: the weight of its rows' edges
    borders: Array  # by node: the weight of those that leave it


class _Lists(NamedTuple):
    """A cluster's edges lie in the runs of its rows, which are chained. Each look at them packs them tighter."""

    starts: Array
    stops: Array
    ends: Array
    weights: Array
    following: Array  # by run
    lasts: Array  # by cluster: its last run
    sums: Array  # scratch, by cluster
    touched: Array


def agglomerate(graph: Any) -> Merges:
    count, degrees = graph.shape[0], graph.sum(axis=1)
    by_node = np.append(degrees, np.zeros(count - 1))
    merges = Merges(np.empty((count - 1, 2), np.int64), np.zeros(count - 1), by_node, by_node.copy())
    starts, nodes = graph.indptr.astype(np.int64), np.arange(count, dtype=np.int32)
    runs = starts, starts[1:].copy(), graph.indices.astype(np.int32), graph.data.astype(np.float32)
    lists = _Lists(
        *runs, np.full(count, -1, np.int32), nodes.copy(), np.zeros(count, np.float32), np.empty(count, np.int32)
    )
    parents = np.full(count, -1, np.int32)
    done, open_ones, volumes, chain = 0, nodes.copy(), degrees.astype(np.float64), np.empty(count + 1, np.int32)
    while len(open_ones):  # pass after pass, so that clusters grow evenly and each look serves several merges
        done = _merge(lists, parents, nodes, volumes, open_ones, chain, merges, done)
        open_ones = open_ones[parents[open_ones] < 0]
        open_ones = open_ones[(lists.stops[open_ones] > starts[open_ones]) | (lists.following[open_ones] >= 0)]
    roots = nodes[parents < 0][np.argsort(-parents[parents < 0], kind="stable")]
    merges.children[done:] = np.column_stack(
        [np.append(roots[0], count + np.arange(done, count - 2))[: len(roots) - 1], roots[1:]]
    )
    merges.volumes[count + done :] = np.cumsum(merges.volumes[roots])[1:]
    return merges


@inlined
def _strongest(lists: _Lists, parents: Array, volumes: Array, cluster: int, preferred: int) -> tuple[int, float]:
    """The neighbour with the most weight for its volume, and that weight. A tie goes to ``preferred``."""
    count, run = 0, cluster
    while run >= 0:
        for edge in range(np.uint64(lists.starts[run]), np.uint64(lists.stops[run])):
            other = np.uint32(find(parents, lists.ends[edge]))
            lists.touched[count] = other
            count += (lists.sums[other] == 0) & (other != cluster)
            lists.sums[other] += lists.weights[edge]
        run = lists.following[run]
    best, partner, cut, run = 0.0, -1, 0.0, cluster
    lists.sums[cluster], lists.stops[run] = 0, lists.starts[run]
    for at in range(count):
        other = lists.touched[at]
        weight, lists.sums[other] = lists.sums[other], 0
        while lists.stops[run] == lists.starts[run + 1]:
            run = lists.following[run]
            lists.stops[run] = lists.starts[run]
        lists.ends[lists.stops[run]], lists.weights[lists.stops[run]] = other, weight
        lists.stops[run] += 1
        ratio = weight / volumes[other] * (1 + 1e-4 * (other == preferred))
        if ratio > best:
            best, partner, cut = ratio, other, weight
    lists.following[run], lists.lasts[cluster] = -1, run
    return partner, cut


@kernel
def _merge(
    lists: _Lists, parents: Array, nodes: Array, volumes: Array, firsts: Array, chain: Array, merges: Merges, done: int
) -> int:
    """Follow a chain of strongest neighbours from each of these clusters. ``nodes`` has each cluster's node."""
    count, newest = len(parents), len(parents) + done
    for first in firsts:
        chain[0], length = first, int(nodes[first] < newest)
        while length:
            cluster, before = chain[length - 1], chain[length - 2] if length > 1 else -1
            partner, cut = _strongest(lists, parents, volumes, cluster, before) if parents[cluster] < 0 else (-1, 0.0)
            if partner < 0:
                length -= 1
            elif partner != before and length < count:
                chain[length], length = partner, length + 1
            else:
                node, left, right, length = count + done, nodes[cluster], nodes[partner], length - 2
                merges.children[done, 0], merges.children[done, 1], merges.cuts[done], done = left, right, cut, done + 1
                merges.borders[node] = max(merges.borders[left] + merges.borders[right] - 2 * cut, 0)
                kept, gone = join(parents, cluster, partner)
                merges.volumes[node] = volumes[kept] = volumes[kept] + volumes[gone]
                nodes[kept], lists.following[lists.lasts[kept]], lists.lasts[kept] = node, gone, lists.lasts[gone]
    return done
