"""The graph on which labels spread: of a table's distinct rows, or the user's own network."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nearkin.columns.targets import UNLABELLED, renumbered
from nearkin.graph.neighbors import Lists, joined, lists_among
from nearkin.graph.networks import Hops, for_locality, nearest_sources, read_network
from nearkin.graph.weights import Weighting
from nearkin.runtime.arrays import Array
from nearkin.search.index import NeighborIndex
from nearkin.search.lists import rows_within


class Labels(NamedTuple):
    """The labelled rows, with their classes numbered in the order of their first rows."""

    rows: Array
    codes: Array
    positions: Array  # for each such number, the class's position among the sorted classes

    @property
    def n_classes(self) -> int:
        return len(self.positions)


def labels_of(codes: Array) -> Labels:
    rows = np.flatnonzero(codes != UNLABELLED)
    positions, numbers = renumbered(codes[rows])
    return Labels(rows, numbers, positions)


@dataclass(frozen=True)
class Terrain:
    """Equal rows are one node. Else a row with more copies than neighbours would be cut off from all others."""

    graph: Any
    nodes: Array  # for each row
    index: NeighborIndex | None = None  # None for a network

    @property
    def n_nodes(self) -> int:
        return int(self.graph.shape[0])

    @property
    def full_index(self) -> NeighborIndex | None:
        """The index, if it knows the distance between any two rows."""
        return self.index if self.index and self.index.space.depth(self.index.points) is None else None

    def in_row_order(self) -> Any:
        """A network's graph, numbered as it was given."""
        moved = (self.nodes != np.arange(self.n_nodes)).any()
        return self.graph[self.nodes][:, self.nodes].sorted_indices() if moved else self.graph

    def counts(self, labels: Labels) -> Array:
        """The labels at each node, by class."""
        table = np.zeros((self.n_nodes, labels.n_classes))
        np.add.at(table, (self.nodes[labels.rows], labels.codes), 1)
        return table

    def hops(self, labels: Labels, k: int = 1) -> Hops:
        """For each node, the nearest labelled rows, as positions in ``labels``."""
        return nearest_sources(self.graph, self.nodes[labels.rows], k)


def network_terrain(X: Any) -> Terrain:
    return Terrain(*for_locality(read_network(X)))


def nearest_terrain(index: NeighborIndex, k: int, kind: str, weighting: Weighting, threads: int) -> Terrain:
    lists, nodes = lists_among(index.search, k, threads)
    return Terrain(joined(lists, kind, weighting), nodes, index)


def radius_terrain(index: NeighborIndex, radius: float, weighting: Weighting, threads: int) -> Terrain:
    firsts, points = np.unique(index.search.copies.first_of_each(), return_inverse=True)
    search = index.space.search_among(index.points, firsts, threads)
    lists = Lists(*rows_within(search, index.points[firsts], radius, threads))
    lists = lists.where(lists.ends != np.repeat(np.arange(len(firsts)), np.diff(lists.starts)))
    graph, numbers = for_locality(joined(lists, "radius", weighting))
    return Terrain(graph, numbers[points], index)
