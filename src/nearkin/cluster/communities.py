"""Communities by particle competition without labels (after Quiles, Zhao, Alonso and Romero, 2008)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.base import ClusterMixin

from nearkin.cluster.contests import find_communities, modularity
from nearkin.columns.schema import Schema
from nearkin.columns.targets import renumbered
from nearkin.graph.neighbors import usual_neighbors
from nearkin.graph.networks import edges_of
from nearkin.graph.terrain import nearest_terrain, network_terrain
from nearkin.graph.weights import Weighting
from nearkin.particles.competition import overlap_of
from nearkin.particles.walk import rules_for
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.checks import checked_count, checked_share
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import chunks, map_threads, thread_count
from nearkin.search.estimator import MetricEstimator, with_network_tags
from nearkin.search.index import NeighborIndex
from nearkin.search.spaces import read_rows

_MOST_CELLS = 1 << 27  # nodes times teams


@dataclass(frozen=True)
class Communities:
    """What `ParticleCommunities` has learned."""

    labels: Array
    memberships: Array
    modularity: float
    width: int
    schema: Schema | None

    def is_sound(self) -> bool:
        return is_array(self.memberships, "f8", len(self.labels), None)


class ParticleCommunities(ClusterMixin, MetricEstimator):  # type: ignore[misc]
    """The communities of a network, or of a table's neighbour graph, as the ground that teams of particles hold.

    The moves are those of `ParticleCompetition`, without labels or distance tables. Starting with too many teams and
    merging them by modularity is ours.

    Parameters
    ----------
    n_communities : int or None
        By default, as many as modularity favours, up to 64, and one more for each component that no team reaches.
        With a number given, the nodes of such components get -1.
    n_runs : int
        Restarts, of which the one with the highest modularity is kept.
    n_moves : int
        For each node, in each of a run's three contests.
    network, n_neighbors, p_greedy, delta_v, random_state, metric, scale, categorical, recall, n_jobs
        As in `ParticleCompetition`.

    Attributes
    ----------
    labels_ : array of shape (n_rows,)
    memberships_ : array of shape (n_rows, n_teams)
        Each team's share of the visits to the node and its neighbours.
        Unreached components have no column, and even shares.
    overlap_ : array of shape (n_rows,)
    n_clusters_ : int
    modularity_ : float
    """

    def __init__(
        self,
        n_communities: int | None = None,
        *,
        network: bool = False,
        n_neighbors: int | None = None,
        n_runs: int = 8,
        n_moves: int = 100,
        p_greedy: float = 0.5,
        delta_v: float = 0.3,
        random_state: Any = 0,
        metric: Any = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_communities, self.network, self.n_neighbors = n_communities, network, n_neighbors
        self.n_runs, self.n_moves, self.p_greedy, self.delta_v = n_runs, n_moves, p_greedy, delta_v
        self.random_state, self.metric, self.scale = random_state, metric, scale
        self.categorical, self.recall, self.n_jobs = categorical, recall, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        threads, moves = thread_count(self.n_jobs), checked_count(self.n_moves, "n_moves")
        wanted = None if self.n_communities is None else checked_count(self.n_communities, "n_communities")
        if self.network:
            terrain = network_terrain(X)
            width, schema = terrain.n_nodes, None
        else:
            index = NeighborIndex.from_points(
                *read_rows(X, self.metric, self.categorical, self.scale).fit(threads), self.n_jobs, self.recall
            )
            k = (
                usual_neighbors(index, index.search.n_points)
                if self.n_neighbors is None
                else checked_count(self.n_neighbors, "n_neighbors")
            )
            terrain, width, schema = (
                nearest_terrain(index, k, "symmetric", Weighting(), threads),
                index.space.n_features,
                index.space.columns,
            )
        graph, linked = terrain.graph, max(int(np.count_nonzero(np.diff(terrain.graph.indptr))), 1)
        if wanted and wanted > (most := min(linked, 1000, _MOST_CELLS // (2 * terrain.n_nodes))):
            raise ValueError(f"n_communities={wanted} is too many: these {len(terrain.nodes):,} rows allow {most:,}.")
        rules = rules_for(
            edges_of(graph), checked_share(self.p_greedy, "p_greedy"), checked_share(self.delta_v, "delta_v", "(]"), 0
        )
        seeds = generator(self.random_state).integers(2**63, size=checked_count(self.n_runs, "n_runs")).tolist()
        labels, visits = (
            np.full(terrain.n_nodes, -1 if terrain.n_nodes > 1 else 0),
            np.zeros((terrain.n_nodes, 1), np.float32),
        )
        if graph.nnz:
            best = -np.inf
            for part in chunks(len(seeds), threads):
                for run in map_threads(
                    lambda seed: find_communities(graph, wanted, rules, moves, np.random.default_rng(seed)),
                    seeds[part],
                    threads,
                ):
                    if (score := modularity(graph, run[0])) > best:
                        best, (labels, visits) = score, run
        return self._adopt(Communities(*_finished(graph, terrain.nodes, labels, visits, wanted), width, schema))

    def _adopt(self, learned: Communities) -> Self:
        self._learned, self.labels_, self.memberships_ = learned, learned.labels, learned.memberships
        self.overlap_, self.modularity_ = overlap_of(learned.memberships), learned.modularity
        self.n_clusters_ = int(learned.labels.max()) + 1
        self._note_columns(learned.width, learned.schema)
        return self

    def __sklearn_tags__(self) -> Any:
        return with_network_tags(super().__sklearn_tags__(), self.network)


def _finished(graph: Any, nodes: Array, labels: Array, visits: Array, wanted: int | None) -> tuple[Array, Array, float]:
    """By row: the labels, in the order of their first rows, and the memberships; and the modularity."""
    held, memberships = labels >= 0, visits / (visits.sum(axis=1, keepdims=True, dtype=np.float64) + 1e-300)
    memberships += graph @ memberships / (graph.sum(axis=1)[:, None] + 1e-300)
    memberships[held, labels[held]] = memberships[held].max(axis=1) + 1e-9  # the label leads
    order = renumbered(labels[nodes][held[nodes]])[0] if held.any() else np.zeros(1, np.int64)
    memberships, labels = memberships[:, order] + 1e-300, np.append(np.argsort(order), -1)[labels]
    if wanted is None and not held.all():
        labels[~held] = labels.max() + 1 + renumbered(connected_components(graph, directed=False)[1][~held])[1]
    return labels[nodes], (memberships / memberships.sum(axis=1, keepdims=True))[nodes], modularity(graph, labels)
