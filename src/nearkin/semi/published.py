"""The published methods' common part: one graph on the numbers as given."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from nearkin.columns.matrices import is_canonical
from nearkin.graph.interpolation import interpolated, pooled
from nearkin.graph.neighbors import usual_neighbors
from nearkin.graph.networks import Hops, fill_from_neighbours
from nearkin.graph.terrain import Labels, Terrain, labels_of, nearest_terrain, network_terrain, radius_terrain
from nearkin.graph.weights import Weighting
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_choice, checked_count, checked_radius
from nearkin.search.estimator import MetricEstimator, Recalling
from nearkin.search.index import NeighborIndex
from nearkin.search.spaces import Space, read_rows
from nearkin.semi.labeler import Labeler, Labelling, nearest_classes, settled


@dataclass(frozen=True)
class Spread:
    """What a published labeler has learned. It has either a network, or points in a space."""

    labelling: Labelling
    network: Any
    space: Space | None
    points: Any
    n_iter: int

    def is_sound(self) -> bool:
        count = len(self.labelling.given)
        if self.space is None:
            return is_canonical(self.network, count, count)
        return self.network is None and self.space.holds(self.points, count)


class Outcome(NamedTuple):
    scores: Array  # by node and class, none negative; a row of zeros takes after its neighbours
    n_iter: int


class PublishedLabeler(Labeler, Recalling, MetricEstimator):
    n_neighbors: int | None
    kind: str
    radius: float | None
    scale: str | None
    categorical: Any

    @property
    @abstractmethod
    def _weighting(self) -> Weighting: ...

    @property
    def _keeps_labels(self) -> bool:
        return False

    @abstractmethod
    def _spread(self, terrain: Terrain, labels: Labels, hops: Hops, threads: int) -> Outcome: ...

    def _k(self, index: NeighborIndex | None, n_points: int) -> int:
        if self.n_neighbors is None:
            return usual_neighbors(index, n_points)
        return checked_count(self.n_neighbors, "n_neighbors")

    def _survey(self, X: Any, threads: int) -> tuple[Terrain, int]:
        checked_choice(self.kind, "kind", "symmetric", "mutual", "radius")
        weighting = self._weighting.checked()
        if self.network:
            terrain = network_terrain(X)
            return terrain, len(terrain.nodes)
        rows = read_rows(X, self.metric, self.categorical, self.scale)
        index = self._new_index(*rows.fit(threads))
        if self.kind == "radius":
            return radius_terrain(index, checked_radius(self.radius, "radius"), weighting, threads), len(index)
        return nearest_terrain(index, self._k(index, index.search.n_points), self.kind, weighting, threads), len(index)

    def _label(self, survey: Terrain, classes: Array, codes: Array, threads: int) -> Self:
        terrain, labels = survey, labels_of(codes)
        hops = terrain.hops(labels)
        scores, n_iter = self._spread(terrain, labels, hops, threads)
        scores[hops.sources[:, 0] < 0] = 0
        fill_from_neighbours(terrain.graph, scores)
        scores, by_hops = scores[terrain.nodes], hops.sources[terrain.nodes, 0]
        if self._keeps_labels:
            scores[labels.rows] = labels.codes[:, None] == np.arange(labels.n_classes)
        table = settled(scores, labels, nearest_classes(terrain, labels, by_hops, threads), len(classes))
        labelling, index = Labelling(classes, codes, table, by_hops < 0), terrain.index
        if index is None:
            return self._adopt(Spread(labelling, terrain.in_row_order(), None, None, n_iter))
        return self._adopt(Spread(labelling, None, index.space, index.points, n_iter), index)

    def _adopt(self, learned: Spread, index: NeighborIndex | None = None) -> Self:
        if learned.space is None:
            self._note_columns(len(learned.labelling.given), None)
        else:
            self._index = index or self._new_index(learned.space, learned.points)
            self._note_columns(learned.space.n_features, learned.space.columns)
            self._pooled = pooled(self._index, learned.labelling.distributions)
        self.n_iter_ = learned.n_iter
        return self._show(learned)

    def _among_fitted(self, X: Any, threads: int) -> tuple[NeighborIndex, Any]:
        index = self._index
        return index, index.points if X is None else index.space.points(X, type(self).__name__, threads)

    def _new_rows(self, X: Any, threads: int) -> Array:
        index, weighting = self._index, self._weighting
        queries = index.space.points(X, type(self).__name__, threads)
        weighting = Weighting("gaussian") if weighting.name == "unit" else weighting
        return interpolated(index, self._pooled, queries, self._k(index, index.search.n_points), weighting, threads)
