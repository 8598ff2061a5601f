"""Neighbour lists as sparse graphs."""

from collections.abc import Iterable
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nearkin.graph.networks import FITS_IN_CACHE
from nearkin.graph.weights import Weighting
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_choice, checked_count, checked_radius
from nearkin.runtime.kernels import kernel
from nearkin.runtime.threads import thread_count
from nearkin.search.batches import Batch, Search
from nearkin.search.copies import Copies
from nearkin.search.index import NeighborIndex
from nearkin.search.lists import nearest_rows, rows_within


class Lists(NamedTuple):
    """List i runs from ``starts[i]`` to ``starts[i + 1]``, nearest first."""

    distances: Array
    ends: Array
    starts: Array

    def where(self, kept: Array) -> "Lists":
        if kept.all():
            return self
        return Lists(self.distances[kept], self.ends[kept], np.append(0, np.cumsum(kept))[self.starts])

    def weighted(self, weighting: Weighting, width: int) -> sparse.csr_array:
        index_type = sparse.get_index_dtype(maxval=max(width, 2 * len(self.ends)))
        parts = weighting.of(self.distances, self.starts), self.ends.astype(index_type), self.starts.astype(index_type)
        return sparse.csr_array(parts, shape=(len(self.starts) - 1, width))


def as_lists(distances: Array, ends: Array) -> Lists:
    """From tables with a row for each list. An infinite distance is no edge."""
    lists = Lists(distances.ravel(), ends.ravel(), np.arange(len(ends) + 1) * ends.shape[1])
    return lists if np.isfinite(distances[:, -1:]).all() else lists.where(np.isfinite(lists.distances))


def default_neighbors(n_points: int) -> int:
    """Ten, but fewer where ten would join nearly every row to every other."""
    return min(10, max(1, isqrt(n_points)))


def usual_neighbors(index: NeighborIndex | None, n_points: int) -> int:
    """`default_neighbors`, within what given lists hold."""
    return min(default_neighbors(n_points), (index and index.space.depth(index.points)) or n_points)


def joined(lists: Lists, kind: str, weighting: Weighting) -> sparse.csr_array:
    """The graph of these lists. Where the two ends of an edge weigh it differently, it gets their mean."""
    graph = lists.weighted(weighting, len(lists.starts) - 1)
    graph.sort_indices()
    if kind == "directed":
        graph.eliminate_zeros()
        return graph
    back = graph.T.tocsr()
    if not weighting.is_local:
        return graph.minimum(back) if kind == "mutual" else graph.maximum(back)
    both = graph + back
    both.data *= 0.5
    return both.multiply(graph.minimum(back) > 0) if kind == "mutual" else both


def _fair_tables(search: Search, queries: Any, k: int, threads: int) -> tuple[list[tuple[Array, ...]], Copies]:
    """For each batch of distinct queries: those, and the distances and first copies of their k nearest points.

    Ties at the last place are settled by a hash. By row number, a file sorted by class would give them to one class.
    """
    own = queries is None
    questions, k = search.ask(queries, threads), min(k, search.n_points - own)

    def choose(batch: Batch) -> tuple[Array, ...]:
        distances, ends = np.full((len(batch.asking), k), np.inf), np.zeros((len(batch.asking), k), np.int32)
        _choose(batch, own, distances, ends)
        return batch.asking.copy(), distances, ends

    nothing = np.empty(0, np.int32), np.empty((0, k)), np.empty((0, k), np.int32)
    return [nothing, *search.each_batch(questions, choose, threads, k + own)], questions.copies


def fair_lists(search: Search, queries: Any, k: int, threads: int) -> Lists:
    """The k nearest distinct points of each query, named by their first copies."""
    tables, copies = _fair_tables(search, queries, k, threads)
    asked, distances, ends = map(np.concatenate, zip(*tables, strict=True))
    places = np.empty(copies.n_rows, np.intp)
    places[asked] = np.arange(len(asked))
    places = copies.spread(places)
    return as_lists(distances[places], ends[places])


