"""The estimator for particle competition and cooperation."""

from typing import Any

import numpy as np
from scipy import sparse

from nearkin.graph.diffusion import Diffusion, steps_to_cover
from nearkin.graph.neighbors import lists_among
from nearkin.graph.networks import Hops, edges_of, fill_from_neighbours
from nearkin.graph.terrain import Labels, Terrain
from nearkin.graph.weights import Weighting
from nearkin.particles.competition import Stopping, compete, line_up
from nearkin.particles.walk import rules_for
from nearkin.runtime.arrays import Array, grouped
from nearkin.runtime.checks import checked_choice, checked_count, checked_radius, checked_share
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import map_threads
from nearkin.semi.published import Outcome, PublishedLabeler


class ParticleCompetition(PublishedLabeler):
    """Teams of particles, one from each label, compete for the rows (Breve, Zhao, Quiles, Pedrycz and Liu, 2012).

    Parameters
    ----------
    relabel : bool
        The form for wrong labels: rows with the same label are joined, and labelled rows can be won over.
    p_greedy : float
        The share of moves that prefer near nodes which the team holds; the others are random.
    delta_v : float
        How much one visit changes a node's domination.
    exponent : float
        How strongly greedy moves keep to home.
    distance_tables : "auto", "particle" or "team"
        "auto" gives each particle a table as long as they all fit 32 MB, and else each team.
    stopping : "doubling" or "published"
        "doubling" ends when twice the moves have raised the mean domination by less than ``tol``,
        or past both 128 moves a node and 16 million in all.
    output : "accumulated" or "domination"
        The accumulated domination is a soft membership. The final domination is near 0 or 1 even on a border.
    smoothing : int or None
        How often the output is averaged over each node's neighbours. By default, as often as keeps the
        classes distinct, up to 16 times, 32 with ``relabel``, and more where rows lie many edges from the labels.
    n_runs : int
        Independent runs, shared among threads and averaged.
    random_state : int, generator or None

    The other parameters and the attributes are those of `HarmonicPropagation`; ``n_iter_`` counts sweeps.
    The published method has ``delta_v=0.1, stopping="published", output="domination", smoothing=0``.
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        relabel: bool = False,
        p_greedy: float = 0.5,
        delta_v: float = 0.2,
        exponent: float = 2,
        distance_tables: str = "auto",
        stopping: str = "doubling",
        tol: float = 0.01,
        output: str = "accumulated",
        smoothing: int | None = None,
        n_runs: int = 1,
        random_state: Any = 0,
        kind: str = "symmetric",
        radius: float | None = None,
        network: bool = False,
        unlabeled: Any = "auto",
        metric: Any = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.relabel = n_neighbors, relabel
        self.p_greedy, self.delta_v, self.exponent, self.distance_tables = p_greedy, delta_v, exponent, distance_tables
        self.stopping, self.tol, self.output, self.smoothing = stopping, tol, output, smoothing
        self.n_runs, self.random_state, self.kind, self.radius = n_runs, random_state, kind, radius
        self.network, self.unlabeled = network, unlabeled
        self.metric, self.scale, self.categorical = metric, scale, categorical
        self.recall, self.n_jobs = recall, n_jobs

    @property
    def _keeps_labels(self) -> bool:
        return not self.relabel

    @property
    def _weighting(self) -> Weighting:
        return Weighting("gaussian")  # for smoothing and for new rows; the walk takes a table's edges as equal

    def _spread(self, terrain: Terrain, labels: Labels, hops: Hops, threads: int) -> Outcome:
        checked_choice(self.distance_tables, "distance_tables", "auto", "particle", "team")
        checked_choice(self.stopping, "stopping", "doubling", "published")
        checked_choice(self.output, "output", "accumulated", "domination")
        if self.smoothing:
            checked_count(self.smoothing, "smoothing, unless None or 0,")
        k, random, homes = (
            self._k(terrain.index, terrain.n_nodes),
            generator(self.random_state),
            terrain.nodes[labels.rows],
        )
        graph = with_team_edges(terrain, labels, k, threads) if self.relabel else terrain.graph
        edges = edges_of(graph if self.network else graph > 0)
        rules = rules_for(
            edges,
            checked_share(self.p_greedy, "p_greedy"),
            checked_share(self.delta_v, "delta_v", "(]"),
            checked_radius(self.exponent, "exponent"),
        )
        stopping = Stopping(self.stopping == "published", checked_share(self.tol, "tol"), k)

        def run(seed: int) -> Outcome:
            territory, particles = line_up(
                terrain.n_nodes, homes, labels.codes, labels.n_classes, not self.relabel, self.distance_tables
            )
            sweeps = compete(edges, territory, particles, rules, stopping, np.random.default_rng(seed))
            table = territory.accumulated if self.output == "accumulated" else territory.domination
            table[~territory.accumulated.any(axis=1) & (np.ptp(territory.domination, axis=1) == 0)] = 0  # unvisited
            held = territory.fixed | ((hops.counts[:, 0] == 0) & ~table.any(axis=1))
            table[held] = territory.domination[held] if labels.n_classes > 1 else 1
            return Outcome(table / np.maximum(table.sum(axis=1, keepdims=True), 1e-30), sweeps)

        runs = map_threads(run, random.integers(2**63, size=checked_count(self.n_runs, "n_runs")).tolist(), threads)
        scores = np.array([outcome.scores for outcome in runs]).mean(axis=0, dtype=np.float64)
        if self.smoothing != 0:
            fill_from_neighbours(terrain.graph, scores)
            most = (32 if self.relabel else 16) + (steps_to_cover(hops) - 100) // 2
            scores = _smoothed(Diffusion(terrain.graph, threads), scores, self.smoothing, most)
        return Outcome(scores, max(outcome.n_iter for outcome in runs))


def _smoothed(diffusion: Diffusion, scores: Array, steps: int | None, most: int) -> Array:
    """Averaged over the neighbours so many times or, for None, twice as often until that would blur the classes."""

    def averaged(table: Array, count: int) -> Array:
        means = diffusion.filtered(table, [lambda x: x**count], 1e-6, 64 + 8 * round(count**0.5))[0]
        return np.where(means.sum(axis=1, keepdims=True) > 1e-3, np.maximum(means, 0), table)  # else it has no edge

    if steps:
        return averaged(scores, steps)
    done = 0
    while done < most:
        smoother = averaged(scores, count := max(done, 1))
        if done and smoother.var(axis=0).sum() < 0.75 * scores.var(axis=0).sum():
            break
        scores, done = smoother, done + count
    return scores


def with_team_edges(terrain: Terrain, labels: Labels, k: int, threads: int) -> Any:
    """The graph in which each labelled node is also joined to its k nearest with the same label.

    Without all distances, as in a network, those are the next k in its order.
    """
    starts, ends, index = [], [], terrain.full_index
    for members in grouped(labels.codes):
        rows = labels.rows[members]
        if index is None:
            others = np.arange(1, min(k, len(rows) - 1) + 1)
            starts.append(np.repeat(rows, len(others)))
            ends.append(rows[(np.arange(len(rows))[:, None] + others).ravel() % len(rows)])
        else:
            lists, points = lists_among(index.space.search_among(index.points, rows, threads), k, threads)
            rows = rows[np.unique(points, return_index=True)[1]]
            starts.append(np.repeat(rows, np.diff(lists.starts)))
            ends.append(rows[lists.ends])
    pairs = terrain.nodes[np.concatenate(starts)], terrain.nodes[np.concatenate(ends)]
    teams = sparse.csr_array((np.ones(len(pairs[0])), pairs), terrain.graph.shape)
    return terrain.graph.maximum((teams + teams.T) > 0)
