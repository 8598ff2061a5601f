"""The neighbour graph as a scikit-learn transformer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from nearkin.runtime.checks import checked_choice, checked_count, checked_radius
from nearkin.runtime.threads import thread_count
from nearkin.search.estimator import IndexedEstimator
from nearkin.search.lists import nearest_rows, rows_within
from nearkin.search.spaces import Space, read_rows


@dataclass(frozen=True)
class Indexed:
    space: Space
    points: Any

    def is_sound(self) -> bool:
        return self.space.holds(self.points)


class NeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, IndexedEstimator):  # type: ignore[misc]
    """Turn rows into a sparse graph of their neighbours among the fitted rows.

    The graph suits any scikit-learn estimator with ``metric="precomputed"``. As in ``KNeighborsTransformer``,
    a fitted row is its own neighbour, and "distance" mode stores one more entry a row to make up for that.

    Parameters
    ----------
    n_neighbors : int
    mode : "distance" or "connectivity"
        Whether entries are distances (zeros are stored too) or ones.
    radius : float or None
        If given, a row's neighbours are all rows within this distance, and ``n_neighbors`` is not used.
    metric, categorical, recall, n_jobs
        As in `NeighborIndex`.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        mode: str = "distance",
        radius: float | None = None,
        metric: Any = "euclidean",
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.radius = radius
        self.metric = metric
        self.categorical = categorical
        self.recall = recall
        self.n_jobs = n_jobs

    def _entries_a_row(self) -> int:
        checked_choice(self.mode, "mode", "distance", "connectivity")
        if self.radius is not None:
            checked_radius(self.radius, "radius")
        return checked_count(self.n_neighbors, "n_neighbors") + (self.mode == "distance")

    def fit(self, X: Any, y: Any = None) -> Self:
        self._entries_a_row()
        return self._adopt(Indexed(*read_rows(X, self.metric, self.categorical).fit(thread_count(self.n_jobs))))

    def _adopt(self, learned: Indexed) -> Self:
        self._index_points(learned.space, learned.points)
        self._learned = learned
        self.n_samples_fit_ = self._n_features_out = len(self._index)
        return self

    def transform(self, X: Any) -> Any:
        """A CSR matrix of shape (n_rows, n_samples_fit_), each row's entries nearest first."""
        (queries, threads), k = self._queries(X), self._entries_a_row()
        if self.radius is not None:
            distances, rows, starts = rows_within(self._index.search, queries, float(self.radius), threads)
        elif k > self.n_samples_fit_:
            raise ValueError(f"Each row needs {k} neighbours, but only n_samples={self.n_samples_fit_} were fitted.")
        else:
            distances, rows = nearest_rows(self._index.search, queries, k, threads)
            starts = np.arange(len(rows) + 1) * k
        values = distances.ravel() if self.mode == "distance" else np.ones(rows.size)
        index_type = sparse.get_index_dtype(maxval=max(rows.size, self.n_samples_fit_))
        container = sparse.csr_array if get_config()["sparse_interface"] == "sparray" else sparse.csr_matrix
        parts = values, rows.ravel().astype(index_type), starts.astype(index_type)
        return container(parts, shape=(len(starts) - 1, self.n_samples_fit_))
