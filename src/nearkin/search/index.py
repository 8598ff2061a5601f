"""The public neighbour index."""

import copy
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count, checked_radius, checked_share
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import thread_count
from nearkin.search.batches import Search
from nearkin.search.dense import DenseSearch
from nearkin.search.lists import nearest_rows, rows_within
from nearkin.search.spaces import Space, read_rows


def require_enough(k: int, n_rows: int, own: bool) -> None:
    if k > n_rows - own:
        others = f", so each has {n_rows - 1} others" if own else ""
        raise ValueError(f"k={k} is too large: the index has {n_rows} rows{others}.")


def with_recall(search: Search, recall: float, seed: int = 0) -> Search:
    if recall == 1 or not isinstance(search, DenseSearch):
        return search
    from nearkin.search.approximate import ApproximateSearch

    return ApproximateSearch(search, recall, seed)


class NeighborIndex:
    """Nearest neighbours, ordered by (distance, row number). They are exact unless ``recall`` is below 1.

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
        The share of the true neighbours that the lists must hold on average. Below 1, many wide rows under a
        Euclidean or angular metric are searched approximately; others, and any radius, exactly all the same.
    categorical : list of names or positions
        Columns of numbers that are category codes. Text columns are categories anyway.
    feature_weights : array of shape (n_columns,)
        Factors for the columns' terms of the distance.
    random_state : int, generator or None
        For the samples of an approximate search.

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
        random_state: Any = 0,
    ) -> None:
        space, points = read_rows(X, metric, categorical).fit(thread_count(n_jobs), feature_weights)
        self._build(space, points, n_jobs, recall, 0 if recall == 1 else int(generator(random_state).integers(2**31)))

    @classmethod
    def from_points(cls, space: Space, points: Any, n_jobs: int | None, recall: float = 1.0) -> Self:
        """An index over points that a `Space` has made and that nobody will change."""
        index = cls.__new__(cls)
        index._build(space, points, n_jobs, recall, 0)
        return index

    def _build(self, space: Space, points: Any, n_jobs: int | None, recall: float, seed: int) -> None:
        self.space, self.points, self.n_jobs, self._seed = space, points, n_jobs, seed
        self.recall = checked_share(recall, "recall", "(]")
        self.search = with_recall(space.search(points, thread_count(n_jobs)), self.recall, seed)
        self._kept: Array | None = None

    @property
    def measured_recall(self) -> float:
        """For the latest query, as exact answers to a sample showed it. 1 if the search was exact."""
        return self.search.measured_recall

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
    def __getstate__(self) -> tuple[Any, ...]:
        return self._kept, self.space, self.points, self.n_jobs, self.recall, self._seed

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._build(*state[1:])
        if state[0] is not None:
            self.__dict__.update(self.restricted(state[0]).__dict__)

    def _queries(self, Q: Any, threads: int) -> Any:
        return None if Q is None else self.space.points(Q, "NeighborIndex", threads)

    def query(self, Q: Any = None, k: int = 5) -> tuple[Array, Array]:
        """The ``k`` nearest rows to each row of ``Q``: float64 distances and row numbers, both (n_queries, k).

        ``Q=None`` asks about each indexed row, leaving out that row itself but not its copies.
        """
        require_enough(k := checked_count(k, "k"), len(self), Q is None)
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
