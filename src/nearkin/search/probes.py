"""Visiting cells. Each cell is screened once for all the queries that ask for it, a query to a lane.

A query may meet its cells in any company, so it keeps its best estimates itself.
A bit of ``masks[group, cell]`` says that a query of that group of `PRODUCT_LANES` asks for that cell.
"""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, aligned
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.lanes import Lanes, bits, first_bit, lowest, maximum, minimum
from nearkin.runtime.transfers import load, store, zeros
from nearkin.search.tiles import PRODUCT_LANES, PRODUCT_ROWS, Group, Products, gather_codes, lower_bounds

_STEP = 8  # keys moved at once
_POSITION = (1 << 31) - 1


class Leaders(NamedTuple):
    """For each query, minus infinity and then its best keys, ascending: estimates whose last bits are a position."""

    table: Array
    size: int

    @property
    def keys(self) -> Array:
        return self.table[:, 1 : 1 + self.size]

    @property
    def positions(self) -> Array:
        return self.keys.view(np.int64) & _POSITION


class _Desk(NamedTuple):
    group: Group
    asking: Array  # by lane
    limits: Array
    tile: Array


def new_leaders(count: int, size: int) -> Leaders:
    table = np.full((count, 1 + -(-size // _STEP) * _STEP), np.inf)
    table[:, 0] = -np.inf
    return Leaders(table, size)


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


def visit(image: Products, starts: Array, masks: Array, queries: Products, leaders: Leaders) -> int:
    """Cell i is the positions from ``starts[i]`` to ``starts[i + 1]``. Returns how many pairs were asked for."""
    return _visit(image, starts, masks, queries, leaders, _new_desk(image))


def nearest_positions(image: Products, count: int, queries: Products, n_queries: int, k: int) -> Leaders:
    leaders = new_leaders(n_queries, k)
    visit(image, np.array([0, count]), masks_of(np.zeros((n_queries, 1), np.int64), 1), queries, leaders)
    return leaders


def masks_within(image: Products, count: int, queries: Products, limits: Array) -> Array:
    """Each query asks for the positions whose estimates are within its limit."""
    masks = np.empty((-(-len(limits) // PRODUCT_LANES), count), np.uint32)
    _mark(image, queries, limits, masks, _new_desk(image))
    return masks


@inlined
def _insert(keys: Array, estimate: float, position: int) -> None:
    """Each place keeps its key, or takes the one before it or the new one. Nothing branches."""
    key, like = (
        np.int64(np.float64(estimate).view(np.int64) & ~_POSITION | position).view(np.float64),
        zeros(keys, _STEP, 1),
    )
    for at in range(len(keys) - _STEP, 0, -_STEP):
        store(keys, at, minimum(load(keys, at, like), maximum(load(keys, at - 1, like), key)))


@inlined
def _screen(image: Products, start: int, stop: int, leaders: Leaders, desk: _Desk, like: Lanes) -> None:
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
                own = leaders.table[np.uint64(desk.asking[lane])]
                _insert(own, desk.tile[row, lane], first + row)
                desk.limits[lane] = own[leaders.size]
        limits = load(desk.limits, 0, like)


@kernel
def _visit(image: Products, starts: Array, masks: Array, queries: Products, leaders: Leaders, desk: _Desk) -> int:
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
                    desk.limits[lane] = leaders.table[desk.asking[lane], leaders.size] if lane < count else -np.inf
                _screen(image, starts[cell], starts[cell + 1], leaders, desk, like)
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
