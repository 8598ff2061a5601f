"""From users' rows to points: tables and arrays, sparse matrices, strings, given distances, any objects."""

from collections.abc import Iterable
from typing import Any

from nearkin.columns.sources import is_sparse, require_cells
from nearkin.search.metrics import metric_name
from nearkin.search.spaces.base import MAX_ROWS, ReadyRows, Rows, Space, are_lists
from nearkin.search.spaces.dense import read_dense

__all__ = ["Rows", "Space", "read_rows"]


def read_rows(X: Any, metric: Any, categorical: Iterable[int | str] | None = None, scale: str | None = None) -> Rows:
    name = metric_name(metric)
    name = "precomputed" if name != "callable" and are_lists(X) else name
    if name not in ("callable", "edit", "precomputed") and not is_sparse(X):
        rows: Rows = read_dense(X, name, categorical, scale)
    elif scale not in (None, "none") or categorical is not None:
        raise ValueError("scale and categorical apply to tables, not to sparse input, strings or distances.")
    else:
        from nearkin.search.spaces import given, objects, sparse

        readers = {"callable": objects.read_objects, "edit": objects.read_strings, "precomputed": given.read_distances}
        space, points = readers.get(name, sparse.read_sparse)(X, metric)
        rows = ReadyRows(space, points)
        require_cells(len(rows), space.n_features)
    if len(rows) > MAX_ROWS:
        raise ValueError(f"X has {len(rows):,} rows; the limit is {MAX_ROWS:,}.")
    return rows
