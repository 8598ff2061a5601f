"""AutoClusterer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from nearkin.cluster.auto.groups import find_groups, neighbours_for, sparseness_of
from nearkin.columns.intake import Contents, Intake, take_in
from nearkin.columns.levels import WIDE, Leveling, fit_leveling
from nearkin.columns.scaling import share_a_unit
from nearkin.columns.targets import renumbered
from nearkin.graph.neighbors import fair_lists, lists_among
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.checks import checked_count
from nearkin.runtime.threads import serial_blas, thread_count
from nearkin.search.estimator import Recalling
from nearkin.search.index import NeighborIndex
from nearkin.search.spaces.dense import plain_space
from nearkin.supervised.auto.lessons import canonical_order
from nearkin.supervised.auto.views import Projected, Stretched, Topics, View, leading_axes

_COMPONENTS, _TOPICS = 50, 30


@dataclass(frozen=True)
class Grouping:
    """What `AutoClusterer` has learned."""

    intake: Intake
    leveling: Leveling
    views: list[View]  # whose coordinates stand side by side
    points: Array
    nearest: Array  # by row, the group that it is in or, if it is noise, nearest to
    labels: Array
    limits: Array

    def is_sound(self) -> bool:
        width = _points(self.leveling, self.views, self.intake.blank(), 1).shape[1]
        return plain_space("euclidean", width).holds(self.points, len(self.labels)) and is_array(
            self.nearest, "i8", len(self.labels)
        )


def _points(leveling: Leveling, views: list[View], contents: Contents, threads: int) -> Array:
    features = leveling.apply(contents.values, threads)
    return np.hstack([view.points(leveling, features, contents.bag) for view in views])


def _views(intake: Intake, contents: Contents, leveling: Leveling, sample: Array) -> list[View]:
    views: list[View] = [Topics("topics", leading_axes(contents.bag[sample], _TOPICS, 3)[1])] if intake.has_text else []
    factors, spreads = np.ones(leveling.width), leveling.scales[:, 1]
    if len(spreads) == leveling.width and share_a_unit(spreads):
        factors = spreads / np.median(spreads)
    factors = (factors / (np.linalg.norm(factors) * 2**0.5 if views else 1)).astype(np.float32)  # less than the text
    if leveling.width > WIDE:
        scaled = leveling.apply(contents.values[sample[:5000]], 1).scaled * factors
        return [
            *views,
            Projected("components", leading_axes(scaled - scaled.mean(axis=0), _COMPONENTS, 4)[1] * factors[:, None]),
        ]
    return [*views, Stretched("columns", factors)]


class AutoClusterer(ClusterMixin, Recalling):  # type: ignore[misc]
    """Find the groups in any table, embeddings or texts: round, curved, nested or unequal, or just one.

    A group is a part of the neighbour graph that holds together much better than it holds to the rest.

    Parameters
    ----------
    min_cluster_size : int or None
        In distinct rows. By default 25, less for small tables, and 5 for a group that lies far from all others.
    categorical
        As in `AutoClassifier`.
    recall, n_jobs
        As in `NeighborIndex`.

    Attributes
    ----------
    labels_ : array of shape (n_rows,)
        Groups are numbered by their first rows. Noise, which is far sparser than its nearest group, is -1.
    n_clusters_ : int

    Examples
    --------
    >>> AutoClusterer().fit_predict([[x] for x in [*range(10), *range(50, 60)]])[::5].tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        min_cluster_size: int | None = None,
        *,
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.min_cluster_size, self.categorical = min_cluster_size, categorical
        self.recall, self.n_jobs = recall, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        least = None if self.min_cluster_size is None else checked_count(self.min_cluster_size, "min_cluster_size")
        (intake, contents), threads = take_in(X, self.categorical), thread_count(self.n_jobs)
        sample = canonical_order(contents, np.random.default_rng(0))[:20_000]
        leveling = fit_leveling(contents.values, intake.is_category, sample)
        with serial_blas:
            views = _views(intake, contents, leveling, sample)
        points = _points(leveling, views, contents, threads)
        index = self._new_index(plain_space("euclidean", points.shape[1]), points)
        count = index.search.n_points
        lists, nodes = lists_among(index.search, neighbours_for(count), threads)
        if count == 1 or count <= min(len(points) / 10, 12):  # a few rows, each repeated often, are the groups
            nearest, limits, is_noise = np.arange(count), np.full(count, np.inf), np.zeros(count, np.bool_)
        else:
            nearest, limits = find_groups(lists, least)
            is_noise = sparseness_of(lists) > np.append(limits, 0)[nearest]
        nearest, is_noise = nearest[nodes], is_noise[nodes]
        kept, numbers = renumbered(nearest[~is_noise])[0], np.full(len(limits) + 1, -1)
        numbers[kept] = np.arange(len(kept))
        labels = np.where(is_noise, -1, numbers[nearest])
        return self._adopt(Grouping(intake, leveling, views, points, numbers[nearest], labels, limits[kept]), index)

    def _adopt(self, learned: Grouping, index: NeighborIndex | None = None) -> Self:
        self._index = index or self._new_index(plain_space("euclidean", learned.points.shape[1]), learned.points)
        self._learned, self.labels_, self.n_clusters_ = learned, learned.labels, len(learned.limits)
        self._note_columns(learned.intake.width, learned.intake.schema)
        return self

    def predict(self, X: Any) -> Array:
        """Each new row gets the group of the nearest fitted row, or -1 if it lies too far from its neighbours."""
        self._require_fitted()
        learned, search, threads = self._learned, self._index.search, thread_count(self.n_jobs)
        queries = _points(learned.leveling, learned.views, learned.intake.read(X, type(self).__name__), threads)
        lists = fair_lists(search, queries, max(neighbours_for(search.n_points), 1), threads)
        rows, is_fitted = lists.ends[lists.starts[:-1]], lists.distances[lists.starts[:-1]] == 0
        groups = np.where(
            sparseness_of(lists) > np.append(learned.limits, 0)[learned.nearest[rows]], -1, learned.nearest[rows]
        )
        return np.where(is_fitted, learned.labels[rows], groups)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
