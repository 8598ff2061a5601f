"""The public neighbour index."""

import copy
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count, checked_radius, checked_share
from nearkin.runtime.threads import thread_count
from nearkin.search.lists import nearest_rows, rows_within
from nearkin.search.spaces import Space, read_rows


class NeighborIndex:
    """Exact nearest neighbours, ordered by (distance, row number).

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_rows, n_columns), or list of strings
        The rows to search. The index keeps its own copy.
    metric : str or callable
        "euclidean", "manhattan", "chebyshev", "cosine", "pearson" or "mahalanobis"; for tables with
        categories or gaps, "heom" or "gower". Sparse rows take "euclidean", "manhattan" and "cosine".
        "edit" measures strings. With "precomputed", X and the queries hold distances to the indexed rows.
        A function takes two rows and gives their distance.
    n_jobs : int or None
        Threads. None uses the cores that the process may use. Results don't depend on it.
    recall : float
        The least share of the true neighbours that a list must hold. The search is exact, which meets any.
    categorical : list of names or positions
        Columns of numbers that are category codes. Text columns are categories anyway.
    feature_weights : array of shape (n_columns,)
        Factors for the columns' terms of the distance.

    Examples
    --------
    >>> distances, indices = NeighborIndex([[0], [1], [3], [7]]).query([[2.75]], k=2)
    >>> distances.tolist(), indices.tolist()
    ([[0.25, 1.75]], [[2, 1]])
    """

    def __init__(
        self,
        X: Any,
        metric: str = "euclidean",
        n_jobs: int | None = None,
        recall: float = 1.0,
        *,
        categorical: Iterable[int | str] | None = None,
        feature_weights: Any = None,
    ) -> None:
        checked_share(recall, "recall", "(]")
        space, points = read_rows(X, metric, categorical).fit(thread_count(n_jobs), feature_weights)
        self._build(space, points, n_jobs)

    @classmethod
    def from_points(cls, space: Space, points: Any, n_jobs: int | None) -> Self:
        """An index over points that a `Space` has made and that nobody will change."""
        index = cls.__new__(cls)
        index._build(space, points, n_jobs)
        return index

    def _build(self, space: Space, points: Any, n_jobs: int | None) -> None:
        self.space, self.points, self.n_jobs = space, points, n_jobs
        self.search = space.search(points, thread_count(n_jobs))
        self._kept: Array | None = None

    def restricted(self, kept: Array) -> Self:
        """An index that finds only the rows where ``kept`` is true, under their old numbers, without a rebuild."""
        index = copy.copy(self)
        index.search, index._kept = self.search.restricted(*self.search.copies.among(kept)), kept
        return index

    def __len__(self) -> int:
        return self.search.copies.n_rows if self._kept is None else int(np.count_nonzero(self._kept))

    def __repr__(self) -> str:
        return f"<NeighborIndex of {len(self):,} rows, metric={self.space.name!r}>"

    def __copy__(self) -> Self:
        index = type(self).__new__(type(self))
        index.__dict__.update(self.__dict__)
        return index

    # The inner layout suits one processor, so a pickle holds the points and builds the rest anew.
    def __getstate__(self) -> tuple[Space, Any, int | None, Array | None]:
        return self.space, self.points, self.n_jobs, self._kept

    def __setstate__(self, state: tuple[Space, Any, int | None, Array | None]) -> None:
        self._build(*state[:3])
        if state[3] is not None:
            self.__dict__.update(self.restricted(state[3]).__dict__)

    def _queries(self, Q: Any, threads: int) -> Any:
        return None if Q is None else self.space.points(Q, "NeighborIndex", threads)

    def query(self, Q: Any = None, k: int = 5) -> tuple[Array, Array]:
        """The ``k`` nearest rows to each row of ``Q``: float64 distances and row numbers, both (n_queries, k).

        ``Q=None`` asks about each indexed row, leaving out that row itself but not its copies.
        """
        k, available = checked_count(k, "k"), len(self) - (Q is None)
        if k > available:
            others = f", so each has {available} others" if Q is None else ""
            raise ValueError(f"k={k} is too large: the index has {len(self)} rows{others}.")
        threads = thread_count(self.n_jobs)
        return nearest_rows(self.search, self._queries(Q, threads), k, threads)

    def query_radius(self, Q: Any = None, r: float = 1.0) -> tuple[Array, Array]:
        """All rows at a distance of at most ``r``: distances and row numbers, an array of each for each query."""
        r, threads = checked_radius(r, "r"), thread_count(self.n_jobs)
        distances, rows, starts = rows_within(self.search, self._queries(Q, threads), r, threads)
        bounds = starts.tolist()
        lists = list(map(slice, bounds, bounds[1:]))
        return (
            np.fromiter(map(distances.__getitem__, lists), object, len(lists)),
            np.fromiter(map(rows.__getitem__, lists), object, len(lists)),
        )
