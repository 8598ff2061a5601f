"""The exact search over shards of rows. Every block of queries meets every shard, and the lists are merged."""

from bisect import bisect_right
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.sizeof import sizeof
from dask.utils import parse_bytes

from nearkin.columns.schema import numeric_schema
from nearkin.columns.sources import require_cells, require_width
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count
from nearkin.runtime.threads import thread_count
from nearkin.search.index import NeighborIndex, require_enough
from nearkin.search.metrics import Metric, centre_and_units, fit_metric, metric_name, takes_mixed, whitening_of
from nearkin.search.spaces import read_rows
from nearkin.search.spaces.dense import DenseRows, DenseSpace

_MERGED_AT_ONCE, _CHAINED = 8, 5
Lists = tuple[Array, Array]


def neighbors(X: Any, Q: Any = None, k: int = 5, metric: Any = "euclidean") -> tuple[Any, Any]:
    """Lazy ``(distances, indices)``, equal to ``NeighborIndex(X, metric).query(Q, k)``.

    ``X`` and ``Q`` are Dask arrays of numbers, chunked in any way. The rows of ``X`` are indexed in two or more shards
    of at most Dask's ``array.chunk-size``, and no task gets them all. Compute both results in one call, as in
    ``dask.compute(*neighbors(X))``, or hand the pair to a graph method.
    """
    if hasattr(X, "columns") and hasattr(Q, "columns"):  # frames are matched by name
        if set(X.columns) != set(Q.columns):
            raise ValueError(f"Q has the columns {list(Q.columns)}, but X has {list(X.columns)}.")
        Q = Q[list(X.columns)]
    k, name, X, own = checked_count(k, "k"), metric_name(metric), _as_rows(X, "X"), Q is None
    if name in ("edit", "precomputed"):
        raise ValueError(f"metric={name!r} is for one machine: use NeighborIndex.")
    require_cells(*X.shape)
    require_enough(k, len(X), own)
    queries = X if own else _as_rows(Q, "Q")
    require_width(queries.shape[1], X.shape[1], "neighbors")
    fitting = max(parse_bytes(dask.config.get("array.chunk-size")) // (X.shape[1] * X.dtype.itemsize), 1)
    shards = _regrouped(X, min(fitting, -(-len(X) // 2)))
    # Few large tasks, since the scheduler copies an index to wherever many small ones would wait less.
    abreast = -(-_threads() // shards.numblocks[0])
    wanted = min(fitting, -(-len(queries) // max(abreast, 4 if own else 1)) or 1)
    queries, measure = (
        _regrouped(shards, wanted, False) if own else _regrouped(queries, wanted),
        _fitted(shards, metric, name),
    )

    indexes, firsts = (
        [dask.delayed(_index)(rows, measure) for rows, _ in _blocks(shards)],
        [0, *accumulate(shards.chunks[0])],
    )
    within = [dask.delayed(_query)(index, None, k, first, None) for index, first in zip(indexes, firsts, strict=False)]
    turns: list[list[Any]] = [[lists if own else None for lists in within] for _ in range(abreast)]
    tables: tuple[list[Any], list[Any]] = [], []
    for number, ((block, start), size) in enumerate(zip(_blocks(queries), queries.chunks[0], strict=True)):
        lists, home, before = [], bisect_right(firsts, start) - 1 if own else None, turns[number % abreast]
        for at, index in enumerate(indexes):
            if at == home:
                lists.append(dask.delayed(_rows_of)(within[at], start - firsts[at], size))
                continue
            # A shard takes blocks in turn, or its worker would fetch them all at once. Short chains are cheap to redo.
            turn = before[at] if (number // abreast + 1) % _CHAINED else None
            before[at] = dask.delayed(_query)(index, block, k, firsts[at], turn)
            lists.append(before[at])
        while len(lists) > 1:
            groups = (lists[at : at + _MERGED_AT_ONCE] for at in range(0, len(lists), _MERGED_AT_ONCE))
            lists = [dask.delayed(_merged)(group, k) for group in groups]
        for part, dtype in enumerate((np.float64, np.intp)):
            tables[part].append(da.from_delayed(lists[0][part], (size, k), dtype))
    return da.concatenate(tables[0]), da.concatenate(tables[1])


def _threads() -> int:
    """Of the cluster, or else of this machine."""
    with suppress(ImportError, ValueError):
        from distributed import default_client

        return max(sum(default_client().nthreads().values()), 1)
    return thread_count(None)


def _as_rows(X: Any, name: str) -> Any:
    X = X.to_dask_array(lengths=True) if hasattr(X, "to_dask_array") else da.asarray(X)
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be a 2D array of numbers, not {X.dtype} of shape {X.shape}.")
    return X[:, :].compute_chunk_sizes() if np.isnan(X.shape).any() else X


def _regrouped(X: Any, most: int, joins: bool = True) -> Any:
    """Whole rows in chunks of at most this many. Chunks are joined rather than cut anew, which moves less."""
    sizes = [0]
    for size in X.chunks[0]:
        count = -(-size // most)
        for piece in (size * (at + 1) // count - size * at // count for at in range(count)):
            fits = sizes[-1] + piece <= most and (joins or not sizes[-1])
            sizes[-1:] = [sizes[-1] + piece] if fits else [sizes[-1], piece]
    return X.rechunk((tuple(sizes), -1))


def _blocks(X: Any) -> list[tuple[Any, int]]:
    """Each chunk, and the number of its first row."""
    return list(zip(X.to_delayed(optimize_graph=False).ravel(), accumulate([0, *X.chunks[0]]), strict=False))


def _fitted(X: Any, metric: Any, name: str) -> Any:
    """A metric that depends on the indexed rows must learn from all of them, not from each shard."""
    if not (takes_mixed(name) or name == "mahalanobis"):
        return metric
    X = X.astype(np.float64)
    ends = (
        X.map_blocks(_ends, chunks=(2, X.shape[1]), dtype=np.float64)
        .rechunk(-1)
        .map_blocks(_ends, chunks=(2, X.shape[1]))
    )
    if takes_mixed(name):
        return dask.delayed(fit_metric)(name, ends, np.zeros(X.shape[1], np.bool_))
    centre, units = centre_and_units(ends[0], ends[1])
    deviations = (scaled := (X - centre) / units) - scaled.mean(axis=0)
    return dask.delayed(_whitened)(centre, units, deviations.T @ deviations / max(len(X) - 1, 1))


def _ends(rows: Array) -> Array:
    return np.stack([np.fmin.reduce(rows), np.fmax.reduce(rows)])


def _whitened(centre: Array, units: Array, covariance: Array) -> Metric:
    if not np.isfinite(covariance).all():
        raise ValueError("X has a gap (NaN) or an infinity, which metric='mahalanobis' cannot measure.")
    width = len(centre)
    return Metric(
        "mahalanobis", np.zeros(width, np.bool_), np.ones(width), None, centre, whitening_of(covariance, units)
    )


def _index(rows: Any, metric: Any) -> NeighborIndex:
    """Each task keeps to one thread, since Dask runs as many as there are cores."""
    if not isinstance(metric, Metric):
        read = read_rows(rows, metric)  # Dask's chunks never change, so the index needs no copy
        return NeighborIndex.from_points(
            *(replace(read, borrowed=False) if isinstance(read, DenseRows) else read).fit(1), 1
        )
    space = DenseSpace(numeric_schema(rows.shape[1]), None, metric)
    return NeighborIndex.from_points(space, space.points(rows, "neighbors", 1), 1)


@sizeof.register(NeighborIndex)  # type: ignore[untyped-decorator]
def _weight(index: NeighborIndex) -> int:
    """Tells the scheduler to bring the queries to the index."""
    return 2 * int(sizeof(index.points))


def _query(index: NeighborIndex, queries: Any, k: int, first: int, _after: Lists | None) -> Lists:
    if not (k := min(k, len(index) - (queries is None))):
        return np.empty((1, 0)), np.empty((1, 0), np.intp)  # a shard of one row, against the others in it
    distances, rows = index.query(queries, k)
    return distances, rows + first


def _rows_of(lists: Lists, start: int, count: int) -> Lists:
    return lists[0][start : start + count], lists[1][start : start + count]


def _merged(lists: list[Lists], k: int) -> Lists:
    """The lists come in the order of their shards, so a stable sort leaves ties in the order of the rows."""
    distances, rows = (np.hstack(parts) for parts in zip(*lists, strict=True))
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, order, 1), np.take_along_axis(rows, order, 1)
