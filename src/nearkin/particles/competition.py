"""A competition from start to stop: a particle for each label, walking until the teams' ground has settled."""

from typing import NamedTuple

import numpy as np

from nearkin.graph.networks import Edges
from nearkin.particles.walk import FARTHEST, Particles, Rules, Territory, walk
from nearkin.runtime.arrays import Array

_MOST_TABLE_BYTES = 1 << 25  # past this, tables by particle mostly miss the cache
_FIRST_MOVES, _MOST_MOVES = 16, 8192  # per node
_LEAST_BUDGET, _BUDGET = 128, 1 << 24  # moves per node, and in all: the larger ends the doubling
_SWEEPS_PER_CHECK, _MOST_SWEEPS = 10, 500_000


class Stopping(NamedTuple):
    published: bool
    tolerance: float
    n_neighbors: float  # the published patience is divided by it


def line_up(
    n_nodes: int, homes: Array, teams: Array, n_teams: int, fixed_homes: bool, tables: str
) -> tuple[Territory, Particles]:
    """The state at the start. Several particles may share a home, which their teams then share too."""
    domination, fixed = np.full((n_nodes, n_teams), 1 / n_teams, np.float32), np.zeros(n_nodes, np.bool_)
    domination[homes], fixed[homes] = 0, fixed_homes
    np.add.at(domination, (homes, teams), 1)
    domination[homes] /= domination[homes].sum(axis=1, keepdims=True)
    by_team = tables == "team" or (tables == "auto" and n_nodes * len(homes) > _MOST_TABLE_BYTES)
    rows = teams if by_team else np.arange(len(homes))
    distances = np.full((n_teams if by_team else len(homes), n_nodes), min(n_nodes - 1, FARTHEST), np.uint8)
    distances[rows, homes] = 0
    particles = Particles(
        teams.astype(np.uint32),
        homes.astype(np.uint32),
        np.ones(len(homes), np.float32),
        rows.astype(np.uint32),
        distances,
    )
    return Territory(domination, np.zeros_like(domination), fixed), particles


def compete(
    edges: Edges,
    territory: Territory,
    particles: Particles,
    rules: Rules,
    stopping: Stopping,
    random: np.random.Generator,
) -> int:
    """Walk until the mean level of the nodes' leading teams stops rising. Returns the number of sweeps."""
    nodes_per_particle, done = len(territory.fixed) / len(particles.teams), 0

    def level_after(n_sweeps: int) -> float:
        nonlocal done
        walk(edges, territory, particles, rules, n_sweeps - done, random)
        done = n_sweeps
        return float(territory.domination.max(axis=1).mean(dtype=np.float64))

    if stopping.published:
        patience, record, idle = max(1, round(200 * nodes_per_particle / stopping.n_neighbors)), 0.0, 0
        while idle <= patience and done < _MOST_SWEEPS:
            level = level_after(done + _SWEEPS_PER_CHECK)
            record, idle = (level, 0) if level > record else (record, idle + 1)
        return done
    before, level = -1.0, level_after(int(np.ceil(_FIRST_MOVES * max(nodes_per_particle, 1))))
    most = np.clip(_BUDGET / len(territory.fixed), _LEAST_BUDGET, _MOST_MOVES) * nodes_per_particle
    while level - before >= stopping.tolerance and done < most:
        before, level = level, level_after(2 * done)
    return done


def overlap_of(memberships: Array) -> Array:
    """Each row's second largest share over its largest."""
    leaders = np.sort(memberships, axis=1)[:, -2:]
    return leaders[:, 0] / leaders[:, 1] if memberships.shape[1] > 1 else np.zeros(len(leaders))
