"""The K-associated optimal graph: grow K, and let components merge only where purity doesn't fall."""

from dataclasses import dataclass

import numpy as np

from nearkin.graph.components import find, join
from nearkin.runtime.arrays import Array, evenly_spaced, is_array
from nearkin.runtime.kernels import kernel
from nearkin.search.index import NeighborIndex
from nearkin.search.lists import nearest_rows

_PART, _K, _EDGES, _SIZE = range(4)  # what each row records about its part
_USUAL_K = 3


@dataclass(frozen=True)
class OptimalGraph:
    """A partition of the rows. Parts are numbered in the order of their first rows."""

    parts: Array  # by row; the other arrays are by part
    k: Array
    purity: Array
    last_k: int  # where growth stopped

    def is_sound(self) -> bool:
        return (
            is_array(self.parts, "i4", None)
            and is_array(self.k, "i4", int(self.parts.max()) + 1)
            and is_array(self.purity, "f8", len(self.k))
            and bool(self.parts.min() >= 0 and self.k.min() >= 1 and ((self.purity >= 0) & (self.purity <= 1)).all())
        )


def neighbour_says(parts: Array, purity: Array, k: Array, vote: str) -> Array:
    """What each neighbour adds to its class, given the parts of each query's neighbours, nearest first."""
    return purity[parts] * ((np.arange(parts.shape[1]) < k[parts]) / k[parts] if vote == "own" else 1)


def optimal_graph(index: NeighborIndex, codes: Array, k_max: int, threads: int) -> OptimalGraph:
    count = len(codes)
    k_max = min(k_max, count - 1)
    parents, edges = np.full(count, -1, np.int32), np.zeros(count, np.int64)
    record = np.zeros((count, 4), np.int32 if count * k_max < 2**31 else np.int64)
    record[:, _PART], record[:, _K], record[:, _SIZE] = np.arange(count), 1, 1
    neighbours, k, total = np.empty((count, 0), np.intp), 0, 0
    while k < k_max:
        k += 1
        if k > neighbours.shape[1]:
            wanted = k_max if k > _USUAL_K and total == count * (k - 1) else 3 * k
            if k == 1:
                wanted = k_max if _looks_pure(index, codes, k_max, threads) else _USUAL_K
            neighbours = nearest_rows(index.search, None, min(wanted, k_max), threads)[1]
        before, total = total, total + _add_edges(neighbours, k - 1, codes, parents, edges)
        _merge_parts(k, parents, edges, record, np.empty(count, np.int32), np.zeros(count, np.bool_))
        if total * (k - 1) < before * k:  # the purity of the whole graph fell
            break
    parts, firsts = np.empty((2, count), np.int32)
    summary = record[firsts[: _number_parts(record, np.full(count, -1, np.int32), parts, firsts)]]
    purity = summary[:, _EDGES] / (summary[:, _K].astype(np.float64) * summary[:, _SIZE])
    return OptimalGraph(parts.copy(), summary[:, _K].astype(np.int32), purity, max(k, 1))


def _looks_pure(index: NeighborIndex, codes: Array, k_max: int, threads: int) -> bool:
    """Growth stops at once unless the classes lie apart. A sample tells which, and spares a second query."""
    if len(codes) < 2048:
        return False
    for size in (8, min(len(codes) // 64, 512)):  # the first few rows mostly settle it
        sample = evenly_spaced(len(codes), size)
        neighbours = nearest_rows(index.search, index.points[sample], k_max, threads)[1]
        if (codes[neighbours] != codes[sample, None]).any():
            return False
    return True


@kernel
def _add_edges(neighbours: Array, place: int, codes: Array, parents: Array, edges: Array) -> int:
    """Link each row to its neighbour in this place, if they share a class. ``edges`` counts at the roots."""
    added = 0
    for row in range(len(codes)):
        neighbour = neighbours[row, place]
        if codes[neighbour] == codes[row]:
            root, other = find(parents, row), find(parents, neighbour)
            if root != other:
                root, other = join(parents, root, other)
                edges[root] += edges[other]
            edges[root] += 1
            added += 1
    return added


@kernel
def _merge_parts(k: int, parents: Array, edges: Array, record: Array, roots: Array, refused: Array) -> None:
    """Replace the parts inside a component by it, unless one of them is purer. Compared in integers."""
    for row in range(len(parents)):
        root = roots[row] = find(parents, row)
        theirs = edges[root] * record[row, _K] * record[row, _SIZE]
        refused[root] |= theirs < np.int64(record[row, _EDGES]) * k * -parents[root]
    for row in range(len(parents)):
        root = roots[row]
        if not refused[root]:
            record[row, _PART], record[row, _K] = root, k
            record[row, _EDGES], record[row, _SIZE] = edges[root], -parents[root]


@kernel
def _number_parts(record: Array, numbers: Array, parts: Array, firsts: Array) -> int:
    count = 0
    for row in range(len(record)):
        name = record[row, _PART]
        if numbers[name] < 0:
            numbers[name], firsts[count] = count, row
            count += 1
        parts[row] = numbers[name]
    return count
