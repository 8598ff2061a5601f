"""The minimum spanning tree, by Borůvka's rounds: neighbour lists give most edges, and the tree the rest."""

from typing import NamedTuple

import numpy as np

from nearkin.cluster.partners import Errand, Grove, nearest_partner, new_errand, plant, summarise
from nearkin.graph.components import find, join
from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import kernel
from nearkin.runtime.threads import chunks, map_threads
from nearkin.search.lists import nearest_rows
from nearkin.search.spaces.dense import plain_space


class _Leads(NamedTuple):
    """By point of the grove, in squared distances."""

    squares: Array  # to its neighbours
    neighbours: Array
    passed: Array  # how many of those have joined its component
    floors: Array  # no point of another component is nearer
    partners: Array  # one that is that near, or -1


class _Edges(NamedTuple):
    """By component, the shortest edge out that is known."""

    squares: Array
    ends: Array


def spanning_edges(points: Array, threads: int) -> tuple[Array, Array]:
    """For distinct points: the tree's pairs and their distances."""
    count, width = points.shape
    pairs, squares, done = np.empty((count - 1, 2), np.int32), np.empty(count - 1), 0
    if count == 1:
        return pairs, squares
    grove, ids, depth = plant(points, np.full(count, 0.5), threads)
    search = plain_space("euclidean", width).search(grove.rows, threads)
    distances, neighbours = nearest_rows(search, None, min(6 if width < 5 else 12, count - 1), threads)
    leads = _Leads(
        np.square(distances, out=distances),
        neighbours,
        np.zeros(count, np.int32),
        np.zeros(count),
        np.full(count, -1, np.int32),
    )
    parents, roots = np.full(count, -1, np.int32), np.arange(count, dtype=np.int32)
    while done < count - 1:
        n_components = count - done
        edges, unsure = (
            _Edges(np.full(n_components, np.inf), np.empty((n_components, 2), np.int32)),
            np.empty(count, np.int32),
        )
        # The largest component needs no edge of its own: the others' are enough to halve their number.
        largest = int(parents[roots].argmin()) if done else -1
        unsure = unsure[: _follow_leads(grove.clusters, leads, edges, largest, unsure)]

        def search_on(part: slice, edges: _Edges = edges, unsure: Array = unsure) -> _Edges:
            own = _Edges(edges.squares.copy(), edges.ends.copy())
            _search_on(grove, new_errand(grove, depth), leads, own, unsure[part])
            return own

        for own in map_threads(search_on, chunks(len(unsure), max(20_000 // width, -(-len(unsure) // 16))), threads):
            shorter = own.squares < edges.squares
            edges.squares[shorter], edges.ends[shorter] = own.squares[shorter], own.ends[shorter]
        done += _join_all(edges, largest, parents, grove.clusters, roots, pairs[done:], squares[done:])
        roots = roots[: count - done]
        summarise(grove)
    return ids[pairs], np.sqrt(squares)


@kernel
def _follow_leads(components: Array, leads: _Leads, edges: _Edges, skipped: int, unsure: Array) -> int:
    """Offer the edges that are known, and list the points that have none."""
    k, count = leads.neighbours.shape[1], 0
    for point in range(len(components)):
        component, partner = components[point], leads.partners[point]
        if component == skipped:
            continue
        if partner < 0 or components[partner] == component:
            rank, partner = leads.passed[point], -1
            while rank < k and components[leads.neighbours[point, rank]] == component:
                rank += 1
            leads.passed[point], leads.floors[point] = (
                rank,
                max(leads.floors[point], leads.squares[point, min(rank, k - 1)]),
            )
            leads.partners[point] = partner = leads.neighbours[point, rank] if rank < k else -1
        if partner < 0:
            unsure[count], count = point, count + 1
        elif leads.floors[point] < edges.squares[component]:
            edges.squares[component], edges.ends[component, 0], edges.ends[component, 1] = (
                leads.floors[point],
                point,
                partner,
            )
    return count


@kernel
def _search_on(grove: Grove, errand: Errand, leads: _Leads, edges: _Edges, points: Array) -> None:
    for point in points:
        component = grove.clusters[point]
        if leads.floors[point] < edges.squares[component]:
            # Looking further than is needed now spares the next rounds a search.
            square, partner = nearest_partner(
                grove,
                errand,
                point,
                2 * edges.squares[component] if len(errand.shadow) < 5 else edges.squares[component],
                -1,
            )
            leads.floors[point], leads.partners[point] = square, partner
            if partner >= 0 and square < edges.squares[component]:
                edges.squares[component], edges.ends[component, 0], edges.ends[component, 1] = square, point, partner


@kernel
def _join_all(
    edges: _Edges, skipped: int, parents: Array, components: Array, roots: Array, pairs: Array, squares: Array
) -> int:
    """Add the edges, and number the components anew. Returns how many were added."""
    added = count = 0
    for component in range(len(edges.squares)):
        if component != skipped:
            root, other = find(parents, edges.ends[component, 0]), find(parents, edges.ends[component, 1])
            if root != other:
                join(parents, root, other)
                pairs[added, 0], pairs[added, 1], squares[added] = (
                    edges.ends[component, 0],
                    edges.ends[component, 1],
                    edges.squares[component],
                )
                added += 1
    renamed = edges.ends[:, 0]  # which has served
    for component in range(len(edges.squares)):
        renamed[component] = find(parents, roots[component])
    for component in range(len(edges.squares)):
        if parents[roots[component]] < 0:
            edges.ends[component, 1], roots[count], count = count, roots[component], count + 1
    for component in range(len(edges.squares)):
        renamed[component] = edges.ends[components[renamed[component]], 1]
    for point in range(len(parents)):
        components[point] = renamed[components[point]]
    return added
