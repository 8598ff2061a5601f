"""The k-best collector, for a group of queries at once: lane i belongs to query i.

It never knows a true distance, only a lower and an upper bound for each point offered. The k-th smallest
upper bound limits the k-th distance, and every point whose lower bound is within that limit is logged. So
the log holds the k nearest and all that tie with them. With no k, the limit is a fixed radius.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nearkin.runtime.arrays import Array, aligned
from nearkin.runtime.kernels import inlined
from nearkin.runtime.lanes import WIDE_REGISTERS, Lanes, bits, first_bit, maximum, minimum, width_of
from nearkin.runtime.transfers import load, store

TILE_ROWS = 8 if WIDE_REGISTERS else 4  # as many as leave registers for the queries
# Rows of `Collector.bounds`. LIMIT = KTH * gain + FLOOR, where the last two cover all rounding.
KTH, LIMIT, FLOOR, TILE = range(4)
# Places in `Collector.state`.
TURN, OVERFLOWED, WAITING, REACHED, HITS = range(5)
_DEPTH = 32


class Collector(NamedTuple):
    bounds: Array
    # Sorted upper bounds. A large k is dealt out over several lists, which keeps insertion short;
    # together they still vouch for k points.
    best: Array
    logged: Array
    log_positions: Array
    log_lowers: Array
    tile_positions: Array
    state: Array
    gain: float
    caution: float  # the share of each slack that is added; below 1, the caller must check the result


def new_collector(lanes: int, dtype: DTypeLike, k: int, capacity: int, gain: float, caution: float) -> Collector:
    lists = -(-k // _DEPTH)
    return Collector(
        aligned((TILE + TILE_ROWS, lanes), dtype),
        aligned((lists, -(-k // max(lists, 1)), lanes), dtype),
        np.empty(lanes, np.uint32),
        np.empty((lanes, capacity), np.int32),
        np.empty((lanes, capacity), dtype),
        np.zeros(2 * TILE_ROWS, np.int32),
        np.zeros(HITS + 2 * TILE_ROWS, np.int64),
        gain,
        caution,
    )


@inlined
def begin(collector: Collector, radius: float, like: Lanes) -> None:
    """Start a group whose floors are in place. A lane whose floor is NaN collects nothing."""
    lanes = width_of(like)
    for slot in range(collector.best.shape[0] * collector.best.shape[1]):
        store(collector.best, slot * lanes, like + np.inf)
    for lane in range(lanes):
        collector.logged[lane] = 0
    collector.state[TURN] = collector.state[OVERFLOWED] = collector.state[WAITING] = 0
    _set_kth(collector, like + radius)


@inlined
def limit_of(collector: Collector, like: Lanes) -> Lanes:
    return load(collector.bounds, LIMIT * width_of(like), like)


@inlined
def _set_kth(collector: Collector, kth: Lanes) -> None:
    lanes = width_of(kth)
    floor = load(collector.bounds, FLOOR * lanes, kth)
    store(collector.bounds, KTH * lanes, kth)
    store(collector.bounds, LIMIT * lanes, kth * collector.gain + floor)  # NaN in idle lanes fails every test


@inlined
def _upper_bounds(collector: Collector, row: int, slacks: Array, like: Lanes) -> Lanes:
    lower = load(collector.bounds, (TILE + row) * width_of(like), like)
    if len(slacks):
        return lower + slacks[np.uint32(collector.tile_positions[row])] * np.float32(collector.caution)
    return lower


@inlined
def _tighten(collector: Collector, count: int, slacks: Array, like: Lanes) -> None:
    """Insert the tile's upper bounds into the sorted lists, without a branch on any lane."""
    best, bounds, lanes = collector.best, collector.bounds, width_of(like)
    lists, depth = best.shape[0], best.shape[1]
    kth = load(bounds, KTH * lanes, like)
    improving = 0
    for row in range(TILE_ROWS):
        improving |= np.int64(bits(_upper_bounds(collector, row, slacks, like) < kth) != 0) << row
    improving &= (1 << count) - 1
    if not improving:
        return
    turn = collector.state[TURN]
    while improving:
        row = first_bit(improving)
        improving &= improving - 1
        moving = upper = _upper_bounds(collector, row, slacks, like)
        for slot in range(turn * depth, (turn + 1) * depth):
            held = load(best, slot * lanes, like)
            store(best, slot * lanes, minimum(moving, held))
            moving = maximum(held, upper)
        turn = turn + 1 if turn + 1 < lists else 0
    collector.state[TURN] = turn
    kth = load(best, (depth - 1) * lanes, like)
    for number in range(1, lists):
        kth = maximum(kth, load(best, ((number + 1) * depth - 1) * lanes, like))
    _set_kth(collector, kth)


@inlined
def prune_log(collector: Collector, lane: int) -> int:
    """Drop from one lane's log what its limit has since ruled out. Returns how many stay."""
    positions, lowers = collector.log_positions[lane], collector.log_lowers[lane]
    limit, kept = collector.bounds[LIMIT, lane], np.uint64(0)
    for entry in range(np.uint64(collector.logged[lane])):
        lower = lowers[entry]
        positions[kept], lowers[kept] = positions[entry], lower
        kept += np.uint64(lower <= limit)
    collector.logged[lane] = kept
    return int(np.int64(kept))


@inlined
def offer(collector: Collector, tile: Lanes, count: int, slacks: Array, like: Lanes) -> None:
    """Offer the first ``count`` rows of a tile of lower bounds; ``tile_positions`` says which points they are."""
    bounds, lanes = collector.bounds, width_of(like)
    store(bounds, TILE * lanes, tile)
    if collector.best.shape[0]:
        _tighten(collector, count, slacks, like)
    limit, capacity = limit_of(collector, like), collector.log_positions.shape[1]
    # The hits as the bits of a few words. Listing the words that have any spares a guess at each.
    per_word, words, n_words = 64 // lanes, collector.state[HITS:], np.uint64(0)
    for first in range(0, TILE_ROWS, per_word):
        hits = 0
        for row in range(per_word):
            within = bits(load(bounds, (TILE + first + row) * lanes, like) <= limit)
            hits |= (within if first + row < count else 0) << row * lanes
        words[n_words], words[n_words + np.uint64(1)] = hits, first * lanes
        n_words += np.uint64(2 * (hits != 0))
    for word in range(np.uint64(0), n_words, np.uint64(2)):
        hits, base = words[word], words[word + np.uint64(1)]
        while hits:
            hit = np.uint64(base + first_bit(hits))
            hits &= hits - 1
            row_hit, lane = hit // np.uint64(lanes), hit % np.uint64(lanes)
            entry = collector.logged[lane]
            collector.log_positions[lane, entry] = collector.tile_positions[row_hit]
            collector.log_lowers[lane, entry] = bounds[np.uint64(TILE) + row_hit, lane]
            collector.logged[lane] = entry + 1
            if entry + 1 == capacity and prune_log(collector, lane) > capacity // 2:
                collector.state[OVERFLOWED] = 1
                collector.logged[lane] = 0
