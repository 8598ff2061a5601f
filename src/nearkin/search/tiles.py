"""Register tiles: a few points against a group of queries, compared with each query's limit in registers.

`Differences` serve every metric. `Products` serve the Euclidean ones in fewer steps, by expanding the square.
"""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import by_type, inlined
from nearkin.runtime.lanes import PACKED, WIDE_REGISTERS, Lanes, absolute, add_product, as_float, bits, lowest, maximum
from nearkin.runtime.transfers import load, spread, store, zeros
from nearkin.search.collector import FLOOR, TILE, TILE_ROWS, WAITING, Collector, limit_of, offer, tile_rows
from nearkin.search.distance import add_presence, add_term, mean_over_present

DIFFERENCE_LANES, PRODUCT_LANES, PRODUCT_ROWS = (16, 32, TILE_ROWS) if WIDE_REGISTERS else (8, 16, TILE_ROWS // 2)
# Rows of a group's `terms`.
OFFSET, FACTOR, SKETCH_OFFSET = range(3)


class Terms(NamedTuple):
    """How the columns of an image add up, in tiles of differences and in the tree's boxes."""

    rules: Array
    weights: Array
    caps: Array  # the most that a box may claim in a column, since a gap inside it could be nearer
    only_squares: bool
    averaged: bool  # Gower with gaps: divide by the weight of the columns present
    # A query's floor, the part of its margin that doesn't grow with distance: a constant,
    # and so much for each unit of its squared length and of its absolute sum.
    floor: float
    floor_per_square: float
    floor_per_absolute: float


class Differences(NamedTuple):
    """Points as coordinates, in tree order. Like every image, it ends in `TILE_ROWS` rows of padding."""

    leading: Array


class Products(NamedTuple):
    """Points for which ``offsets[p] + offsets[q] - 2 scales[p] scales[q] (codes[p] . codes[q])`` is a lower bound."""

    leading: Array  # the strongest principal components, for the tree
    codes: Array  # float32, or signed integers packed into int32
    biases: Array  # where each sum starts: this undoes the shift that makes a query's bytes unsigned
    scales: Array
    offsets: Array
    slacks: Array  # a row's share of the gap between the lower and the upper bound
    sketch: Array  # optional: more components and the length of the rest, a first and cheaper bound
    sketch_offsets: Array


class Group(NamedTuple):
    """The queries being answered, a column of their image to a row and a query to a lane."""

    leading: Array
    codes: Array
    sketch: Array
    terms: Array


@inlined
def _transpose(image: Array, first: int, count: int, into: Array) -> None:
    for lane in range(np.uint64(into.shape[1])):
        row = np.uint64(first + min(int(np.int64(lane)), count - 1))
        for column in range(np.uint64(image.shape[1])):
            into[column, lane] = image[row, column]


def _gather_differences(
    queries: Differences, terms: Terms, first: int, count: int, group: Group, collector: Collector
) -> Lanes:
    _transpose(queries.leading, first, count, group.leading)
    like = zeros(group.leading, DIFFERENCE_LANES, 1)
    floor = like + terms.floor
    for column in range(len(group.leading)):
        size = maximum(absolute(load(group.leading, column * DIFFERENCE_LANES, like)), 0)
        floor = add_product(floor, size, size * terms.floor_per_square + terms.floor_per_absolute)
    store(collector.bounds, FLOOR * DIFFERENCE_LANES, floor)
    return like


@inlined
def _make_unsigned(codes: Array) -> None:
    if PACKED == 4 and codes.dtype.type(0.5) == 0:  # bytes
        for column in range(np.uint64(len(codes))):
            for lane in range(PRODUCT_LANES):
                codes[column, lane] = np.int32(codes[column, lane]) ^ -0x7F7F7F80


@inlined
def gather_codes(queries: Products, rows: Array, count: int, group: Group) -> None:
    """Fill the group with what `lower_bounds` needs of the first ``count`` of these rows."""
    for lane in range(np.uint64(PRODUCT_LANES)):
        row = np.uint64(rows[min(int(np.int64(lane)), count - 1)])
        group.terms[FACTOR, lane] = -2 * queries.scales[row]
        for column in range(np.uint64(len(group.codes))):
            group.codes[column, lane] = queries.codes[row, column]
    _make_unsigned(group.codes)


def _gather_products(
    queries: Products, terms: Terms, first: int, count: int, group: Group, collector: Collector
) -> Lanes:
    _transpose(queries.leading, first, count, group.leading)
    _transpose(queries.sketch, first, count, group.sketch)
    _transpose(queries.codes, first, count, group.codes)
    _make_unsigned(group.codes)
    for lane in range(PRODUCT_LANES):
        row = first + min(lane, count - 1)
        group.terms[OFFSET, lane] = queries.offsets[row]
        group.terms[FACTOR, lane] = -2 * queries.scales[row]
        group.terms[SKETCH_OFFSET, lane] = queries.sketch_offsets[row]
        slack = queries.slacks[row]
        rounding = terms.floor + terms.floor_per_square * (queries.offsets[row] + slack)
        collector.bounds[FLOOR, lane] = rounding + slack * collector.caution * collector.gain
    return zeros(group.leading, PRODUCT_LANES, 1)


# Fills the group with `count` queries from `first` on, sets their floors, and gives a zero in each lane.
gather_group = by_type({Differences: _gather_differences, Products: _gather_products})


@inlined
def _offer_run(collector: Collector, tile: Lanes, first: int, stop: int, slacks: Array, like: Lanes) -> None:
    for row in range(tile_rows(like)):
        collector.tile_positions[row] = first + row
    offer(collector, tile, min(tile_rows(like), stop - first), slacks, like)


def _screen_differences(
    image: Differences, terms: Terms, group: Group, start: int, stop: int, collector: Collector, like: Lanes
) -> None:
    rows, width = image.leading, np.uint64(image.leading.shape[1])
    for first in range(start, stop, TILE_ROWS):
        tile = blank = zeros(rows, DIFFERENCE_LANES, TILE_ROWS)
        for column in range(width):
            asked = load(group.leading, column * np.uint64(DIFFERENCE_LANES), like)
            difference = asked - spread(rows, first, column, tile)
            tile = add_term(terms.rules[column], tile, difference, terms.weights[column])
        if not bits(lowest(tile) <= limit_of(collector, like)):
            continue
        if terms.averaged:  # the weights sum to 1, so this can only raise what passed the test above
            present = blank
            for column in range(width):
                asked = load(group.leading, column * np.uint64(DIFFERENCE_LANES), like)
                present = add_presence(present, asked - spread(rows, first, column, tile), terms.weights[column])
            tile = mean_over_present(tile, present)
        _offer_run(collector, tile, first, stop, terms.weights[:0], like)


@inlined
def dot_products(total: Lanes, matrix: Array, rows: Array | int, by_lane: Array) -> Lanes:
    """Add to ``total`` the products of some rows of ``matrix`` with the vectors in the lanes of ``by_lane``."""
    for column in range(np.uint64(matrix.shape[1])):
        lanes = load(by_lane, column * np.uint64(PRODUCT_LANES), total)
        total = add_product(total, lanes, spread(matrix, rows, column, total))
    return total


@inlined
def lower_bounds(image: Products, group: Group, rows: Array | int) -> Lanes:
    """Lower bounds, but for the queries' offsets."""
    shape = zeros(image.scales, PRODUCT_LANES, PRODUCT_ROWS)
    products = dot_products(spread(image.biases, rows, 0, shape), image.codes, rows, group.codes)
    scaled = as_float(products) * spread(image.scales, rows, 0, shape)
    factors = load(group.terms, FACTOR * PRODUCT_LANES, shape)
    return add_product(spread(image.offsets, rows, 0, shape), scaled, factors)


@inlined
def _queue_survivors(image: Products, group: Group, first: int, stop: int, collector: Collector, like: Lanes) -> None:
    """Queue the rows of a tile that the sketch cannot rule out for every query."""
    shape = zeros(image.sketch, PRODUCT_LANES, PRODUCT_ROWS)
    products = dot_products(shape, image.sketch, first, group.sketch)
    tile = add_product(spread(image.sketch_offsets, first, 0, shape), products, -2)
    limit = limit_of(collector, like) - load(group.terms, SKETCH_OFFSET * PRODUCT_LANES, like)
    if bits(lowest(tile) <= limit):
        store(collector.bounds, TILE * PRODUCT_LANES, tile)
        waiting = collector.state[WAITING]
        for row in range(min(PRODUCT_ROWS, stop - first)):
            collector.tile_positions[waiting] = first + row
            waiting += bits(load(collector.bounds, (TILE + row) * PRODUCT_LANES, like) <= limit) != 0
        collector.state[WAITING] = waiting


def _screen_products(
    image: Products, terms: Terms, group: Group, start: int, stop: int, collector: Collector, like: Lanes
) -> None:
    positions, state = collector.tile_positions, collector.state
    offsets = load(group.terms, OFFSET * PRODUCT_LANES, like)
    if image.sketch.shape[1] == 0:
        for first in range(start, stop, PRODUCT_ROWS):
            tile = lower_bounds(image, group, first)
            if bits(lowest(tile) + offsets <= limit_of(collector, like)):
                _offer_run(collector, tile + offsets, first, stop, image.slacks, like)
        return
    for first in range(start, stop + (start == stop), PRODUCT_ROWS):
        if start < stop:
            _queue_survivors(image, group, first, stop, collector, like)
        count = min(PRODUCT_ROWS, state[WAITING])
        if count >= (PRODUCT_ROWS if start < stop else 1):
            offer(collector, lower_bounds(image, group, positions) + offsets, count, image.slacks, like)
            state[WAITING] -= count
            for row in range(PRODUCT_ROWS):
                positions[row] = positions[row + PRODUCT_ROWS]


# Offers the collector the points from `start` to `stop`. An empty range hands over what is still queued.
screen = by_type({Differences: _screen_differences, Products: _screen_products})
