"""Particle competition in a sliding window (Breve and Zhao, 2012)."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.columns.targets import UNLABELLED
from nearkin.graph.interpolation import interpolated, pooled
from nearkin.graph.neighbors import joined, lists_among
from nearkin.graph.networks import edges_of
from nearkin.graph.weights import Weighting
from nearkin.particles.competition import line_up
from nearkin.particles.walk import Particles, rules_for, walk
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.checks import checked_choice, checked_count, checked_share
from nearkin.runtime.randomness import generator
from nearkin.stream.batches import MetricEngine, empty
from nearkin.stream.estimator import StreamClassifier

MOST_UNCLAIMED = 100_000


@dataclass(kw_only=True)
class ParticleEngine(MetricEngine):
    USUAL_BATCH = LARGEST_BATCH = 100

    window: int
    max_particles: int
    n_neighbors: int
    n_moves: int
    p_greedy: float
    delta_v: float
    anchored: bool
    output: str
    seed: int
    clock: int = 0
    codes: Array = empty(dtype=np.int32)  # this and the next two are by row of the window
    domination: Array = empty(0, dtype=np.float32)
    accumulated: Array = empty(0, dtype=np.float32)
    teams: Array = empty(dtype=np.int32)  # this and the next two are by particle, oldest first
    places: Array = empty(dtype=np.int64)  # rows of the window
    strengths: Array = empty(dtype=np.float32)
    unclaimed: Array = empty(dtype=np.int32)  # the classes of rows that have left
    n_lost: int = 0

    def is_sound(self) -> bool:
        count = len(self.rows)
        return bool(
            super().is_sound()
            and all(
                is_array(table, "f4", count, self.domination.shape[1]) for table in (self.domination, self.accumulated)
            )
            and self.are_codes(self.codes, count, -1)
            and self.are_codes(self.unclaimed, None, -1)
            and self.are_codes(self.teams, len(self.places))
            and is_array(self.strengths, "f4", len(self.places))
            and is_array(self.places, "i8", None)
            and ((self.places >= 0) & (self.places < count)).all()
            and self.domination.shape[1] <= self.known_classes
            and self.n_neighbors > 0
        )

    @property
    def is_ready(self) -> bool:
        return self.domination.shape[1] > 0

    def memberships(self) -> Array:
        """By row of the window. A label stands, and where no particle has been, the domination does."""
        table = self.domination.astype(np.float64)
        if self.output == "accumulated":
            table = np.where((self.codes < 0)[:, None], self.accumulated + 1e-6 * table, table)
        return table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300)

    def holdings(self) -> Array:
        """The class that each row of the window holds."""
        held = self.memberships().argmax(axis=1) if self.is_ready else UNLABELLED
        return np.where(self.codes < 0, held, self.codes).astype(np.int32)

    def scores(self, rows: Array) -> Array:
        table = pooled(self._index, self.memberships())
        return interpolated(self._index, table, self.queries(rows), self.n_neighbors, Weighting("gaussian"), 1)

    def absorb(self, rows: Array, codes: Array) -> None:
        leaving = min(max(len(self.rows) + len(rows) - self.window, 0), len(self.rows))
        unclaimed = np.append(self.unclaimed, self.holdings()[:leaving])
        self.unclaimed, self.n_lost = unclaimed[-MOST_UNCLAIMED:], self.n_lost + max(len(unclaimed) - MOST_UNCLAIMED, 0)
        n_teams, was_ready = self.known_classes, self.is_ready
        growth = (0, len(rows)), (0, n_teams - self.domination.shape[1])
        self.domination, self.accumulated = (
            np.pad(table[leaving:], growth) for table in (self.domination, self.accumulated)
        )
        self.domination[-len(rows) if was_ready else 0 :] = 1 / max(n_teams, 1)
        self.rows, self.codes = np.vstack([self.rows[leaving:], rows]), np.append(self.codes[leaving:], codes)
        self._index, self.clock = self.indexed(self.rows), self.clock + len(rows)
        born = len(self.rows) - len(rows) + np.flatnonzero(codes >= 0)
        self.teams = np.append(self.teams, self.codes[born])[-self.max_particles :]
        self.places = np.append(self.places - leaving, born)[-self.max_particles :]
        self.strengths = np.append(self.strengths, np.ones(len(born), np.float32))[-self.max_particles :]
        if n_teams:
            self._compete(np.random.default_rng([self.seed, self.clock]), len(rows))

    def _compete(self, random: np.random.Generator, n_new: int) -> None:
        lists, nodes = lists_among(self._index.search, self.n_neighbors, 1)
        graph, labelled, n_teams = (
            joined(lists, "symmetric", Weighting()),
            np.flatnonzero(self.codes >= 0),
            self.known_classes,
        )
        firsts = np.unique(nodes, return_index=True)[1]
        territory, _ = line_up(len(firsts), nodes[labelled], self.codes[labelled], n_teams, True, "team")
        territory.domination[~territory.fixed] = self.domination[firsts[~territory.fixed]]
        homeless, distances = self.places < 0, np.zeros((n_teams, len(firsts)), np.uint8)
        if self.anchored:  # a particle ends with its home, and sets out from there for each batch
            self.teams, self.places, self.strengths = (
                array[~homeless] for array in (self.teams, self.places, self.strengths)
            )
            distances[:] = 255
            distances[self.codes[labelled], nodes[labelled]] = 0
        else:
            self.places[homeless] = random.integers(len(nodes), size=homeless.sum())
            self.strengths[homeless] = self.domination[self.places[homeless], self.teams[homeless]]
        if len(self.teams) and graph.nnz:
            teams, edges = self.teams.astype(np.uint32), edges_of(graph)
            particles = Particles(teams, nodes[self.places].astype(np.uint32), self.strengths.copy(), teams, distances)
            rules = rules_for(edges, self.p_greedy, self.delta_v, 2 * self.anchored)
            walk(edges, territory, particles, rules, max(self.n_moves * n_new // len(teams), 1), random)
            if not self.anchored:
                self.places, self.strengths = firsts[particles.places], particles.strengths
        visits = territory.accumulated / np.maximum(territory.accumulated.sum(axis=1, keepdims=True), np.float32(1e-30))
        self.domination, self.accumulated = territory.domination[nodes], self.accumulated + visits[nodes]


class ParticleStream(StreamClassifier):
    """Label a drifting stream that has few labels: particles compete on the graph of its latest rows.

    `pop_labels` gives the published output, the class that each row held when it left the window. `predict` answers
    at once, from the window's rows. The published method has ``window=1000, anchored=False, output="domination",
    n_neighbors=5, n_moves=1000``.

    Parameters
    ----------
    window : int
        The rows that are kept, labelled or not.
    max_particles : int
        Each label makes a particle, and the oldest go.
    n_moves : int
        For each new row.
    anchored : bool
        Whether particles keep to the labels in the window, by distance tables and by starting each batch at home.
    output : "accumulated" or "domination"
        A row's visits over all its time in the window, or its domination at the end.
    batch_size : int or None
        By default 100, but a call with 20 to 100 rows is a batch.
    n_neighbors, p_greedy, delta_v, random_state, metric, scale, categorical
        As in `ParticleCompetition`.
    """

    def __init__(
        self,
        window: int = 400,
        *,
        max_particles: int = 100,
        n_neighbors: int = 15,
        n_moves: int = 300,
        p_greedy: float = 0.5,
        delta_v: float = 0.1,
        anchored: bool = True,
        output: str = "accumulated",
        batch_size: int | None = None,
        random_state: Any = 0,
        metric: str = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
    ) -> None:
        self.window, self.max_particles, self.n_neighbors, self.n_moves = window, max_particles, n_neighbors, n_moves
        self.p_greedy, self.delta_v, self.anchored, self.output = p_greedy, delta_v, anchored, output
        self.batch_size, self.random_state = batch_size, random_state
        self.metric, self.scale, self.categorical = metric, scale, categorical

    def _new_engine(self) -> ParticleEngine:
        counts: dict[str, Any] = {
            name: checked_count(getattr(self, name), name)
            for name in ("window", "max_particles", "n_neighbors", "n_moves")
        }
        engine = ParticleEngine(
            **counts,
            p_greedy=checked_share(self.p_greedy, "p_greedy"),
            delta_v=checked_share(self.delta_v, "delta_v", "(]"),
            anchored=bool(self.anchored),
            output=checked_choice(self.output, "output", "accumulated", "domination"),
            seed=int(generator(self.random_state).integers(2**62)),
            batch_size=self.batch_size,
            metric=self.metric,
            scale=self.scale,
        )
        if self.window < (batch := engine.batch_size or engine.USUAL_BATCH):
            raise ValueError(f"window={self.window} cannot hold a batch of {batch}: raise it, or give a batch_size.")
        return engine

    def _as_labels(self, codes: Array) -> Array:
        labels = self._learned.labels
        return (labels if (codes >= 0).all() else np.append(labels.astype(object), np.array([None])))[codes]

    def pop_labels(self) -> Array:
        """The labels of the rows that have left the window since the last call, in order; None before any label.

        At most 100,000 wait.
        """
        engine = self._engine
        if engine.n_lost:
            warnings.warn(
                f"The labels of {engine.n_lost:,} earlier rows were dropped: call pop_labels more often.", stacklevel=2
            )
        codes, engine.unclaimed, engine.n_lost = engine.unclaimed, engine.unclaimed[:0], 0
        return self._as_labels(codes)

    @property
    def window_labels_(self) -> Array:
        """The labels that the rows which have not left hold just now. At the end of a stream, they complete it."""
        engine = copy.copy(self._engine)
        engine.unclaimed = engine.unclaimed[:0]
        if len(engine.waiting_codes):
            engine.absorb(engine.waiting_rows, engine.waiting_codes)
        return self._as_labels(np.append(engine.unclaimed, engine.holdings()))
