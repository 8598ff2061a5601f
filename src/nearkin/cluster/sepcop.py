"""The estimator for SEP/COP."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from nearkin.cluster.cop import partition_of
from nearkin.cluster.hierarchy import as_coordinates, linkage_of, read_coordinates
from nearkin.cluster.sep import dendrogram_of
from nearkin.columns.schema import Schema
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.checks import checked_choice, checked_count
from nearkin.runtime.threads import thread_count
from nearkin.search.estimator import Estimator
from nearkin.search.index import NeighborIndex
from nearkin.search.lists import nearest_rows
from nearkin.search.spaces.dense import plain_space


@dataclass(frozen=True)
class Cut:
    """What `SEPCOP` has learned."""

    schema: Schema
    points: Array
    tree: Array
    labels: Array
    nodes: Array
    cop: float

    def is_sound(self) -> bool:
        count = len(self.labels)
        return (
            is_array(self.points, "f8", count, len(self.schema.kinds))
            and count > 0
            and bool(np.isfinite(self.points).all())
        )


class SEPCOP(ClusterMixin, Estimator):  # type: ignore[misc]
    """The partition of a hierarchy with the least COP index (Gurrutxaga and others, 2010).

    It suits compact groups that lie apart. It shatters curved ones and cannot answer "one group": see `AutoClusterer`.

    Parameters
    ----------
    linkage : "ward", "single", "average" or "complete"
    min_cluster_size : int
        Rows in smaller clusters get -1. This is our addition.
    n_jobs : int or None
        As in `NeighborIndex`.

    Attributes
    ----------
    labels_ : array of shape (n_rows,)
    n_clusters_ : int
    tree_ : array of shape (n_rows - 1, 4)
        SciPy's linkage matrix.
    nodes_ : array of shape (n_clusters,)
        Each cluster's node in it.
    cop_ : float

    Examples
    --------
    >>> SEPCOP("single").fit_predict([[0], [1], [3], [10], [12], [30]]).tolist()
    [0, 0, 0, 1, 1, 2]
    """

    def __init__(self, linkage: str = "ward", *, min_cluster_size: int = 1, n_jobs: int | None = None) -> None:
        self.linkage, self.min_cluster_size, self.n_jobs = linkage, min_cluster_size, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        method = checked_choice(self.linkage, "linkage", "ward", "single", "average", "complete")
        least, threads = checked_count(self.min_cluster_size, "min_cluster_size"), thread_count(self.n_jobs)
        coordinates = read_coordinates(X)
        tree = linkage_of(coordinates, method, threads)
        partition = partition_of(dendrogram_of(tree[:, :2]), coordinates, least, threads)
        return self._adopt(Cut(coordinates.schema, coordinates.points, tree, *partition))

    def _adopt(self, learned: Cut) -> Self:
        self._learned, self.labels_, self.tree_, self.nodes_ = learned, learned.labels, learned.tree, learned.nodes
        self.cop_, self.n_clusters_, width = learned.cop, len(learned.nodes), learned.points.shape[1]
        self._index = NeighborIndex.from_points(plain_space("euclidean", width), learned.points, self.n_jobs)
        self._note_columns(width, learned.schema)
        return self

    def predict(self, X: Any) -> Array:
        """Each new row gets the cluster of the nearest fitted row."""
        self._require_fitted()
        schema = self._learned.schema
        queries = as_coordinates(schema, schema.encode(X, type(self).__name__)).points
        return self.labels_[nearest_rows(self._index.search, queries, 1, thread_count(self.n_jobs))[1][:, 0]]
