"""Visiting cells. Each cell is screened once for all the queries that ask for it, a query to a lane.

A query may meet its cells in any company, so it keeps its best estimates itself, in a heap.
A bit of ``masks[group, cell]`` says that a query of that group of `PRODUCT_LANES` asks for that cell.
"""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, aligned
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.lanes import Lanes, bits, first_bit, lowest
from nearkin.runtime.transfers import load, store, zeros
from nearkin.search.ranking import sift
from nearkin.search.tiles import PRODUCT_LANES, PRODUCT_ROWS, Group, Products, gather_codes, lower_bounds


class Heaps(NamedTuple):
    """For each query, the positions with the least estimates so far; the worst of them is first."""

    estimates: Array
    positions: Array


class _Desk(NamedTuple):
    group: Group
    asking: Array  # by lane
    limits: Array
    tile: Array


def new_heaps(count: int, size: int) -> Heaps:
    return Heaps(np.full((count, size), np.inf, np.float32), np.full((count, size), -1, np.int32))


def _new_desk(image: Products) -> _Desk:
    terms, codes = (
        aligned((3, PRODUCT_LANES), np.float32),
        aligned((image.codes.shape[1], PRODUCT_LANES), image.codes.dtype),
    )
    limits, tile = aligned((PRODUCT_LANES,), np.float32), aligned((PRODUCT_ROWS, PRODUCT_LANES), np.float32)
    return _Desk(Group(terms, codes, terms, terms), np.zeros(PRODUCT_LANES, np.int64), limits, tile)


def masks_of(cells: Array, n_cells: int) -> Array:
    """For queries that each ask for a row of ``cells``."""
    masks, queries = np.zeros((-(-len(cells) // PRODUCT_LANES), n_cells), np.uint32), np.arange(len(cells))[:, None]
    np.bitwise_or.at(masks, (queries // PRODUCT_LANES, cells), (1 << queries % PRODUCT_LANES).astype(np.uint32))
    return masks


def visit(image: Products, starts: Array, masks: Array, queries: Products, heaps: Heaps) -> int:
    """Cell i is the positions from ``starts[i]`` to ``starts[i + 1]``. Returns how many pairs were asked for."""
    return _visit(image, starts, masks, queries, heaps, _new_desk(image))


def nearest_positions(image: Products, count: int, queries: Products, n_queries: int, k: int) -> Heaps:
    heaps = new_heaps(n_queries, k)
    visit(image, np.array([0, count]), masks_of(np.zeros((n_queries, 1), np.int64), 1), queries, heaps)
    return heaps


def masks_within(image: Products, count: int, queries: Products, limits: Array) -> Array:
    """Each query asks for the positions whose estimates are within its limit."""
    masks = np.empty((-(-len(limits) // PRODUCT_LANES), count), np.uint32)
    _mark(image, queries, limits, masks, _new_desk(image))
    return masks


@inlined
def _screen(image: Products, start: int, stop: int, heaps: Heaps, desk: _Desk, like: Lanes) -> None:
    limits = load(desk.limits, 0, like)
    for first in range(start, stop, PRODUCT_ROWS):
        tile = lower_bounds(image, desk.group, first)
        if not bits(lowest(tile) < limits):
            continue
        store(desk.tile, 0, tile)
        for row in range(min(PRODUCT_ROWS, stop - first)):
            hits = bits(load(desk.tile, row * PRODUCT_LANES, like) < limits)
            while hits:
                lane = np.uint64(first_bit(hits))
                hits &= hits - 1
                if desk.tile[row, lane] < desk.limits[lane]:
                    query = np.uint64(desk.asking[lane])
                    estimates, positions = heaps.estimates[query], heaps.positions[query]
                    estimates[0], positions[0] = desk.tile[row, lane], first + row
                    sift(estimates, positions, 0, len(estimates))
                    desk.limits[lane] = estimates[0]
        limits = load(desk.limits, 0, like)


@kernel
def _visit(image: Products, starts: Array, masks: Array, queries: Products, heaps: Heaps, desk: _Desk) -> int:
    like, pairs = zeros(desk.limits, PRODUCT_LANES, 1), 0
    for cell in range(masks.shape[1]):
        group, waiting = 0, 0
        while starts[cell] < starts[cell + 1] and (waiting or group < len(masks)):
            count = 0
            while count < PRODUCT_LANES and (waiting or group < len(masks)):
                if waiting:
                    desk.asking[count] = (group - 1) * PRODUCT_LANES + first_bit(waiting)
                    waiting &= waiting - 1
                    count += 1
                else:
                    waiting = int(np.int64(masks[group, cell]))
                    group += 1
            if count:
                gather_codes(queries, desk.asking, count, desk.group)
                for lane in range(PRODUCT_LANES):
                    desk.limits[lane] = heaps.estimates[desk.asking[lane], 0] if lane < count else -np.inf
                _screen(image, starts[cell], starts[cell + 1], heaps, desk, like)
                pairs += count * (starts[cell + 1] - starts[cell])
    return pairs


@kernel
def _mark(image: Products, queries: Products, limits: Array, masks: Array, desk: _Desk) -> None:
    like = zeros(desk.limits, PRODUCT_LANES, 1)
    for group in range(len(masks)):
        count = min(PRODUCT_LANES, len(limits) - group * PRODUCT_LANES)
        for lane in range(PRODUCT_LANES):
            desk.asking[lane] = group * PRODUCT_LANES + lane
            desk.limits[lane] = limits[desk.asking[lane]] if lane < count else -np.inf
        gather_codes(queries, desk.asking, count, desk.group)
        own = load(desk.limits, 0, like)
        for first in range(0, masks.shape[1], PRODUCT_ROWS):
            store(desk.tile, 0, lower_bounds(image, desk.group, first))
            for row in range(min(PRODUCT_ROWS, masks.shape[1] - first)):
                masks[group, first + row] = bits(load(desk.tile, row * PRODUCT_LANES, like) <= own)
