"""The images of the points, sorted into the cells of a quick k-means, and the candidates that a query finds there."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import kernel, summing
from nearkin.runtime.lanes import PACKED
from nearkin.runtime.threads import chunks, map_threads
from nearkin.search.codes import Coding
from nearkin.search.collector import TILE_ROWS
from nearkin.search.probes import masks_of, masks_within, nearest_positions, new_leaders, visit
from nearkin.search.tiles import Products

_CELL_SIZE, _TRAINED_PER_CELL, _ROUNDS = 320, 24, 3
QUERIES_AT_A_TIME = 4096


class Plan(NamedTuple):
    kept: int  # candidates to measure
    reach: float  # how much further than the nearest a centre may be, in squares, over the squared radius found so far


def _levels(image: Products) -> Array:
    return image.codes if image.codes.dtype == np.float32 else image.codes.view(f"i{4 // max(PACKED, 1)}")


def coded(image: Products, positions: Array | slice) -> Products:
    """These rows, with offsets under which a lower bound becomes the squared distance between their codes."""
    if isinstance(positions, slice):
        positions = np.arange(positions.start, positions.stop)
    padded, nothing = np.append(positions, np.zeros(TILE_ROWS, np.int64)), np.empty((0, 0), np.float32)
    codes, biases, scales = (part.take(padded, axis=0) for part in (image.codes, image.biases, image.scales))
    taken = Products(nothing, codes, biases, scales, np.empty_like(scales), scales, nothing, scales)
    _square_lengths(_levels(taken), scales, taken.offsets)
    return taken


@dataclass(frozen=True)
class Cells:
    image: Products
    ids: Array
    starts: Array
    centres: Products

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    def own_candidates(self, part: slice, plan: Plan) -> tuple[Array, int]:
        return self.candidates(Products(*(rows[part.start : part.stop + TILE_ROWS] for rows in self.image)), plan)

    def candidates(self, queries: Products, plan: Plan) -> tuple[Array, int]:
        """A row of ids for each query, and the number of pairs that were screened."""
        n_queries, n_homes = (
            len(queries.codes) - TILE_ROWS,
            min(1 + 3 * plan.kept * self.count // len(self.ids), self.count),
        )
        homes, leaders = (
            nearest_positions(self.centres, self.count, queries, n_queries, n_homes),
            new_leaders(n_queries, plan.kept),
        )
        visited = masks_of(homes.positions, self.count)
        pairs = visit(self.image, self.starts, visited, queries, leaders)
        # A query with too few candidates so far has no radius, and goes on to every cell.
        squares = np.maximum(leaders.keys[:, -1] + queries.offsets[:n_queries], 0)
        limits = (homes.keys[:, 0] + plan.reach * squares).astype(np.float32)
        further = masks_within(self.centres, self.count, queries, limits) & ~visited
        pairs += visit(self.image, self.starts, further, queries, leaders)
        return self.ids[leaders.positions], pairs + 2 * n_queries * self.count


def build_cells(coding: Coding, image: Products, ids: Array, training: Array, threads: int) -> Cells:
    """Of the first ``len(ids)`` positions. The centres learn from the first ones that ``training`` lists."""
    count = int(min(len(ids) / _CELL_SIZE, 4 * len(ids) ** 0.5))
    training = training[: count * _TRAINED_PER_CELL]
    # Seeds in the tree's order keep near cells near in memory.
    seeds = np.sort(training[:count])
    centres = _means(coding, image, seeds, np.arange(count), count)
    for number in range(_ROUNDS):
        members = _assigned(centres, count, image, training, threads)
        sizes = np.bincount(members, minlength=count)
        # Starved cells take a row each from the crowded ones, and the last round leaves them alone.
        starved = np.flatnonzero(sizes < (3 if number < _ROUNDS - 1 else 1))
        crowded = np.argsort(-sizes[members] * np.linspace(1, 0, len(members)), kind="stable")[: len(starved)]
        members[crowded] = starved
        centres = _means(coding, image, training, members, count)
    members = _assigned(centres, count, image, np.arange(len(ids)), threads)
    order = np.argsort(members, kind="stable")
    return Cells(coded(image, order), ids[order], np.searchsorted(members[order], np.arange(count + 1)), centres)


def _assigned(centres: Products, count: int, image: Products, positions: Array, threads: int) -> Array:
    def nearest(part: slice) -> Array:
        return nearest_positions(centres, count, coded(image, positions[part]), part.stop - part.start, 1).positions[
            :, 0
        ]

    return np.concatenate(map_threads(nearest, chunks(len(positions), QUERIES_AT_A_TIME // 2), threads))


def _means(coding: Coding, image: Products, positions: Array, members: Array, count: int) -> Products:
    sums, blank = np.zeros((count, coding.width), np.float32), np.empty((count + TILE_ROWS, 0), np.float32)
    _add_rows(_levels(image), image.scales, positions, members.astype(np.int64), sums)
    sums /= np.maximum(np.bincount(members, minlength=count), 1)[:, None].astype(np.float32)
    centres = coding.blank(blank, blank)
    coding.encode(sums, np.einsum("ij,ij->i", sums, sums, dtype=np.float64), centres, slice(count))
    return coded(centres, slice(0, count))


@summing
def _squared_length(levels: Array) -> float:
    total = np.float32(0)
    for column in range(np.uint64(len(levels))):
        total += np.float32(levels[column]) * np.float32(levels[column])
    return total  # type: ignore[return-value]


@kernel
def _square_lengths(levels: Array, scales: Array, squares: Array) -> None:
    for row in range(len(levels)):
        squares[row] = _squared_length(levels[row]) * scales[row] * scales[row]


@kernel
def _add_rows(levels: Array, scales: Array, positions: Array, members: Array, sums: Array) -> None:
    for at in range(len(positions)):
        row, into, scale = levels[positions[at]], sums[members[at]], scales[positions[at]]
        for column in range(np.uint64(len(into))):
            into[column] += np.float32(row[column]) * scale
