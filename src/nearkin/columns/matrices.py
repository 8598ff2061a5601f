"""Users' sparse matrices in one form: float64 CSR, with sorted columns and each entry once."""

from typing import Any

import numpy as np
from scipy import sparse

from nearkin.columns.sources import Source
from nearkin.runtime.arrays import Array, is_array


def as_sparse_rows(X: Any, keep_zeros: bool = False) -> Any:
    """A copy of a sparse matrix, or of a dense table of numbers."""
    if not sparse.issparse(X) and (X := Source(X).all_numbers()) is None:
        raise ValueError("X must hold only numbers, like the sparse rows that were fitted.")
    if X.ndim != 2:
        raise ValueError("Expected a 2D array, got 1D. Reshape your data with X.reshape(1, -1) for a single row.")
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    if X.shape[1] >= 2**31 - 1:
        raise ValueError(f"X has {X.shape[1]:,} columns; the limit is {2**31 - 2:,}.")
    rows = sparse.csr_array(X, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    if not keep_zeros:
        rows.eliminate_zeros()
    if not np.isfinite(rows.data).all():
        entry = np.argmin(np.isfinite(rows.data))
        row = np.searchsorted(rows.indptr, entry, side="right") - 1
        raise ValueError(
            f"X has NaN or an infinity in row {row} of column {rows.indices[entry]}; sparse rows take neither."
        )
    return rows


def is_canonical(rows: Any, count: int | None, width: int) -> bool:
    return (
        isinstance(rows, sparse.csr_array)
        and rows.shape == (count or max(rows.shape[0], 1), width)
        and is_array(rows.data, "f8", None)
        and bool(rows.has_canonical_format and np.isfinite(rows.data).all())
    )


def row_sums(rows: Any, values: Array) -> Array:
    """For each row, the sum of ``values``, which has a number for each stored entry."""
    return np.bincount(np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr)), values, rows.shape[0])


def used_columns(rows: Any) -> tuple[Array, Array]:
    """The columns that have entries, ascending, and how many each has."""
    if rows.shape[1] > 4 * rows.nnz:
        return np.unique(rows.indices, return_counts=True)
    counts = np.bincount(rows.indices, minlength=1)
    return np.flatnonzero(counts), counts[counts > 0]


def within_columns(rows: Any, values: Array, columns: Array) -> Any:
    """``rows[:, columns]`` with these values, for sorted columns, in memory that doesn't grow with the width."""
    if rows.shape[1] <= 4 * rows.nnz:
        by_column = np.full(rows.shape[1], len(columns), np.int32)
        by_column[columns] = np.arange(len(columns))
        places = by_column[rows.indices]
    else:
        places = np.searchsorted(columns, rows.indices)
    kept = np.append(columns, -1)[places] == rows.indices
    starts = np.append(0, np.cumsum(kept))[rows.indptr]
    return sparse.csr_array((values[kept], places[kept], starts), shape=(rows.shape[0], len(columns)))
