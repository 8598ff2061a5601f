"""Particle competition without labels, and modularity, which judges it."""

from math import isqrt
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from nearkin.columns.bags import one_hot
from nearkin.graph.networks import by_majority, edges_of, nearest_sources
from nearkin.particles.walk import Particles, Rules, Territory, walk
from nearkin.runtime.arrays import Array

_MOST_TEAMS = 64  # at the start, unless more communities are asked for


def _shares_between(graph: Any, labels: Array) -> Array:
    """The share of all weight that lies between each two communities."""
    members = one_hot(labels, labels.max() + 1)
    return (members.T @ graph @ members).toarray() / max(graph.sum(), 1e-300)


def modularity(graph: Any, labels: Array) -> float:
    """A node labelled -1 counts as a community of its own."""
    labels = np.where(labels < 0, labels.max() + 1 + np.arange(len(labels)), labels)
    inside = graph.data[np.repeat(labels, np.diff(graph.indptr)) == labels[graph.indices]].sum()
    volumes, total = np.bincount(labels, graph.sum(axis=1)), max(graph.sum(), 1e-300)
    return float(inside / total - np.square(volumes / total).sum())


def _merged(graph: Any, labels: Array, wanted: int | None) -> Array:
    """Join the two communities that gain most modularity, down to the number wanted or for as long as any gain."""
    between = _shares_between(graph, labels)
    gains, names = between - np.outer(between.sum(axis=1), between.sum(axis=1)), np.arange(len(between))
    np.fill_diagonal(gains, -np.inf)
    for _ in range(len(names) - (wanted or 1)):
        kept, gone = np.unravel_index(gains.argmax(), gains.shape)
        if wanted is None and gains[kept, gone] <= 0:
            break
        gains[kept] = gains[:, kept] = gains[kept] + gains[gone]
        gains[gone] = gains[:, gone] = -np.inf
        names[names == gone] = kept
    return _compact(np.append(names, -1)[labels])


def _compact(labels: Array) -> Array:
    return np.unique(np.append(labels, -1), return_inverse=True)[1][:-1] - 1


def _contest(graph: Any, labels: Array, rules: Rules, moves: int, random: np.random.Generator) -> Array:
    """Each team starts on its ground, with particles by its size. Returns the visits; zeros where there were none."""
    n_teams, held = labels.max() + 1, np.flatnonzero(labels >= 0)
    domination = np.full((len(labels), n_teams), 0.5 / n_teams, np.float32)
    domination[held, labels[held]] += 0.5
    domination[labels < 0] = 1 / n_teams
    order = random.permutation(held)
    places = np.union1d(order[np.unique(labels[order], return_index=True)[1]], order[: len(order) // 200]).astype(
        np.uint32
    )
    tables = np.zeros(len(places), np.uint32), np.zeros((1, len(labels)), np.uint8)  # none, in effect
    particles = Particles(labels[places].astype(np.uint32), places, np.ones(len(places), np.float32), *tables)
    territory = Territory(domination, np.zeros_like(domination), np.zeros(len(labels), np.bool_))
    for _ in range(2):  # the first half only settles the borders
        territory.accumulated[:] = 0
        walk(edges_of(graph), territory, particles, rules, -(-moves * len(held) // (2 * len(places))), random)
    return territory.accumulated


def _holders(graph: Any, visits: Array, before: Array) -> Array:
    """By the most visits, and then by the neighbours' majority, unless that would wipe out a team."""
    visited = np.where(visits.any(axis=1), visits.argmax(axis=1), before)
    labels = by_majority(graph, visited, 2)
    return labels if labels.max() == before.max() and np.bincount(labels + 1)[1:].all() else _compact(visited)


def _seeds(graph: Any, degrees: Array, count: int, random: np.random.Generator) -> Array:
    """Nodes drawn by degree; but first one in each component of some size, since no particle could get there."""
    order = np.argsort(random.exponential(size=len(degrees)) / (degrees + 1e-300))
    components = connected_components(graph, directed=False)[1]
    volumes, firsts = np.bincount(components, degrees), np.unique(components[order], return_index=True)[1]
    largest = np.argsort(-volumes, kind="stable")[: np.count_nonzero(volumes > volumes.sum() / (4 * count))]
    return np.append(order[firsts[largest]], np.delete(order, firsts[largest]))[:count]


def find_communities(
    graph: Any, wanted: int | None, rules: Rules, moves: int, random: np.random.Generator
) -> tuple[Array, Array]:
    """One run: many teams compete, merge, and compete again. Returns the labels and the last visits."""
    degrees = graph.sum(axis=1)
    n_teams = min(2 * wanted if wanted else min(2 * isqrt(len(degrees)), _MOST_TEAMS), int(np.count_nonzero(degrees)))
    labels = nearest_sources(graph, _seeds(graph, degrees, n_teams, random)).sources[:, 0]
    for _ in range(2):
        found = _holders(graph, _contest(graph, labels, rules, moves, random), labels)
        labels = _merged(graph, found if found.max() + 1 >= (wanted or 1) else labels, wanted)
    visits = _contest(graph, labels, rules, moves, random)
    found = _holders(graph, visits, labels)
    if found.max() == labels.max() and modularity(graph, found) >= modularity(graph, labels) - 0.002:
        return found, visits
    return labels, one_hot(labels, labels.max() + 1).toarray()  # the last contest did harm, so its visits would mislead
