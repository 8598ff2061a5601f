"""The estimator for particle competition and cooperation."""

from typing import Any

import numpy as np
from scipy import sparse

from nearkin.graph.diffusion import Diffusion
from nearkin.graph.neighbors import fair_lists
from nearkin.graph.networks import Hops, edges_of
from nearkin.particles.competition import Stopping, compete, line_up
from nearkin.particles.walk import rules_for
from nearkin.runtime.arrays import grouped
from nearkin.runtime.checks import checked_count, checked_radius, checked_share
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import map_threads
from nearkin.semi.published import Outcome, PublishedLabeler
from nearkin.semi.terrain import Labels, Terrain

_CHOICES = {
    "distance_tables": ("auto", "particle", "team"),
    "stopping": ("doubling", "published"),
    "output": ("accumulated", "domination"),
}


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
        "doubling" ends when twice the moves have raised the mean domination by less than ``tol``.
    output : "accumulated" or "domination"
        The accumulated domination is a soft membership. The final domination is near 0 or 1 even on a border.
    smoothing : int or None
        How often the output is averaged over each node's neighbours. By default 3, or 10 with ``relabel``.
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
        delta_v: float = 0.35,
        exponent: float = 2,
        distance_tables: str = "auto",
        stopping: str = "doubling",
        tol: float = 0.003,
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
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.relabel = n_neighbors, relabel
        self.p_greedy, self.delta_v, self.exponent, self.distance_tables = p_greedy, delta_v, exponent, distance_tables
        self.stopping, self.tol, self.output, self.smoothing = stopping, tol, output, smoothing
        self.n_runs, self.random_state, self.kind, self.radius = n_runs, random_state, kind, radius
        self.network, self.unlabeled = network, unlabeled
        self.metric, self.scale, self.categorical, self.n_jobs = metric, scale, categorical, n_jobs

    @property
    def _keeps_labels(self) -> bool:
        return not self.relabel

    def _spread(self, terrain: Terrain, labels: Labels, hops: Hops, threads: int) -> Outcome:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        smoothing = (10 if self.relabel else 3) if self.smoothing is None else self.smoothing
        smoothing = smoothing and checked_count(smoothing, "smoothing, unless None or 0,")
        k, random, homes = self._k(terrain.n_nodes), generator(self.random_state), terrain.nodes[labels.rows]
        edges = edges_of(with_team_edges(terrain, labels, k, threads) if self.relabel else terrain.graph)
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
        if smoothing:
            smoothed = Diffusion(terrain.graph, threads).filtered(scores, [lambda x: x**smoothing], 1e-12)[0]
            scores = np.where(smoothed.sum(axis=1, keepdims=True) > 1e-9, np.maximum(smoothed, 0), scores)
        return Outcome(scores, max(outcome.n_iter for outcome in runs))


def with_team_edges(terrain: Terrain, labels: Labels, k: int, threads: int) -> Any:
    """The graph in which each labelled node is also joined to its k nearest with the same label.

    In a network, which has no distances, those are the next k in its order.
    """
    starts, ends, index = [], [], terrain.index
    for members in grouped(labels.codes):
        rows = labels.rows[members]
        if index is None:
            others = np.arange(1, min(k, len(rows) - 1) + 1)
            starts.append(np.repeat(rows, len(others)))
            ends.append(rows[(np.arange(len(rows))[:, None] + others).ravel() % len(rows)])
        else:
            search = index.space.search_among(index.points, rows, threads)
            lists = fair_lists(search, None, k, threads)
            starts.append(np.repeat(rows[search.copies.firsts()], np.diff(lists.starts)))
            ends.append(rows[lists.ends])
    pairs = terrain.nodes[np.concatenate(starts)], terrain.nodes[np.concatenate(ends)]
    teams = sparse.csr_array((np.ones(len(pairs[0])), pairs), terrain.graph.shape)
    return terrain.graph.maximum((teams + teams.T) > 0)
