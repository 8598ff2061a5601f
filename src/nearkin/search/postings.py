"""Kernels for sparse rows: an inverted index gives a group of queries their overlap with every row."""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.lanes import Lanes, absolute, add_product, bits
from nearkin.runtime.transfers import load, load_tile, store, zeros
from nearkin.search.collector import (
    FLOOR,
    HELD,
    OVERFLOWED,
    STRETCH,
    TILE_ROWS,
    Collector,
    begin,
    drain,
    limit_of,
    offer,
    settle,
)
from nearkin.search.distance import ANGLE, ROOT, SUM
from nearkin.search.shortlists import Shortlists, hand_over

LANES = 8
BLOCK = 512  # rows whose sums stay in the cache together


class Compressed(NamedTuple):
    """Sparse rows, or for postings, sparse columns."""

    starts: Array
    places: Array
    values: Array


class Sizes(NamedTuple):
    """With their overlap taken off, two rows' offsets bound their distance from below; their slacks lift it above."""

    offsets: Array
    slacks: Array


class Merged(NamedTuple):
    """The columns that a group of queries uses."""

    columns: Array
    values: Array  # a lane for each query
    cursors: Array  # how far each column's postings have been read
    heads: Array  # by lane, the next entry to merge
    sums: Array  # the overlaps of a block of rows


@inlined
def _merge_queries(queries: Compressed, first: int, count: int, postings: Compressed, into: Merged) -> int:
    for lane in range(count):
        into.heads[lane] = queries.starts[first + lane]
    used, beyond = 0, len(postings.starts)
    while True:
        column = beyond
        for lane in range(count):
            if into.heads[lane] < queries.starts[first + lane + 1]:
                column = min(column, queries.places[into.heads[lane]])
        if column == beyond:
            return used
        into.columns[used], into.cursors[used] = column, postings.starts[column]
        for lane in range(LANES):
            into.values[used, lane] = 0
        for lane in range(count):
            head = into.heads[lane]
            if head < queries.starts[first + lane + 1] and queries.places[head] == column:
                into.values[used, lane], into.heads[lane] = queries.values[head], head + 1
        used += 1


@inlined
def _add_overlaps(postings: Compressed, merged: Merged, used: int, start: int, by_size: bool, like: Lanes) -> None:
    """What shared columns take off the sum of two rows' sizes, for the block of rows from ``start`` on."""
    for number in range(used):
        asked, entry = load(merged.values, number * LANES, like), np.uint64(merged.cursors[number])
        end, doubled = np.uint64(postings.starts[merged.columns[number] + 1]), asked + asked
        while entry < end and postings.places[entry] < start + BLOCK:
            at, value = (postings.places[entry] - start) * LANES, postings.values[entry]
            total = load(merged.sums, at, like)
            if by_size:
                store(merged.sums, at, total + (absolute(asked) + abs(value) - absolute(asked - value)))
            else:
                store(merged.sums, at, add_product(total, doubled, value))
            entry += np.uint64(1)
        merged.cursors[number] = entry


@inlined
def _offer_block(sizes: Sizes, offsets: Lanes, sums: Array, start: int, collector: Collector, like: Lanes) -> None:
    """Offer the rows of a block that some query admits, a tile at a time, and clear their sums."""
    stop, held = min(start + BLOCK, len(sizes.offsets)), 0
    tile = sums[BLOCK * LANES :]
    for row in range(start, stop):
        lower = offsets + sizes.offsets[np.uint64(row)] - load(sums, (row - start) * LANES, like)
        store(sums, (row - start) * LANES, like)
        if bits(lower <= limit_of(collector, like)):
            store(tile, held * LANES, lower)
            collector.tile_positions[held] = row
            held += 1
        if held == TILE_ROWS or (held and row + 1 == stop):
            offer(collector, load_tile(tile, 0, zeros(tile, LANES, TILE_ROWS)), held, sizes.slacks, like)
            held = 0
            if collector.state[HELD] >= STRETCH:
                drain(collector, like)


@kernel
def shortlist(
    postings: Compressed,
    sizes: Sizes,
    ids: Array,
    queries: Compressed,
    asked: Sizes,
    by_size: bool,
    radius: float,
    everything: bool,
    merged: Merged,
    collector: Collector,
    into: Shortlists,
) -> tuple[int, bool]:
    """List the candidates of the queries, as `Refinement` asks. ``by_size`` is for Manhattan; the others multiply."""
    like, done = zeros(merged.sums, LANES, 1), 0
    screening = not everything
    for first in range(0, len(asked.offsets), LANES):
        count = min(LANES, len(asked.offsets) - first)
        for lane in range(LANES):
            collector.bounds[FLOOR, lane] = asked.slacks[first + lane] + 2.0**-1000 if lane < count else np.nan
            merged.values[0, lane] = asked.offsets[first + lane] if lane < count else 0
        offsets = load(merged.values, 0, like)
        begin(collector, radius, like)
        used = _merge_queries(queries, first, count, postings, merged)
        for start in range(0, len(ids) * screening, BLOCK):
            _add_overlaps(postings, merged, used, start, by_size, like)
            _offer_block(sizes, offsets, merged.sums, start, collector, like)
        settle(collector, like)
        drain(collector, like)
        if collector.state[OVERFLOWED]:
            return done, True
        done = hand_over(collector, count, count * screening, ids, ids[:0], into, done)
        if done < first + count:
            break
    return done, False


@inlined
def _distance(finish: int, points: Compressed, row: int, queries: Compressed, query: int) -> float:
    """The same sums in the same order as for dense rows, less their zeros."""
    here, end = np.uint64(points.starts[row]), np.uint64(points.starts[row + 1])
    there, stop = np.uint64(queries.starts[query]), np.uint64(queries.starts[query + 1])
    total = own = other = 0.0
    while (here < end) | (there < stop):
        column = points.places[here] if here < end else 2**31 - 1
        asked_column = queries.places[there] if there < stop else 2**31 - 1
        value = points.values[here] * (column <= asked_column) if here < end else 0.0
        asked = queries.values[there] * (asked_column <= column) if there < stop else 0.0
        here, there = here + np.uint64(column <= asked_column), there + np.uint64(asked_column <= column)
        if finish == ANGLE:
            total, own, other = total + value * asked, own + value * value, other + asked * asked
        else:
            total += abs(value - asked) if finish == SUM else (value - asked) * (value - asked)
    if finish == ANGLE:
        return 1 - max(min(total / np.sqrt(own * other), 1), -1) if own * other > 0 else 1.0
    return np.sqrt(total) if finish == ROOT else total


@kernel
def measure(
    finish: int, points: Compressed, queries: Compressed, asking: Array, starts: Array, rows: Array, distances: Array
) -> None:
    for number in range(len(asking)):
        for entry in range(starts[number], starts[number + 1]):
            distances[entry] = _distance(finish, points, rows[entry], queries, asking[number])
