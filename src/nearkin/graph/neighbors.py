"""Neighbour lists as sparse graphs."""

from collections.abc import Iterable
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nearkin.graph.weights import Weighting
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count, checked_radius
from nearkin.runtime.kernels import kernel
from nearkin.runtime.threads import thread_count
from nearkin.search.batches import Batch, Search
from nearkin.search.index import NeighborIndex
from nearkin.search.lists import nearest_rows, rows_within

KINDS = ("symmetric", "directed", "mutual", "radius")


class Lists(NamedTuple):
    """List i runs from ``starts[i]`` to ``starts[i + 1]``, nearest first."""

    distances: Array
    ends: Array
    starts: Array

    def where(self, kept: Array) -> "Lists":
        if kept.all():
            return self
        return Lists(self.distances[kept], self.ends[kept], np.append(0, np.cumsum(kept))[self.starts])

    def nearest(self, k: int) -> "Lists":
        """Each list cut to k entries."""
        return self.where(np.arange(len(self.ends)) < np.repeat(self.starts[:-1] + k, np.diff(self.starts)))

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


def fair_lists(search: Search, queries: Any, k: int, threads: int) -> Lists:
    """The k nearest distinct points, named by their first copies. For ``queries=None``, of each distinct point.

    Ties at the last place are settled by a hash. By row number, a file sorted by class would give them to one class.
    """
    own = queries is None
    questions, k = search.ask(queries, threads), min(k, search.n_points - own)
    count = questions.copies.n_rows
    distances, ends = np.full((count, k), np.inf), np.zeros((count, k), np.int32)
    if k:
        search.each_batch(questions, lambda batch: _choose(batch, own, distances, ends), threads, k + own)
    if len(questions.copies.following):
        wanted = questions.copies.firsts() if own else questions.copies.first_of_each()
        distances, ends = distances[wanted], ends[wanted]
    return as_lists(distances, ends)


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
            distances[asked, place], ends[asked, place] = batch.distances[entry], batch.rows[entry]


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
    n_jobs: int | None = None,
) -> sparse.csr_array:
    """The graph that joins each row to its neighbours, as a sparse array of weights without self-loops.

    Parameters
    ----------
    X, metric, categorical, n_jobs
        As in `NeighborIndex`.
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
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}.")
    weighting, threads = Weighting(weights, width, radius, steepness).checked(), thread_count(n_jobs)
    index = NeighborIndex(X, metric, n_jobs, categorical=categorical)
    if kind == "radius":
        return joined(
            Lists(*rows_within(index.search, None, checked_radius(radius, "radius"), threads)), kind, weighting
        )
    k = default_neighbors(len(index)) if n_neighbors is None else checked_count(n_neighbors, "n_neighbors")
    if k >= len(index):
        raise ValueError(f"n_neighbors={k} is too large: X has {len(index)} rows, so each has {len(index) - 1} others.")
    return joined(as_lists(*nearest_rows(index.search, None, k, threads)), kind, weighting)
