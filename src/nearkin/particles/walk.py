"""The move of particle competition and cooperation (Breve, Zhao, Quiles, Pedrycz and Liu, 2012)."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.graph.networks import Edges
from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.lanes import bits, maximum, sum_of
from nearkin.runtime.transfers import load, prefetch, store, zeros

FARTHEST = 255  # distances are bytes
_TEAMS_AT_ONCE = 16


class Territory(NamedTuple):
    """By node. ``domination`` and ``accumulated`` have a column for each team."""

    domination: Array
    accumulated: Array
    fixed: Array  # whose domination never changes


class Particles(NamedTuple):
    teams: Array
    places: Array
    strengths: Array
    tables: Array  # for each particle, its row of `distances`
    distances: Array  # by table and node: the fewest moves known from home


class Rules(NamedTuple):
    p_greedy: float
    delta_v: float
    appeal: Array  # for each distance, its factor in a greedy move
    weighted: bool  # whether the edges' weights differ


def rules_for(edges: Edges, p_greedy: float, delta_v: float, exponent: float) -> Rules:
    appeal = ((1.0 + np.arange(FARTHEST + 1)) ** -exponent).astype(np.float32)
    return Rules(float(p_greedy), float(delta_v), appeal, bool(len(edges.weights) and np.ptp(edges.weights) > 0))


def walk(
    edges: Edges, territory: Territory, particles: Particles, rules: Rules, n_sweeps: int, random: np.random.Generator
) -> None:
    """Give every particle this many turns, in order."""
    sums = np.empty(int(np.diff(edges.starts).max()), np.float32)
    step = max(1, (1 << 23) // (len(particles.teams) * (1 + territory.domination.shape[1] // 16)))
    for done in range(0, n_sweeps, step):  # in portions, for a prompt Ctrl-C
        _sweep(edges, territory, particles, rules, min(step, n_sweeps - done), random.integers(2**63), sums)


@inlined
def _draw(sums: Array, count: int, share: float) -> int:
    """The position at this share of the running sums. Counting them takes no branch that chance would decide."""
    mark, below = np.float32(share) * sums[count - 1], 0
    for position in range(np.uint64(count - 1)):
        below += sums[position] <= mark
    return below


@inlined
def _move(
    edges: Edges,
    territory: Territory,
    particles: Particles,
    rules: Rules,
    particle: int,
    greedy: bool,
    share: float,
    sums: Array,
) -> None:
    """One turn. ``share``, from 0 to below 1, picks the target."""
    team, place = particles.teams[particle], particles.places[particle]
    levels, distances = territory.domination, particles.distances[particles.tables[particle]]
    start, count = edges.starts[place], edges.starts[place + np.uint32(1)] - edges.starts[place]
    if not count:
        return
    total = np.float32(0)
    if greedy:
        for position in range(count):
            node = edges.ends[start + position]
            pull = levels[node, team] * rules.appeal[distances[node]]
            total += pull * np.float32(edges.weights[start + position]) if rules.weighted else pull
            sums[position] = total
        greedy = bool(total > 0)
    if rules.weighted and not greedy:
        for position in range(count):
            total += np.float32(edges.weights[start + position])
            sums[position] = total
    chosen = _draw(sums, np.int64(count), share) if total > 0 else np.int64(share * count)
    target, strength = edges.ends[start + np.uint64(chosen)], particles.strengths[particle]
    territory.accumulated[target, team] += np.float32(0) if greedy else strength

    n_teams, own = levels.shape[1], levels[target, team]
    loss = np.float32(0) if territory.fixed[target] else np.float32(rules.delta_v / max(n_teams - 1, 1)) * strength
    rest = best = levels[target, team] = np.float32(0)
    rests = bests = zeros(levels, _TEAMS_AT_ONCE, 1)
    whole = n_teams - n_teams % _TEAMS_AT_ONCE
    for first in range(np.int64(target) * n_teams, np.int64(target) * n_teams + whole, _TEAMS_AT_ONCE):
        some = maximum(load(levels, first, rests) - loss, 0)
        store(levels, first, some)
        rests, bests = rests + some, maximum(bests, some)
    if whole:
        rest = sum_of(rests)
    for other in range(np.uint64(whole), np.uint64(n_teams)):
        levels[target, other] = level = max(levels[target, other] - loss, np.float32(0))
        rest, best = rest + level, max(best, level)
    # What the others lost, as the remainder to 1, so that rounding cannot build up.
    own = max(np.float32(1) - rest, own) if loss > 0 else own
    levels[target, team] = particles.strengths[particle] = own
    distances[target] = min(distances[target], distances[place] + 1)
    particles.places[particle] = target if own >= best and not bits(own < bests) else place


@kernel
def _sweep(
    edges: Edges, territory: Territory, particles: Particles, rules: Rules, n_sweeps: int, seed: Any, sums: Array
) -> None:
    state, count = np.uint64(seed), len(particles.teams)
    for _ in range(n_sweeps):
        for particle in range(count):
            state += np.uint64(0x9E3779B97F4A7C15)  # SplitMix64: one number gives the kind of move and the target
            mixed = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            greedy = np.int64(mixed >> np.uint64(40)) * 2.0**-24 < rules.p_greedy
            share = np.int64(mixed >> np.uint64(16) & np.uint64(0xFFFFFF)) * 2.0**-24
            _move(edges, territory, particles, rules, particle, greedy, share, sums)
            coming = particles.places[particle + 4 if particle + 4 < count else 0]
            prefetch(edges.ends, np.int64(edges.starts[coming]))
