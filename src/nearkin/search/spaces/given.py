"""Precomputed distances: a point is a row of distances to the indexed rows."""

import sys
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from nearkin.columns.matrices import as_sparse_rows, is_canonical
from nearkin.columns.sources import Source, is_sparse
from nearkin.runtime.arrays import Array, is_array
from nearkin.search.batches import Search
from nearkin.search.copies import all_different
from nearkin.search.scan import ScanSearch
from nearkin.search.spaces.base import Space, are_lists


@dataclass(frozen=True)
class GivenSpace(Space):
    width: int
    positions: Array  # for each indexed row, its column

    @property
    def name(self) -> str:
        return "precomputed"

    @property
    def n_features(self) -> int:
        return self.width

    def points(self, X: Any, owner: str, threads: int) -> Any:
        distances = _as_distances(X, self.width)
        if distances.shape[1] != self.width:
            raise ValueError(
                f"X has {distances.shape[1]} features, but {owner} is expecting {self.width} features as input: "
                "a distance to each fitted row."
            )
        return distances

    def search(self, points: Any, threads: int) -> Search:
        def table(queries: Any, rows: Array) -> Any:
            return queries[:, self.positions[rows]]

        return ScanSearch(points, table, lambda rows: all_different(rows.shape[0]), 10, are_given=True)

    def search_among(self, points: Any, rows: Array, threads: int) -> Search:
        space, chosen = self.take(points, rows)
        return space.search(chosen, threads)

    def table(self, queries: Any, points: Any, rows: Array) -> Array:
        if is_sparse(queries):
            raise ValueError("This method needs all distances: pass a dense matrix.")
        return queries[:, self.positions[rows]].astype(np.float64)

    def depth(self, points: Any) -> int | None:
        return int(np.diff(points.indptr).min()) - 1 if is_sparse(points) else None

    def take(self, points: Any, rows: Array) -> tuple[Self, Any]:
        return replace(self, positions=self.positions[rows]), points[rows]

    def holds(self, points: Any, count: int | None = None) -> bool:
        rows = len(self.positions)
        shaped = is_array(points, "f4 f8", rows, self.width) or is_canonical(points, rows, self.width)
        return shaped and count in (None, rows) and _are_distances(points)

    def is_sound(self) -> bool:
        return is_array(self.positions, "i8", None) and 0 <= self.positions.min() <= self.positions.max() < self.width


def _are_distances(table: Any) -> bool:
    values = table.data if is_sparse(table) else table
    return bool(values.min(initial=0) >= 0 and values.max(initial=0) < np.inf)


def _from_lists(lists: Any, width: int | None) -> Any:
    if hasattr(lists[0], "dask"):  # in one go, or the search would run twice
        lists = sys.modules["dask"].compute(*lists)
    distances, rows = map(np.asarray, lists)
    width = width or len(rows)
    if not (rows.size and 0 <= rows.min() <= rows.max() < width):
        raise ValueError(
            f"The neighbour lists must name rows from 0 to {width - 1}: to fit, query the rows themselves."
        )
    if (np.diff(np.sort(rows, axis=1)) == 0).any():
        raise ValueError("A neighbour list names a row twice.")
    return sparse.csr_array(
        (distances.ravel(), rows.ravel(), np.arange(len(rows) + 1) * rows.shape[1]), (len(rows), width)
    )


def _as_distances(X: Any, width: int | None = None) -> Any:
    """In a sparse matrix, only the stored entries are neighbours, and a stored 0 is a distance of 0."""
    X = _from_lists(X, width) if are_lists(X) else X
    table = as_sparse_rows(X, keep_zeros=True) if is_sparse(X) else Source(X).all_numbers()
    if table is None or not _are_distances(table):
        raise ValueError(
            "Negative values in data, NaN, inf or text: precomputed distances must be finite and at least 0."
        )
    return table


def read_distances(X: Any, metric: Any) -> tuple[Space, Any]:
    table = _as_distances(X)
    count, width = table.shape
    if count != width and count * width:
        raise ValueError(f"Precomputed distances must be a square matrix, not one of shape {table.shape}.")
    if is_sparse(table):  # a search counts on finding a row in its own list
        cells, diagonal = table.tocoo(), np.arange(count)
        ends = np.append(cells.row, diagonal), np.append(cells.col, diagonal)
        table = sparse.csr_array((np.append(cells.data, np.zeros(count)), ends), shape=table.shape)
    return GivenSpace(width, np.arange(count)), table.copy()
