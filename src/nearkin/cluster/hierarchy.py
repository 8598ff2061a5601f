"""Hierarchies as SciPy's linkage matrices."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.cluster.spanning import spanning_edges
from nearkin.cluster.ward import ward_merges
from nearkin.columns.schema import Schema, read_columns
from nearkin.graph.components import find, join
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_choice
from nearkin.runtime.kernels import kernel
from nearkin.runtime.threads import thread_count
from nearkin.search.copies import copies_by_value

MOST_PAIRED_ROWS = 30_000  # SciPy holds each pair's distance twice, which then takes 7 GB


class Coordinates(NamedTuple):
    schema: Schema
    points: Array  # float64
    unit: float  # a power of two, in which no square leaves the range


def as_coordinates(schema: Schema, values: Array) -> Coordinates:
    schema.require_numbers(values, "fill or encode it, or use AutoClusterer, which takes any table")
    exponent = int(np.frexp(max(values.max(initial=0), -values.min(initial=0)))[1])
    return Coordinates(
        schema, np.array(values, np.float64, order="C"), 2.0 ** min(exponent, 1023) if abs(exponent) > 100 else 1.0
    )


def read_coordinates(X: Any) -> Coordinates:
    return as_coordinates(*read_columns(X))


def linkage(X: Any, method: str = "ward", *, n_jobs: int | None = None) -> Array:
    """The hierarchy of the rows under Euclidean distance, as SciPy's linkage matrix.

    "ward" and "single" need memory in proportion to the rows, and equal SciPy's where no distances tie. "average" and
    "complete" are SciPy's, which keep all pairs, so they refuse over 30,000 rows.

    Examples
    --------
    >>> linkage([[0], [1], [5]], "single").tolist()
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 4.0, 3.0]]
    """
    checked_choice(method, "method", "ward", "single", "average", "complete")
    return linkage_of(read_coordinates(X), method, thread_count(n_jobs))


def linkage_of(coordinates: Coordinates, method: str, threads: int) -> Array:
    points, count = coordinates.points / coordinates.unit, len(coordinates.points)
    if method in ("average", "complete") and count > 1:
        if count > MOST_PAIRED_ROWS:
            need = f"{method} linkage of {count:,} rows needs {8e-9 * count**2:,.0f} GB of memory for all pairs"
            raise ValueError(f'{need}, and its limit is {MOST_PAIRED_ROWS:,} rows: use "ward" or "single".')
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import pdist

        return hierarchy.linkage(pdist(points), method) * [1, 1, coordinates.unit, 1]
    firsts = copies_by_value(points, threads).first_of_each()
    distinct, repeats = (np.flatnonzero(which) for which in (firsts == np.arange(count), firsts != np.arange(count)))
    if method == "single":
        pairs, heights = spanning_edges(points.take(distinct, axis=0), threads)
    else:
        pairs, heights = ward_merges(points.take(distinct, axis=0), np.bincount(firsts)[distinct], threads)
    pairs = np.vstack([np.column_stack([firsts[repeats], repeats]), distinct[pairs]])
    return as_linkage(pairs, np.append(np.zeros(len(repeats)), heights * coordinates.unit))


def as_linkage(pairs: Array, heights: Array) -> Array:
    """From merges, each named by a row of either side. Of equal heights, the earlier comes first."""
    order, count, matrix = np.argsort(heights), len(pairs) + 1, np.empty((len(pairs), 4))
    matrix[:, 2] = heights[order]
    if (matrix[1:, 2] == matrix[:-1, 2]).any():  # the stable sort is several times slower
        order = np.argsort(heights, kind="stable")
    _name_merges(pairs.take(order, axis=0).astype(np.int32), np.full(count, -1, np.int32), np.arange(count), matrix)
    return matrix


@kernel
def _name_merges(pairs: Array, parents: Array, names: Array, matrix: Array) -> None:
    for merge in range(len(pairs)):
        root, other = find(parents, pairs[merge, 0]), find(parents, pairs[merge, 1])
        matrix[merge, 0], matrix[merge, 1] = min(names[root], names[other]), max(names[root], names[other])
        root = join(parents, root, other)[0]
        names[root], matrix[merge, 3] = len(parents) + merge, -parents[root]