def lists_among(search: Search, k: int, threads: int) -> tuple[Lists, Array]:
    """The k nearest others of each distinct point, and for each row, the number of its point.

    Many points are numbered in the search's order, in which neighbours lie close together in memory.
    """
    tables, copies = _fair_tables(search, None, k, threads)
    asked, distances, ends = map(np.concatenate, zip(*tables, strict=True))
    if len(asked) <= FITS_IN_CACHE:
        order = np.argsort(asked)
        asked, distances, ends = asked[order], distances[order], ends[order]
    numbers = np.zeros(copies.n_rows, np.int32)
    numbers[asked] = np.arange(len(asked))
    return as_lists(distances, numbers.take(ends)), copies.spread(numbers)


@kernel
def _choose(batch: Batch, own: bool, distances: Array, ends: Array) -> None:
    k = ends.shape[1]
    for query in range(len(batch.asking)):
        asked, start = batch.asking[query], batch.starts[query]
        stop = start
        for entry in range(start, batch.starts[query + 1]):
            batch.rows[stop], batch.distances[stop] = batch.rows[entry], batch.distances[entry]
            stop += not (own and batch.rows[entry] == asked)
        for place in range(min(k, stop - start)):
            entry = start + place
            if stop - start > k and batch.distances[entry] == batch.distances[stop - 1]:
                # Nothing of the query but its list goes into the hash, so that its batch does not matter.
                mixed = np.uint64(batch.rows[start] + batch.rows[stop - 1] + place) * np.uint64(0x9E3779B97F4A7C15)
                drawn = entry + np.int64((mixed >> np.uint64(32)) * np.uint64(stop - entry) >> np.uint64(32))
                batch.rows[entry], batch.rows[drawn] = batch.rows[drawn], batch.rows[entry]
            distances[query, place], ends[query, place] = batch.distances[entry], batch.rows[entry]


def neighbor_graph(
    X: Any,
    n_neighbors: int | None = None,
    *,
    kind: str = "symmetric",
    radius: float | None = None,
    weights: str = "unit",
    width: float | str = "local",
    steepness: float | None = None,
    metric: Any = "euclidean",
    categorical: Iterable[int | str] | None = None,
    recall: float = 1.0,
    n_jobs: int | None = None,
) -> sparse.csr_array:
    """The graph that joins each row to its neighbours, as a sparse array of weights without self-loops.

    Parameters
    ----------
    X, metric, categorical, recall, n_jobs
        As in `NeighborIndex`. ``X`` may also be the ``(distances, indices)`` of the rows' neighbours.
    n_neighbors : int or None
        By default 10, or with under 100 rows the square root of their number.
    kind : "symmetric", "directed", "mutual" or "radius"
        "directed" has the edge i -> j if j is among the neighbours of i. "symmetric" joins two rows if either is
        among the other's, "mutual" if both are, and "radius" if they are at most ``radius`` apart.
    weights : "unit", "gaussian" or "tanh"
        For a distance d: 1, ``exp(-d**2 / width**2)``, or ``(1 - tanh(steepness * (d - radius))) / 2``.
    width : float or "local"
        "local" is half the distance to the row's last neighbour. An undirected edge then has the mean of the
        weights that its two ends give it, where an end that lacks the edge gives 0.
    steepness : float or None
        By default ``4 / radius``.

    Examples
    --------
    >>> neighbor_graph([[0], [1], [3]], 1).toarray().tolist()
    [[0.0, 1.0, 0.0], [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]]
    """
    checked_choice(kind, "kind", "symmetric", "directed", "mutual", "radius")
    weighting, threads = Weighting(weights, width, radius, steepness).checked(), thread_count(n_jobs)
    index = NeighborIndex(X, metric, n_jobs, recall, categorical=categorical)
    if kind == "radius":
        return joined(
            Lists(*rows_within(index.search, None, checked_radius(radius, "radius"), threads)), kind, weighting
        )
    k = usual_neighbors(index, len(index)) if n_neighbors is None else checked_count(n_neighbors, "n_neighbors")
    if k >= len(index):
        raise ValueError(f"n_neighbors={k} is too large: X has {len(index)} rows, so each has {len(index) - 1} others.")
    return joined(as_lists(*nearest_rows(index.search, None, k, threads)), kind, weighting)
