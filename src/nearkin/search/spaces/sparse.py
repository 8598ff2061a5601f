"""Rows of a sparse matrix."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nearkin.columns.matrices import as_sparse_rows, is_canonical, row_sums
from nearkin.columns.sources import require_width
from nearkin.runtime.arrays import Array, is_array
from nearkin.search import postings
from nearkin.search.batches import Search, all_pairs
from nearkin.search.dense import DenseSearch
from nearkin.search.metrics import metric_name
from nearkin.search.spaces.base import Space, checked_weights
from nearkin.search.spaces.dense import plain_space
from nearkin.search.sparse import FINISHES, SparseSearch, compressed

_LONGEST = 1e60  # within it, the product of two squared lengths stays within float64
_NARROW = 100


class _NarrowSearch(DenseSearch):
    def sifting(self, queries: Any, threads: int) -> Any:
        return super().sifting(None if queries is None else queries.toarray(), threads)


@dataclass(frozen=True)
class SparseSpace(Space):
    metric_name: str
    width: int
    weights: Array | None = None

    @property
    def name(self) -> str:
        return self.metric_name

    @property
    def n_features(self) -> int:
        return self.width

    @property
    def feature_weights(self) -> Array | None:
        return self.weights

    def points(self, X: Any, owner: str, threads: int) -> Any:
        rows = as_sparse_rows(X)
        require_width(rows.shape[1], self.width, owner)
        return self._checked(rows)

    def _checked(self, rows: Any) -> Any:
        if self.weights is not None:
            rows.data *= self.weights[rows.indices] ** (1 if self.name == "manhattan" else 0.5)
            rows.eliminate_zeros()
        if len(odd := self._out_of_range(rows)):
            raise ValueError(f"Row {odd[0]} of X is too long or too short: sparse rows may measure 1e-60 to 1e60.")
        return rows

    def _out_of_range(self, rows: Any) -> Array:
        with np.errstate(over="ignore"):
            lengths = np.sqrt(row_sums(rows, rows.data * rows.data))
        vanishing = (lengths < 1 / _LONGEST) & (np.diff(rows.indptr) > 0)
        return np.flatnonzero(~(lengths <= _LONGEST) | vanishing)

    def search(self, points: Any, threads: int) -> Search:
        # Few columns that are mostly filled take little more room in full, and there a tree gives the same bits sooner.
        if points.shape[0] >= 2048 and self.width <= _NARROW and points.shape[0] * self.width <= 4 * points.nnz:
            return _NarrowSearch(plain_space(self.name, self.width).metric, points.toarray(), threads)
        return SparseSearch(self.name, points)

    def table(self, queries: Any, points: Any, rows: Array) -> Array:
        pairs = all_pairs(queries.shape[0], len(rows))
        postings.measure(FINISHES[self.name], compressed(points[rows]), compressed(queries), *pairs)
        return pairs.distances[: pairs.starts[-1]].reshape(-1, len(rows))

    def weighted(self, points: Any, feature_weights: Any) -> tuple[Self, Any]:
        space = replace(self, weights=checked_weights(feature_weights, self.width))
        return space, space._checked(points)

    def holds(self, points: Any, count: int | None = None) -> bool:
        return is_canonical(points, count, self.width) and not len(self._out_of_range(points))

    def is_sound(self) -> bool:
        return self.name in FINISHES and (self.weights is None or is_array(self.weights, "f8", self.width))


def read_sparse(X: Any, metric: Any) -> tuple[Space, Any]:
    name = metric_name(metric)
    if name not in FINISHES:
        raise ValueError(f"Sparse input takes the metrics {', '.join(FINISHES)}; for {name!r}, pass X.toarray().")
    rows = as_sparse_rows(X)
    space = SparseSpace(name, rows.shape[1])
    return space, space._checked(rows)
