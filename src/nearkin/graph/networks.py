"""Users' own networks, and graphs as kernels take them."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from nearkin.columns.matrices import as_sparse_rows
from nearkin.runtime.arrays import Array, frozen
from nearkin.runtime.kernels import kernel

FITS_IN_CACHE = 100_000  # nodes


class Edges(NamedTuple):
    """Those of node i run from ``starts[i]`` to ``starts[i + 1]``. Unsigned, which spares kernels a test of sign."""

    starts: Array
    ends: Array
    weights: Array


def edges_of(graph: Any) -> Edges:
    ends = graph.indices.astype(np.int32, copy=False).view(np.uint32)
    return Edges(
        frozen(graph.indptr.astype(np.uint64)), frozen(ends), frozen(graph.data.astype(np.float64, copy=False))
    )


def read_links(X: Any) -> Any:
    """A matrix of edge weights, dense or sparse."""
    if not sparse.issparse(X) and np.asarray(X).dtype.kind not in "biuf":
        raise ValueError("With network=True, X must be an adjacency matrix of numbers.")
    links = as_sparse_rows(X)
    if links.data.min(initial=0) < 0:
        raise ValueError("Negative values in data: the weights of a network's edges must be at least 0.")
    return links


def read_network(X: Any) -> sparse.csr_array:
    """An adjacency matrix as an undirected graph without self-loops, its heaviest edge scaled to 1."""
    links = read_links(X)
    if links.shape[0] != links.shape[1] or not links.shape[0]:
        raise ValueError(f"With network=True, X must be a square adjacency matrix, not one of shape {links.shape}.")
    graph = links.maximum(links.T) - sparse.diags_array(links.diagonal(), format="csr")
    graph.data /= graph.data.max(initial=1e-300)
    graph.eliminate_zeros()
    return graph


def for_locality(graph: Any) -> tuple[Any, Array]:
    """The graph with neighbours numbered close together, which makes a pass over a large one several times faster.

    Also returns each node's new number.
    """
    count = graph.shape[0]
    if count <= FITS_IN_CACHE:
        return graph, np.arange(count, dtype=np.int32)
    order = reverse_cuthill_mckee(graph, symmetric_mode=True)
    numbers = np.empty(count, graph.indices.dtype)
    numbers[order] = np.arange(count)
    moved = graph[order]
    return sparse.csr_array((moved.data, numbers[moved.indices], moved.indptr), graph.shape), numbers


class Hops(NamedTuple):
    """For each node, its nearest sources, as positions among the sources, and the edges between. -1 pads both."""

    sources: Array
    counts: Array


def nearest_sources(graph: Any, sources: Array, k: int = 1) -> Hops:
    """A breadth-first search from all these nodes at once. The earlier source wins a tie."""
    found, counts = np.full((2, graph.shape[0], k), -1, np.int32)
    _flood(edges_of(graph), sources.astype(np.uint32), found, counts, np.empty((found.size, 2), np.uint32))
    return Hops(found, counts)


@kernel
def _flood(edges: Edges, sources: Array, found: Array, counts: Array, queue: Array) -> None:
    def offer(node: int, source: int, count: int, queued: int) -> int:
        for place in range(found.shape[1]):
            if found[node, place] < 0:
                found[node, place], counts[node, place] = source, count
                queue[queued, 0], queue[queued, 1] = node, place
                return queued + 1
            if found[node, place] == source:
                break
        return queued

    queued = served = 0
    for source in range(len(sources)):
        queued = offer(sources[source], source, 0, queued)
    while served < queued:
        node, place = queue[served, 0], queue[served, 1]
        source, count = found[node, place], counts[node, place] + 1
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            queued = offer(edges.ends[edge], source, count, queued)
        served += 1


def fill_from_neighbours(graph: Any, table: Array) -> None:
    """Give each row of zeros in ``table`` the row of the nearest node that has another, if a path leads to one."""
    known = np.asarray(table.any(axis=1))
    if not known.all():
        sources = np.flatnonzero(known)
        nearest = nearest_sources(graph, sources).sources[:, 0]
        wanting = np.flatnonzero(~known & (nearest >= 0))
        table[wanting] = table[sources[nearest[wanting]]]


def by_majority(graph: Any, labels: Array, rounds: int) -> Array:
    """Each node takes its neighbours' heaviest label, so many times. -1 is none, and a tie keeps its own."""
    edges, sums = edges_of(graph), np.zeros(labels.max() + 2)
    for _ in range(rounds):
        _take_majorities(edges, labels.astype(np.int64), sums, labels := labels.astype(np.int64))
    return labels


@kernel
def _take_majorities(edges: Edges, labels: Array, sums: Array, taken: Array) -> None:
    for node in range(len(labels)):
        own, best = range(edges.starts[node], edges.starts[node + 1]), labels[node]
        for edge in own:
            sums[labels[edges.ends[edge]]] += edges.weights[edge] * (labels[edges.ends[edge]] >= 0)
        for edge in own:
            best = labels[edges.ends[edge]] if sums[labels[edges.ends[edge]]] > sums[best] else best
        for edge in own:
            sums[labels[edges.ends[edge]]] = 0
        taken[node] = best
